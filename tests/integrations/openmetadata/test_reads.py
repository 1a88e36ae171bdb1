import uuid
from urllib.parse import quote

from lineway.integrations.openmetadata import reads
from tests.integrations.openmetadata.beside import column_pairs
from tests.support.events import column, dataset, event, fqn, mapped, table


def by_name(kind, name):
    return f"/lineage/{kind}/name/{quote(name, safe='')}"


def edges(reply, direction):
    names = {node["id"]: node["name"] for node in (reply["entity"], *reply["nodes"])}
    return [f"{names[edge['fromEntity']]}>{names[edge['toEntity']]}" for edge in reply[f"{direction}Edges"]]


def test_lineage_by_name_and_by_id(lineway, monkeypatch):
    lineway.send(
        event([dataset("s3://raw", "in/files")], ["a"], job="land"),
        event(["a"], [mapped(table("b"), {"id": [column(table("a"), "id")]})], job="ids"),
        event(["a"], [mapped(table("b"), {"sum": [column(table("a"), "total")]})], job="sums", hour=1),
        event(["b"], ["old"], job="gone"),
        event(["x"], ["old"], job="gone", hour=1),
        event(["b"], [dataset("kafka://bus", "news")], job="announce"),
    )
    reply = lineway.get(by_name("table", fqn("b").upper()))
    assert reply["entity"]["fullyQualifiedName"] == fqn("b")
    assert (edges(reply, "upstream"), edges(reply, "downstream")) == (["a>b"], ["b>news"])
    assert sorted(node["type"] for node in reply["nodes"]) == ["table", "topic"]
    details = reply["upstreamEdges"][0]["lineageDetails"]
    assert column_pairs(details) == ["id>id", "total>sum"]
    assert details["pipeline"]["fullyQualifiedName"] == "openlineage.jobs-sums"

    deep = lineway.get(f"/lineage/table/{reply['entity']['id']}", upstreamDepth=3, downstreamDepth=0)
    assert (edges(deep, "upstream"), edges(deep, "downstream")) == (["a>b", "files>a"], [])
    assert edges(lineway.get(by_name("container", "s3://raw/in/files")), "downstream") == ["files>a"]
    pipeline = lineway.get(f"/lineage/pipeline/{details['pipeline']['id']}", downstreamDepth=2)
    assert (edges(pipeline, "upstream"), edges(pipeline, "downstream")) == (["a>b"], ["a>b", "b>news"])

    monkeypatch.setattr(reads, "MAX_EDGES", 2)
    for path, status in {
        by_name("table", "no.such"): 404,
        by_name("topic", fqn("b")): 404,
        f"/lineage/table/{uuid.uuid4()}": 404,
        "/lineage/table/7": 400,
        by_name("table", "a\0"): 400,
        by_name("dashboard", "x"): 404,
        by_name("glossary", "x"): 400,
        by_name("table", fqn("b")) + "?upstreamDepth=4": 400,
        by_name("table", fqn("b")): 413,
    }.items():
        assert lineway.http.get(f"/api/v1{path}").status_code == status, path
    headers = {"Authorization": f"Bearer {lineway.new_token('ingest')}"}
    for path in (by_name("table", fqn("b")), "/publishing"):
        assert lineway.http.get(f"/api/v1{path}", headers=headers).status_code == 403
