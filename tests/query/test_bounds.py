"""No reply is larger than its limit, and a large read gives what a small one would."""

import pytest

from lineway.query import changes, edges, paging, walk
from tests.support.events import at, column, event, fqn, mapped, table

WIDTH = 6


@pytest.fixture(scope="module", autouse=True)
def graph(api):
    """Five layers of three tables, each of which takes all its columns from the whole layer before."""

    def write(layer, number):
        inputs = [table(f"l{layer - 1}_{each}") for each in range(3)]
        columns = {f"c{n}": [column(each, f"c{n}", masking=n < 2) for each in inputs] for n in range(WIDTH)}
        return event(inputs, [mapped(table(f"l{layer}_{number}"), columns)], job=f"layer{layer}")

    api.send(*(write(layer, n) | {"run": {"runId": f"{layer}-{n}"}} for layer in range(1, 5) for n in range(3)))


READS = [
    ("/graph", {"asset": fqn("l2_0"), "columns": True}),
    ("/graph", {"asset": fqn("l2_0"), "columns": True, "at": at(1)}),
    ("/graph", {"asset": fqn("l0_0"), "column": "c1"}),
    ("/graph", {"pipeline": "openlineage.jobs-layer2", "columns": True}),
    ("/impact", {"asset": fqn("l0_0")}),
    ("/impact", {"asset": fqn("l0_0"), "column": "c0"}),
    ("/edge", {"source": fqn("l0_0"), "target": fqn("l1_0")}),
    ("/changes", {"from": at(-1), "to": at(1)}),
    (f"/lineage/table/name/{fqn('l2_0')}", {}),
]


def column_edges(reply):
    return sum(len(edge["columns"]) for edge in reply["edges"])


@pytest.mark.parametrize("start", [{"asset": fqn("l2_0")}, {"pipeline": "openlineage.jobs-layer2"}])
@pytest.mark.parametrize("limit", [WIDTH - 1, WIDTH, 3 * WIDTH + 1])
def test_limit_covers_column_edges_and_the_pages_add_up(api, start, limit):
    whole = api.get("/graph", **start, columns=True)
    pages = api.pages("/graph", **start, columns=True, limit=limit)
    assert max(map(column_edges, pages)) == max(limit // WIDTH, 1) * WIDTH
    assert [edge for page in pages for edge in page["edges"]] == whole["edges"]
    assert [page["truncated"] for page in pages] == [True] * (len(pages) - 1) + [False]


def test_limit_covers_the_masked_column_edges_of_an_impact(api):
    pages = api.pages("/impact", asset=fqn("l0_0"), limit=5)
    assert max(len(page["masking"]) for page in pages) == 4
    assert [each for page in pages for each in page["masking"]] == api.get("/impact", asset=fqn("l0_0"))["masking"]


def test_the_largest_limit_is_still_bounded(api, monkeypatch):
    whole = api.get("/changes", **{"from": at(-1)})["changes"]
    monkeypatch.setattr(paging, "MAX_EDGES", 4)
    for module in (paging, changes):
        monkeypatch.setattr(module, "MAX_COLUMN_EDGES", 2 * WIDTH)
    assert len(api.graph("l0_0", limit=100_000)["edges"]) == 4
    assert column_edges(api.graph("l0_0", limit=100_000, columns=True)) == 2 * WIDTH
    pages = api.pages("/changes", **{"from": at(-1)})
    assert {len(page["changes"]) for page in pages} == {2}
    assert [each for page in pages for each in page["changes"]] == whole


def test_a_column_that_reaches_too_many_others_is_refused(api, monkeypatch):
    monkeypatch.setattr(walk, "MAX_COLUMNS_FOLLOWED", 5)
    status, message = api.refusal("/impact", asset=fqn("l0_0"), column="c0")
    assert (status, "lower the depth" in message) == (413, True)


@pytest.mark.parametrize(("path", "params"), READS)
def test_loading_in_batches_changes_no_reply(api, monkeypatch, path, params):
    at_once = api.lineway.get(path, **params)
    small = {"SMALL_READ_EDGES": 4, "SMALL_READ_COLUMN_BYTES": 1, "_BATCH_EDGES": 3, "_BATCH_COLUMN_BYTES": 300}
    for name, value in small.items():
        monkeypatch.setattr(edges, name, value)
    assert api.lineway.get(path, **params) == at_once
