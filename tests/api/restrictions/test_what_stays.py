"""What an outsider still sees of the graph with a hidden middle, and what the named groups see."""

import pytest

from lineway.api.database import READ_SETTINGS, open_pool, snapshot
from lineway.base.errors import ForbiddenError
from lineway.query.hidden import is_hidden
from lineway.store.database import connect
from tests.api.restrictions.conftest import member
from tests.api.restrictions.secrets_graph import FILES, SALARIES
from tests.support.events import fqn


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
