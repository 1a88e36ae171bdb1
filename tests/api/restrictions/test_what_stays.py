"""What an outsider still sees of the graph with a hidden middle, and what the named groups see."""

import pytest

from lineway.api.database import READ_SETTINGS, open_pool, snapshot
from lineway.base.errors import ForbiddenError
from lineway.query.hidden import is_hidden
from lineway.store.database import connect
from tests.api.restrictions.conftest import member
from tests.api.restrictions.secrets_graph import FILES, SALARIES, hr
from tests.support.events import SPARK_ACTION, dataset, event, fqn, table, under


def run(caller, run_id):
    return caller.get("/run", namespace="jobs", runId=run_id)


def test_a_path_goes_on_through_unnamed_nodes(outsider):
    path = outsider.get("/path", source=fqn("orders"), target=fqn("report"))["edges"]

    assert [is_hidden(edge["target"]) or edge["target"] for edge in path] == [True, True, fqn("totals"), fqn("report")]
    assert [edge["pipeline"] for edge in path[1:3]] == ["openlineage.jobs-export", "openlineage.jobs-sum"]


def test_impact_lists_all_that_it_lists_for_an_admin(admin, outsider):
    whole, seen = (caller.get("/impact", asset=fqn("orders"), column="amount") for caller in (admin, outsider))

    assert {each["fqn"] for each in seen["assets"]} >= {fqn("totals"), fqn("report"), fqn("cities")}
    assert len(seen["assets"]) >= len(whole["assets"])
    assert len(seen["jobs"]) >= len(whole["jobs"])
    hidden = sum(is_hidden(each["fqn"]) for each in seen["assets"])
    assert not seen["complete"]
    assert f"hide {hidden} of the assets" in seen["blindSpots"][0]["text"]


def test_hiding_makes_no_all_clear(admin, outsider):
    """Each of the first three tables has no edge, and leads to a hidden one all the same."""
    admin.send(
        *(event([], [table(name)], job=f"make-{name}") for name in ("twin", "collected", "read", "clear")),
        event([dataset("postgres://zebracopy:5432", "dw.public.twin")], job="look"),
        event(["collected"], job="app.collect", run_facets=under("app", "app"), job_facets=SPARK_ACTION),
        event([], [hr("zebra_out")], job="app.write", run_facets=under("app", "app"), job_facets=SPARK_ACTION, hour=1),
        event(["read"], job="audit_zebra_salaries"),
    )

    def is_clear(caller, name):
        found = caller.get("/impact", asset=fqn(name))
        return found["complete"] and not found["assets"] and not found["jobs"]

    for caller in (admin, outsider):
        assert [is_clear(caller, name) for name in ("twin", "collected", "read", "clear")] == [False] * 3 + [True]
    assert any(is_hidden(each["fqn"]) for each in outsider.get("/impact", asset=fqn("collected"))["assets"])
    unread = outsider.get("/unused")
    assert fqn("clear") in [each["fqn"] for each in unread["assets"]]
    assert fqn("twin") in [each["fqn"] for each in unread["undecided"]]


def test_a_column_is_followed_through_hidden_ones(outsider):
    trace = outsider.get("/graph", asset=fqn("cities"), column="size")["trace"]

    last, first = (link["column"] for link in trace)
    assert (first["source"], last["target"]) == ("amount", "size")
    assert first["target"] == last["source"]
    assert first["target"].startswith("(hidden column ")


def test_only_runs_that_touch_hidden_assets_lose_their_sql_errors_and_statistics(admin, outsider):
    assert run(admin, "sum")["outputs"][0]["rows"] == 4242
    touching = run(outsider, "sum")
    assert (touching["job"], touching["state"], touching["sql"]) == ("sum", "COMPLETE", None)
    assert [(each["fqn"], each["rows"]) for each in touching["outputs"]] == [(fqn("totals"), None)]
    assert (run(outsider, "sum-failed")["state"], run(outsider, "sum-failed")["error"]) == ("FAIL", None)
    assert run(outsider, "action")["job"] == "(hidden job)"
    assert run(outsider, "cities")["error"] == "Out of memory"
    assert run(outsider, "report")["sql"] == "INSERT INTO report SELECT total FROM totals"


def test_hidden_pipelines_are_not_listed(outsider):
    names = {each["name"] for each in outsider.get("/pipelines")["pipelines"]}
    assert {"payroll", "sum"} <= names
    assert not any("hidden" in name for name in names)


def test_each_group_sees_what_is_restricted_to_it(admin):
    hr, audit = member(admin, "hr"), member(admin, "audit")
    with hr.http, audit.http:
        assert hr.export() == admin.export()
        names = {each["fqn"] for each in audit.export("asset")}
        assert (FILES in names, SALARIES in names) == (True, False)


async def test_a_new_table_is_refused_and_a_new_column_is_withheld(admin):
    async with connect(admin.config.dsn) as connection:
        denied = await connection.fetchval("SELECT array_agg(id) FROM restriction")
        await connection.execute("CREATE TABLE novelty AS SELECT fqn FROM asset")
        await connection.execute("ALTER TABLE run ADD novelty text DEFAULT 'said'")
    pool = await open_pool(admin.config.dsn, READ_SETTINGS, masked=True)
    try:
        async with snapshot(pool, denied) as visible:
            said = dict(await visible.fetch("SELECT run_id, novelty FROM run"))
        assert (said["sum"], said["report"]) == (None, "said")
        with pytest.raises(ForbiddenError):
            async with snapshot(pool, denied) as visible:
                await visible.fetch("SELECT count(*) FROM novelty")
    finally:
        pool.terminate()
