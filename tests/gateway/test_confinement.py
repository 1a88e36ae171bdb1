"""A token that is confined to datasets can say nothing of another team's tables."""

import pytest

from tests.support.events import WAREHOUSE, at, dataset, event, fqn, lifecycle, schema, symlink, table, with_sql
from tests.support.running import Lineway, eventually, running

PATTERNS = [fqn("a_*"), "s3://lake/a/*", "erp.shop.public.a_*", "mysql://db:3306.*mine.*"]
THEIRS = {"namespace": WAREHOUSE, "name": "dw.public.pay"}
TO_THEIRS = symlink(WAREHOUSE, "dw.public.pay")
JUNK = {
    "schema": schema("junk"),
    "ownership": {"owners": [{"name": "team-a"}]},
    "documentation": {"description": "Junk"},
    "lifecycleStateChange": lifecycle("DROP"),
}


@pytest.fixture(scope="module")
def admin(new_database):
    with new_database() as url, running(url) as server:
        server.send(event(["raw"], ["pay"], namespace="b"))
        yield server


@pytest.fixture(scope="module")
def team(admin):
    first = admin.call("POST", "/tokens", {"name": "a", "scopes": ["ingest"], "datasets": PATTERNS})
    return Lineway(admin.url, admin.call("POST", f"/tokens/{first['id']}/rotate")["token"])


def post(team, sent):
    return team.http.post("/api/v1/lineage", json=sent)


FORBIDDEN = {
    "an output": event([], ["a_own", "pay"]),
    "another spelling": event([], [dataset("postgresql://WAREHOUSE", '"dw".PUBLIC.pay')]),
    "a pattern in the database": event([], [dataset(f"{WAREHOUSE}/dw.public.a_x", "dw.public.pay")]),
    "a symlink to their table": event([], [dataset("s3://lake", "a/x", symlinks=TO_THEIRS)]),
    "a symlink to their location": event([], [table("a_own", symlinks=symlink("s3://lake", "b/pay", "LOCATION"))]),
    "their table linked to ours": event([], [table("pay", symlinks=symlink(WAREHOUSE, "dw.public.a_own"))]),
    "a path in another case": event([], [dataset("s3://lake", "A/x")]),
    "a rename": event([], [table("a_own", lifecycleStateChange=lifecycle("RENAME", previousIdentifier=THEIRS))]),
    "the lineage facet": event(job_facets={"lineage": {"entries": [THEIRS | {"inputs": [table("a_own")]}]}}),
    "a name that Spark's habit shortens": event(
        [], [dataset("mysql://db:3306", "mine.theirs.t")], run_facets={"processing_engine": {"name": "spark"}}
    ),
    "a dataset event": {"eventTime": at(0), "dataset": table("pay", **JUNK)},
    "a job event": {key: value for key, value in event([], ["pay"]).items() if key != "run"},
}


@pytest.mark.parametrize("sent", FORBIDDEN.values(), ids=FORBIDDEN)
def test_writing_outside_the_patterns_is_forbidden(team, sent):
    reply = post(team, sent)
    assert (reply.status_code, "matches none of its `datasets`" in reply.text) == (403, True)


def test_an_input_outside_the_patterns_is_a_read_and_describes_nothing_even_in_a_rebuild(admin, team):
    failed = {"dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": False}]}}
    inputs = [
        table("raw", **JUNK, symlinks=symlink(WAREHOUSE, "dw.public.a_own")) | {"inputFacets": failed},
        dataset("s3://lake", "a/mine", **JUNK, symlinks=TO_THEIRS),
        table("a_source", **JUNK),
        None,
    ]
    team.call("POST", "/lineage", event(inputs, ["A_Own"], hour=5, namespace="a"))
    for _ in range(2):
        assert admin.edges() == [
            *((fqn(name), fqn("A_Own")) for name in ("a_source", "pay", "raw")),
            (fqn("raw"), fqn("pay")),
        ]
        for name in ("raw", "pay"):
            asset = admin.get("/asset", fqn=fqn(name))
            assert (asset["owners"], asset["description"], asset["columns"], asset["dropped"]) == ([], None, [], False)
            assert len(asset["addresses"]) == 1
        assert admin.get("/asset", fqn=fqn("a_source"))["owners"] == ["team-a"]
        assert "unique" not in str(admin.get("/asset/runs", fqn=fqn("raw")))
        admin.call("POST", "/replay", {"rebuild": True})


def test_patterns_follow_the_mappings(admin, team):
    sent = {"eventTime": at(0), "dataset": dataset("postgres://erp-host", "shop.public.a_t")}
    assert post(team, sent).status_code == 403
    admin.configure(namespaceToServiceMapping={"postgres://erp-host": "erp"})
    eventually(lambda: post(team, sent).status_code == 200)
    assert team.get("/tokens/self")["datasets"] == sorted(PATTERNS)


def test_only_an_ingest_token_can_be_confined(admin):
    reply = admin.http.post("/api/v1/tokens", json={"name": "a", "scopes": ["admin"], "datasets": ["*"]})
    assert (reply.status_code, "confine only ingest" in reply.text) == (400, True)


def test_its_sql_writes_only_the_outputs_that_it_lists(admin, team):
    sql = """create table public.pay as select junk from public.a_in; alter table public.raw rename to theirs;
        insert into public.a_out (v) select v from public.a_in"""
    assert post(team, event(["a_in", "pay"], ["a_out"], job="sql", job_facets=with_sql(sql))).is_success
    edges = [each for each in admin.export() if each["record"] == "edge" and each["pipeline"].endswith("jobs-sql")]
    assert {(each["target"], len(each["columns"])) for each in edges if each["columns"]} == {(fqn("a_out"), 1)}
    assert {each["target"] for each in edges} == {fqn("a_out")}
    assert "junk" not in str(admin.get("/asset", fqn=fqn("pay")))
