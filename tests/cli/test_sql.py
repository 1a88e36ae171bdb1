import json

import pytest

from tests.cli.commands import run
from tests.support.events import dataset, event, fqn, model, schema, table, with_sql
from tests.support.running import Lineway, running

QUERY = "select day, sum(amount) as revenue from public.orders where note <> 'é' group by 1"


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        twin = dataset("mysql://other:3306", "shop.twin", schema=schema("theirs"))
        lineway.send(
            event(
                [],
                [table("orders", schema=schema("day", "amount", "note")), table("twin", schema=schema("ours")), twin],
            ),
            model("revenue", QUERY, ["orders"]),
            event(job="block", job_facets=with_sql("DO $$ BEGIN DELETE FROM public.twin; END $$", dialect="postgres")),
            event(job="mended", job_facets=with_sql("selec (")),
            event(job="mended", hour=1, job_facets=with_sql("select 1")),
        )
        yield lineway


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_is_traced_against_known_schemas_and_not_stored(server, tmp_path, encoding):
    (tmp_path / "q.sql").write_text(f"-- Revenue\r\n{QUERY};\r\n", encoding)
    before = server.export()
    output = run(server, "sql", tmp_path / "q.sql")
    assert f"Dialect: postgres\n\nTables\n  public.orders  is {fqn('orders')}\n" in output
    assert "  public.orders.amount → revenue (aggregation)  SUM(amount)\n" in output
    assert server.export() == before


def test_a_name_of_two_assets_has_no_schema_until_one_is_chosen(server):
    output = run(server, "sql", "-", stdin="select * from twin")
    assert "choose with --within" in output
    assert "* is not traced" in output
    assert "twin.theirs → theirs" in run(
        server, "sql", "-", "--within", "mysql://other:3306", stdin="select * from twin"
    )


def test_bad_input_names_its_cause(server):
    assert "Statement 2: The statement cannot be parsed" in run(server, "sql", "-", stdin="select 1; selec (", status=1)
    assert "is empty" in run(server, "sql", "-", stdin=" \n", status=1)
    assert "either FILE or --unread" in run(server, "sql", status=2)


def test_a_reader_may_ask_and_a_producer_may_not(server):
    for scope, status in (("read", 200), ("ingest", 403)):
        caller = Lineway(server.url, server.call("POST", "/tokens", {"name": scope, "scopes": [scope]})["token"])
        assert caller.http.post("/api/v1/sql/lineage", json={"sql": "select 1"}).status_code == status


def test_unread_sql_is_listed_and_is_a_blind_spot_for_the_tables_that_it_names(server):
    (unread,) = json.loads(run(server, "sql", "--unread", "--json"))["unread"]
    assert (unread["job"], unread["reason"][:49]) == ("block", "Statement 1: This DO statement is not understood.")
    assert "block  [openlineage.jobs-block]" in run(server, "sql", "--unread")
    assert "unread sql" in [each["kind"] for each in server.get("/impact", asset=fqn("twin"))["blindSpots"]]
    assert server.get("/impact", asset=fqn("orders"), column="day")["complete"]


def test_why_shows_the_expression(server):
    assert "\n  revenue: SUM(amount)\n" in run(server, "why", fqn("orders"), fqn("revenue"))
