import random

import pytest

from tests.support.events import at, column, event, fqn, mapped, schema, table
from tests.support.reading import pairs, short


def chain(api, *links):
    api.send(*(event([source], [target], job=f"{source}_to_{target}") for source, target in links))


def nodes(reply, *fields):
    return {short(node["fqn"]): tuple(node[field] for field in fields) for node in reply["nodes"]}


def test_each_direction_has_its_own_depth_and_nodes_say_what_is_hidden(api):
    chain(api, ("a0", "a1"), ("a1", "a2"), ("a2", "a3"), ("a3", "a4"), ("a1", "aside"))
    reply = api.graph("A2", upstream=1, downstream=2)
    assert pairs(reply) == [("a1", "a2"), ("a2", "a3"), ("a3", "a4")]
    assert nodes(reply, "depth", "moreUpstream", "moreDownstream") == {
        "a1": (-1, True, True),
        "a2": (0, False, False),
        "a3": (1, False, False),
        "a4": (2, False, False),
    }
    assert reply["edges"][0]["pipeline"] == "openlineage.jobs-a1_to_a2"
    assert nodes(api.graph("a2", upstream=0, downstream=0), "moreUpstream", "moreDownstream") == {"a2": (True, True)}


def test_random_graphs_with_cycles_give_what_a_plain_search_does_at_any_page_size(api):
    rng = random.Random(4)
    links = {tuple(f"r{n}" for n in rng.sample(range(14), 2)) for _ in range(24)}
    chain(api, *links)

    def within(start, depth, near):
        found, frontier = set(), {start}
        for _ in range(depth):
            found |= {link for link in links if link[near] in frontier}
            frontier = {link[1 - near] for link in found}
        return found

    for start in sorted({source for source, _ in links}):
        up, down = rng.randrange(5), rng.randrange(5)
        expected = within(start, up, 1) | within(start, down, 0)
        pages = api.pages("/graph", asset=fqn(start), upstream=up, downstream=down, limit=rng.choice([3, 7, 100]))
        assert sorted(pair for page in pages for pair in pairs(page)) == sorted(expected)
        assert [page["truncated"] for page in pages] == [True] * (len(pages) - 1) + [False]
        shown = set()
        for page in pages:
            shown.update(pairs(page))
            for name, more in nodes(page, "moreUpstream", "moreDownstream").items():
                assert more == tuple(any(link[end] == name for link in links - shown) for end in (1, 0))


def test_a_past_time_sees_the_gap_of_an_edge_that_went_and_came_back(api):
    api.send(*(event([source], ["t"], job="swap", hour=hour) for source, hour in [("old", 1), ("new", 3), ("old", 5)]))
    assert [pairs(api.graph("t", at=at(hour))) for hour in (0, 2, 4, 6)] == [
        [],
        [("old", "t")],
        [("new", "t")],
        [("old", "t")],
    ]
    assert pairs(api.graph("t", at="2026-03-01T04:00:00")) == [("new", "t")]
    past = {short(edge["source"]): edge for edge in api.graph("t", past=True)["edges"]}
    assert (past["old"]["current"], past["new"]["current"]) == (True, False)
    assert past["new"]["supersededAt"] == "2026-03-01T05:00:00Z"
    assert pairs(api.graph("t", past=True, since=at(4))) == [("old", "t")]

    def changes(start, end, **params):
        found = api.every("/changes", "changes", **{"from": at(start), "to": at(end)}, **params)
        return sorted((each["change"], short(each["source"])) for each in found if each["target"] == fqn("t"))

    assert changes(0.5, 2) == [("added", "old")]
    assert changes(2, 4, limit=1) == changes(2, 4, asset=fqn("t")) == [("added", "new"), ("removed", "old")]
    assert changes(4, 6) == [("added", "old"), ("removed", "new")]
    assert changes(2, 6) == changes(2, 4, asset=fqn("t"), upstream=0) == []


def test_changes_name_the_columns_that_got_other_sources_or_lost_their_masking(api):
    source = table("cs")
    before = {"x": [column(source, "a")], "y": [column(source, "pin", "TRANSFORMATION", masking=True)]}
    after = {"x": [column(source, "b")], "y": [column(source, "pin", "TRANSFORMATION")]}
    api.send(
        event([source], [mapped(table("ct"), before)], job="cols", hour=101),
        event([source], [mapped(table("ct"), after)], job="cols", hour=103),
    )
    (change,) = api.get("/changes", **{"from": at(102)})["changes"]
    assert change["change"] == "changed"
    assert [(each["source"], each["masking"]) for each in change["addedColumns"]] == [("b", False), ("pin", False)]
    assert [(each["source"], each["masking"]) for each in change["removedColumns"]] == [("a", False), ("pin", True)]
    assert api.graph("ct", column="x", at=at(102))["nodes"][1]["columns"] == ["a"]
    assert api.graph("ct", column="x")["nodes"][1]["columns"] == ["b"]


def test_provenance_follows_direct_edges_unless_asked(api):
    raw, rates, clean = table("p_raw"), table("p_rates"), table("p_clean", schema=schema("Total", "note"))
    columns = {"Total": [column(raw, "amount")], "note": [column(raw, "remark")]}
    api.send(
        event([raw, rates], [mapped(clean, columns, [column(rates, "day", "JOIN")])], job="p1"),
        event([clean], [mapped(table("p_sum"), {"sum": [column(clean, "TOTAL", "AGGREGATION")]})], job="p2"),
        event(["p_landing"], [raw], job="p0"),
    )
    reply = api.graph("p_sum", column="SUM")
    assert pairs(reply) == [("p_clean", "p_sum"), ("p_raw", "p_clean")]
    assert nodes(reply, "columns", "untraced")["p_raw"] == (["amount"], True)
    assert [[each["source"] for each in edge["columns"]] for edge in reply["edges"]] == [["TOTAL"], ["amount"]]
    assert ("p_rates", "p_clean") in pairs(api.graph("p_sum", column="sum", indirect=True))
    assert pairs(api.graph("p_rates", column="day")) == []
    assert pairs(api.graph("p_raw", column="remark")) == [("p_raw", "p_clean")]
    assert sorted(len(edge["columns"]) for edge in api.graph("p_clean", columns=True)["edges"]) == [0, 1, 1, 2]
    assert api.refusal("/graph", asset=fqn("p_clean"), column="totl")[0] == 404


def test_a_trace_is_masked_only_where_every_pipeline_masks_and_copies_stay_masked(api):
    source, both, hashed = table("m_in"), table("m_both"), table("m_hashed")
    masked = {"pin": [column(source, "pin", "TRANSFORMATION", masking=True)]}
    api.send(
        event([source], [mapped(both, masked), mapped(hashed, masked)], job="m_hash"),
        event([source], [mapped(both, {"pin": [column(source, "pin")]})], job="m_raw"),
        *(
            event([each], [mapped(table(f"{name}_copy"), {"pin": [column(each, "pin")]})], job=name)
            for name, each in (("m_both", both), ("m_hashed", hashed))
        ),
    )

    def masking(**params):
        trace = api.graph("m_in", column="pin", **params)["trace"]
        return sorted((short(link["target"]), link["column"]["masking"]) for link in trace)

    assert masking() == [("m_both", False), ("m_both_copy", False), ("m_hashed", True), ("m_hashed_copy", True)]
    assert [masked for _, masked in masking(limit=1)] == [False]
    assets = api.get("/impact", asset=fqn("m_in"), column="pin")["assets"]
    assert sorted((short(each["fqn"]), each["columns"][0]["effect"] == "masked") for each in assets) == masking()


def test_a_column_is_found_behind_more_edges_than_the_limit(api):
    hub = table("h")
    outputs = [mapped(table(f"h{n}"), {"c": [column(hub, "rare" if n % 10 == 9 else "common")]}) for n in range(30)]
    api.send(*(event([hub], [output], job=output["name"]) for output in outputs))
    found = api.every("/graph", "edges", asset=fqn("h"), column="rare", limit=1)
    assert sorted(short(edge["target"]) for edge in found) == ["h19", "h29", "h9"]


def test_a_pipeline_shows_its_own_edges_and_what_it_only_reads(api):
    chain(api, ("q0", "q1"), ("q2", "q3"))
    api.send(event(["q1"], ["q2"], job="whole"), event(["q_audit"], job="whole", hour=1))
    own = api.get("/graph", pipeline="openlineage.jobs-whole", upstream=0, downstream=0)
    assert (pairs(own), sorted(nodes(own))) == ([("q1", "q2")], ["q1", "q2", "q_audit"])
    assert pairs(api.get("/graph", pipeline="openlineage.jobs-whole")) == [("q0", "q1"), ("q1", "q2"), ("q2", "q3")]


def test_the_path_is_a_shortest_one_and_has_a_direction(api):
    chain(api, ("s0", "s1"), ("s1", "s2"), ("s2", "s3"), ("s3", "s4"), ("s1", "s3"), ("s4", "s1"))
    path = api.get("/path", source=fqn("s0"), target=fqn("s4"))["edges"]
    assert [short(edge["target"]) for edge in path] == ["s1", "s3", "s4"]
    assert api.get("/path", source=fqn("s4"), target=fqn("s0")) == {"edges": [], "truncated": False}


@pytest.mark.parametrize(
    ("params", "status", "words"),
    [
        ({}, 400, "`asset`"),
        ({"asset": "nothing"}, 404, "'nothing'"),
        ({"pipeline": "nothing"}, 404, "'nothing'"),
        ({"asset": "a\0"}, 400, "asset"),
        ({"asset": "a", "upstream": -1}, 400, "upstream"),
        ({"asset": "a", "at": "yesterday"}, 400, "at"),
        ({"asset": "a", "at": "2026"}, 400, "ISO 8601"),
        ({"asset": "a", "cursor": "wcHB"}, 400, "cursor"),
        ({"asset": "a", "cursor": "é"}, 400, "cursor"),
        ({"asset": "a", "cursor": "zgD___8="}, 400, "200,000"),
    ],
)
def test_bad_requests_name_the_cause(api, params, status, words):
    answered, message = api.refusal("/graph", **params)
    assert answered == status
    assert words in message
