import itertools
from datetime import UTC, datetime, timedelta
from functools import partial

import pytest

from lineway.api.service import api_service
from lineway.cli.publish import publisher_service
from lineway.gateway.service import gateway_service
from lineway.integrations.openmetadata.publisher import Options
from tests.cli.commands import run
from tests.integrations.openmetadata.beside import Beside, add_warehouse, column_pairs, name
from tests.integrations.openmetadata.stand_in import Refusal, StandIn
from tests.support.events import at, column, dataset, event, lifecycle, mapped, schema, table
from tests.support.running import eventually, running

pytestmark = pytest.mark.slow


def copy(source, target, *columns, **options):
    return event([source], [mapped(table(target), {c: [column(table(source), c)] for c in columns})], **options)


def pair(source, target, column_name):
    return {"fromColumns": [f"{name(source)}.{column_name}"], "toColumn": f"{name(target)}.{column_name}"}


def after_the_import():
    return (datetime.now(UTC) - datetime.fromisoformat(at(0))) / timedelta(hours=1) + 1


@pytest.fixture
def imported(beside, catalog):
    add_warehouse(catalog, "a", "b", "c", "d")
    beside.import_catalog()
    return beside


def test_pipelines_merge_into_one_record_and_only_changes_are_sent(imported, catalog, lineway):
    assert lineway.get("/publishing")["configured"] is False
    sql = {"sql": {"query": "INSERT INTO b (total) SELECT total FROM a"}}
    lineway.send(copy("a", "b", "ID", job="first"), copy("a", "b", "total", job="v1.2", hour=1, job_facets=sql))
    plan = run(imported, "publish", "--dry-run")
    assert f"add    {name('a')} -> {name('b')} (jobs-v1.2, jobs-first; column pairs: 2)" in plan
    assert (catalog.writes, lineway.get("/publishing")["configured"]) == ([], False)

    assert "1 added" in imported.publish()

    edge = imported.edge("a", "b")
    assert column_pairs(edge) == ["id>id", "total>total"]
    assert edge["pipeline"]["fullyQualifiedName"] == 'openlineage."jobs-v1.2"'
    assert (edge["source"], edge["sqlQuery"]) == ("OpenLineage", sql["sql"]["query"])
    assert edge["description"] == "From Lineway. Written by jobs-v1.2, jobs-first."
    assert len(catalog.entities["pipeline"]) == 2
    state = lineway.get("/publishing")
    assert (state["position"], state["published"], state["problems"]) == (state["graphPosition"], 1, [])

    lineway.send(copy("a", "b", "ID", job="first", hour=2), copy("a", "b", "total", job="v1.2", hour=3, job_facets=sql))
    requests = catalog.requests
    assert "0 added, 0 updated, 0 removed" in imported.publish()
    assert catalog.requests == requests + 1  # the version


def test_what_a_restriction_hides_is_withdrawn_and_not_published(imported, lineway):
    joined = {"sql": {"query": "INSERT INTO b SELECT * FROM a JOIN c USING (pay)"}}
    lineway.send(event(["a", "c"], ["b"], job="join", job_facets=joined))
    imported.publish()
    assert "pay" in imported.edge("a", "b")["sqlQuery"]

    lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": "*.c", "groups": ["hr"]}]})
    lineway.send(copy("c", "d", "id"))

    assert "0 added, 1 updated, 1 removed" in imported.publish()
    assert not imported.edge("a", "b").get("sqlQuery")


def test_a_column_pair_is_withdrawn_when_its_target_loses_the_column(imported, lineway):
    lineway.send(copy("a", "b", "id", "total"))
    imported.publish()
    assert column_pairs(imported.edge("a", "b")) == ["id>id", "total>total"]

    narrower = table("b", schema=schema("id"), lifecycleStateChange=lifecycle("OVERWRITE"))
    lineway.send(event("c", [narrower], job="other", hour=after_the_import()))
    imported.publish()
    assert column_pairs(imported.edge("a", "b")) == ["id>id"]


def test_superseded_and_renamed_edges_are_removed(imported, catalog, lineway):
    lineway.send(copy("a", "b", "id"))
    imported.publish()
    lineway.send(copy("c", "b", "id", hour=1))
    assert "remove" in run(imported, "publish", "--dry-run")
    assert list(catalog.lineage()) == [(name("a"), name("b"))]
    assert "1 added, 0 updated, 1 removed" in imported.publish()
    assert list(catalog.lineage()) == [(name("c"), name("b"))]
    lineway.configure(tableAliases={name("c"): name("d")})
    imported.publish()
    assert list(catalog.lineage()) == [(name("d"), name("b"))]


@pytest.mark.parametrize("source", ["Manual", "OpenLineage"])
def test_someone_elses_edge_is_never_touched(imported, catalog, lineway, source):
    catalog.draw(name("a"), name("b"), source=source, columnsLineage=[pair("a", "b", "note")])
    before = imported.edge("a", "b")
    lineway.send(copy("a", "b", "id"))
    imported.publish()
    assert [reason for reason, _ in imported.problems()] == ["foreignEdge"]
    lineway.send(copy("c", "b", "id", hour=1))
    imported.publish()
    assert (imported.edge("a", "b"), imported.problems()) == (before, [])


def test_what_people_add_to_our_edge_outlasts_updates_and_removal(imported, catalog, lineway):
    lineway.send(copy("a", "b", "id"))
    imported.publish()
    edited = imported.edge("a", "b") | {"description": "Checked by finance"}
    catalog.draw(name("a"), name("b"), **edited | {"columnsLineage": [pair("a", "b", "id"), pair("a", "b", "note")]})
    lineway.send(copy("a", "b", "total", "note", hour=1))
    assert "1 updated" in imported.publish()
    assert column_pairs(imported.edge("a", "b")) == ["id>id", "note>note", "total>total"]
    lineway.send(copy("c", "b", "id", hour=2))
    imported.publish()
    left = imported.edge("a", "b")
    assert (column_pairs(left), left["description"], left.get("pipeline")) == (
        ["note>note"],
        "Checked by finance",
        None,
    )


def test_adopting_takes_only_the_endpoints_edges_and_keeps_pairs_unknown_here(imported, catalog, lineway):
    drawn = [pair("a", "b", "id"), pair("a", "b", "note")]
    catalog.draw(name("a"), name("b"), source="OpenLineage", description="From a job", columnsLineage=drawn)
    catalog.draw(name("c"), name("d"))
    manual = imported.edge("c", "d")
    lineway.send(copy("a", "b", "id", "total"), copy("c", "d", "id", job="other"))
    imported.publish()
    assert "1 updated" in imported.publish("--adopt")
    assert column_pairs(imported.edge("a", "b")) == ["id>id", "note>note", "total>total"]
    assert imported.edge("c", "d") == manual
    lineway.send(copy("c", "b", "id", hour=1))
    imported.publish()
    assert column_pairs(imported.edge("a", "b")) == ["note>note"]


def test_what_cannot_be_published_is_listed_and_goes_out_once_it_can(imported, catalog, lineway):
    del catalog.entities["table"][name("d")]
    lineway.send(
        copy("a", "b", "id", "extra", job="1", hour=after_the_import()),
        copy("a", "later", "id", job="2"),
        copy("a", "d", job="3"),
        copy("a", "c", job="4"),
        copy("b", "c", job="denied"),
    )
    locked = "/".join(catalog.entities["table"][name(each)]["id"] for each in "ac")

    def refuse(method, path):
        if path.endswith((locked, "denied")):
            raise Refusal(403, "Not allowed")

    catalog.before = refuse
    assert "2 added, 0 updated, 0 removed; 5 not published in full" in imported.publish()
    problems = dict(imported.problems())
    assert problems.keys() == {"notInCatalog", "notFound", "unknownColumns", "refused", "noPipeline"}
    assert name("later") in problems["notInCatalog"]
    assert f"{name('a')}.extra" in problems["unknownColumns"]
    assert "Not allowed" in problems["refused"]

    catalog.before = catalog.after
    add_warehouse(catalog, "d", "later")
    imported.import_catalog()
    assert "3 added, 1 updated" in imported.publish()
    assert lineway.get("/publishing")["problemCounts"] == {"unknownColumns": 1}


def test_topics_containers_nested_columns_and_awkward_names(beside, catalog, lineway):
    add_warehouse(catalog, '"é/50% a.b"', columns=["id", ("address", ["city"]), "a.b"])
    catalog.add_service("bus", "Kafka", bootstrapServers="k1")
    catalog.add_topic("bus.clicks", "city")
    catalog.add_container("store.raw.exports", "s3a://raw/exports/", "id")
    scheduled = catalog.add("pipeline", "airflow.nightly")
    beside.import_catalog()
    topic, path = dataset("kafka://k1:9092", "clicks"), dataset("s3://raw", "exports/day=2026-03-01")
    columns = {"address.city": [column(topic, "city", "AGGREGATION")], "a.b": [column(path, "id", "CONDITIONAL")]}
    target = mapped(table('"é/50% a.b"'), columns, [column(path, "id", "FILTER")])
    lineway.send(
        event([topic, path], [target], job="[x](y)::" + "n" * 300, namespace="spark://h:7077"),
        event([path], [topic], job="nightly", namespace="airflow"),
    )
    assert "3 added, 0 updated, 0 removed; 0 not" in beside.publish()
    lineage, odd = catalog.lineage(), name('"é/50% a.b"')
    assert lineage["bus.clicks", odd]["columnsLineage"] == [
        {"fromColumns": ["bus.clicks.Message.city"], "toColumn": f"{odd}.address.city", "function": "AGGREGATION"}
    ]
    from_path = lineage["store.raw.exports", odd]
    assert from_path["columnsLineage"] == [
        {"fromColumns": ["store.raw.exports.id"], "toColumn": f'{odd}."a.b"', "function": "INDIRECT CONDITIONAL"}
    ]
    assert from_path["pipeline"]["fullyQualifiedName"].startswith("openlineage.spark___h_7077-[x](y)_nnn")
    assert r"\[x\](y)" in from_path["description"]
    assert lineage["store.raw.exports", "bus.clicks"]["pipeline"]["id"] == scheduled["id"]


def test_a_write_whose_answer_was_lost_is_still_known_as_ours(imported, catalog, lineway):
    def lose_the_answer(method, path):
        if method == "PUT":
            raise Refusal(504, None)

    lineway.send(copy("a", "b", "id"))
    catalog.after = lose_the_answer
    assert "answered 504" in imported.publish("--patience", 0, status=1)
    assert imported.edge("a", "b")
    catalog.after = catalog.before
    lineway.send(copy("c", "b", "id", hour=1))
    imported.publish()
    assert list(catalog.lineage()) == [(name("c"), name("b"))]


def test_a_proxys_404_and_a_bad_token_lose_no_removal(imported, catalog, lineway):
    def misroute(method, path):
        if "lineage" in path:
            raise Refusal(404, None)

    lineway.send(copy("a", "b", "id"))
    imported.publish()
    lineway.send(copy("c", "b", "id", hour=1))
    catalog.before = misroute
    imported.publish("--patience", 0, status=1)
    catalog.before, catalog.token = catalog.after, "another"
    assert "check LINEWAY_OPENMETADATA_TOKEN" in imported.publish("--patience", 0, status=1)
    del catalog.token
    assert "1 added, 0 updated, 1 removed" in imported.publish()


def test_recheck_restores_what_openmetadata_lost(imported, catalog, lineway):
    lineway.send(copy("a", "b", "id"), copy("c", "d", job="other"))
    imported.publish()
    catalog.edges.popitem()
    assert "0 added" in imported.publish()
    assert "1 added, 0 updated" in imported.publish("--recheck")


def test_the_worker_waits_out_a_rate_limit_and_an_outage_in_mid_publish(migrated_url):
    catalog, tables = StandIn(), [f"t{number}" for number in range(40)]
    add_warehouse(catalog, *tables)
    chain = list(itertools.pairwise(tables))
    services = [gateway_service, api_service, partial(publisher_service, Options(interval=0.05))]
    config = {"openmetadata_url": catalog.url, "openmetadata_token": catalog.token}

    faults = iter([Refusal(500, "Starting")])

    def limit(method, path):
        if path.endswith("/version") and (fault := next(faults, None)):
            raise fault
        if len(catalog.edges) >= 10:
            raise Refusal(429, "Slow down")

    with running(migrated_url, services=services, **config) as lineway:
        beside, catalog.before = Beside(lineway, catalog), limit
        with catalog.serving():
            beside.import_catalog()
            lineway.send(*(copy(source, target, "id", job=target) for source, target in chain[:-1]))
            eventually(lambda: "429" in (lineway.get("/publishing")["outage"] or ""))
            assert "Another `lineway publish`" in beside.publish(status=1)
        eventually(lambda: "Cannot reach" in lineway.get("/publishing")["outage"])
        lineway.send(copy(*chain[-1], "id"))
        assert lineway.http.get("/readyz").status_code == 200
        assert len(catalog.edges) == 10
        catalog.before = catalog.after
        with catalog.serving():
            state = eventually(lambda: (s := lineway.get("/publishing"))["position"] == s["graphPosition"] and s)
    assert (state["running"], state["outage"], state["pending"], state["published"]) == (True, None, 0, len(chain))
    assert catalog.lineage().keys() == {(name(source), name(target)) for source, target in chain}
    assert sum(method == "PUT" for method, _ in catalog.writes) == len(chain)
