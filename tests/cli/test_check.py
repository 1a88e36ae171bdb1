import json

import pytest

from tests.cli.commands import run
from tests.support.events import dataset, event, fqn, model, schema, table, with_sql
from tests.support.running import Lineway, running

STAGED = "select id, amount * 2 as gross, note, day from public.orders where id > 0"
REVENUE = "select day, sum(gross) as revenue from public.staged group by 1"
OWNED = {"owners": [{"name": "finance"}]}


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        in_file = {"dbt_node": {"original_file_path": "models/revenue.sql"}}
        failed = with_sql(STAGED.replace("* 2", "* 9"), "DBT", "MODEL")
        lineway.send(
            event([], [table("orders", schema=schema("id", "amount", "note", "day", "fax", "salary"))]),
            event([], [table("twin", schema=schema("a")), dataset("mysql://other:3306", "shop.twin")], job="twins"),
            model("staged", STAGED, ["orders"], hour=1),
            model("staged", STAGED, ["orders"], hour=2, kind="FAIL", job_facets=failed),
            model("revenue", REVENUE, ["staged"], hour=3, job_facets=with_sql(REVENUE, "DBT", "MODEL") | in_file),
            event(["revenue"], [table("board", ownership=OWNED)], job="publish", hour=4),
            model("payroll", "select salary from public.orders", ["orders"], hour=1),
        )
        lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": fqn("payroll"), "groups": ["hr"]}]})
        yield lineway


@pytest.fixture
def check(server, tmp_path, monkeypatch):
    """Writes the files, checks them, and gives the reply once the command has ended with `status`."""
    monkeypatch.chdir(tmp_path)

    def checked(status, *arguments, caller=server, **files):
        for name, sql in files.items():
            (tmp_path / f"{name}.sql").write_text(sql)
        paths = [f"{name}.sql" for name in files]
        return json.loads(run(caller, "check", *paths, *arguments, "--format", "json", status=status))

    return checked


def reached(reply):
    return {each["fqn"].rpartition(".")[2] for changed in reply["tables"] for each in changed["assets"]}


def kinds(reply):
    return [each["kind"] for each in reply["blindSpots"]]


def test_a_change_that_only_adds_or_reaches_nothing_is_clear(check):
    migration = "alter table orders add tip int; create table tips (id int); alter table orders drop fax"
    reply = check(0, migration=migration, staged=STAGED.replace("note,", "note, amount,"))
    assert [[each["kind"] for each in changed["changes"]] for changed in reply["tables"]] == [
        ["added", "dropped"],
        ["added"],
        ["added"],
    ]
    assert check(0, staged=STAGED.upper())["tables"] == []
    assert check(0, view="create or replace view public.fresh as select id from public.orders")["complete"]
    check(0, view="drop view if exists public.fresh; create view public.fresh as select id from public.orders")


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        ("alter table orders drop note", {"staged"}),
        ("alter table orders rename amount to net", {"staged", "revenue", "board"}),
        ("alter table orders alter salary type int", {"payroll"}),
        ("drop view staged", {"revenue", "board"}),
        (f"create or replace view staged as {STAGED.replace('> 0', '> 1')}", {"revenue", "board"}),
        ("create table orders (id text, amount text, note int, day text, salary text)", {"staged"}),
    ],
)
def test_a_migration_reaches_what_uses_the_changed_columns(check, sql, expected):
    assert reached(check(3, migration=sql)) == expected


def test_a_query_is_compared_with_the_last_that_completed(check):
    (changed,) = check(3, staged=STAGED.replace("* 2", "* 9"))["tables"]
    assert changed["changes"] == [{"kind": "recomputed", "column": "gross", "to": None}]
    assert changed["assets"][0]["columns"] == [{"name": "revenue", "effect": "direct"}]


def test_markdown_names_the_change_its_owners_and_its_blind_spots(server):
    output = run(server, "check", "-", stdin="alter table staged rename gross to `|`; drop table staged", status=3)
    assert "- The table is dropped." in output
    assert "| `finance` |" in output
    output = run(server, "check", "-", stdin='alter table staged rename gross to "<b>`|"', status=3)
    assert "- `gross` is renamed to \\<b\\>\\`\\|." in output
    assert "has no column lineage" in output


def test_a_consumer_that_the_same_change_mends_is_not_affected(check):
    renamed = STAGED.replace("as gross", "as total")
    reply = check(0, revenue=REVENUE.replace("gross", "total"), staged=renamed)
    assert [changed["mended"] for changed in reply["tables"]] == [[fqn("revenue")]]
    assert reached(check(3, staged=renamed, revenue=REVENUE)) == {"revenue", "board"}
    assert reached(check(3, staged=renamed, revenue=REVENUE.replace("sum(gross", "max(total"))) == {"board"}
    check(0, migration="alter table orders drop note", staged=STAGED.replace("note,", ""))
    check(0, migration="drop table payroll; alter table orders drop salary")


def test_mending_a_name_does_not_mend_a_value(check):
    migration = "alter table orders rename note to remark; alter table orders alter remark type int"
    assert reached(check(3, migration=migration, staged=STAGED.replace("note", "remark as note"))) == {"staged"}


def test_a_new_use_of_what_the_change_drops_is_not_clear(check):
    reply = check(4, migration="alter table orders drop fax", staged=STAGED.replace("note,", "note, fax,"))
    assert kinds(reply) == ["still used"]


@pytest.mark.parametrize(
    ("files", "kind"),
    [
        ({"migration": "call tidy_up()"}, "unread change"),
        ({"migration": "alter table ordres drop fax"}, "unplaced"),
        ({"migration": "alter table twin drop a"}, "unplaced"),
        ({"migration": "alter table orders drop faxx"}, "unknown column"),
        ({"no_such_model": REVENUE}, "unplaced"),
        ({"view": f"create or replace view ci.revenue as {REVENUE}"}, "unplaced"),
        ({"board": "select * from public.revenue"}, "not compared"),
    ],
)
def test_what_cannot_be_read_placed_or_compared_is_never_clear(check, files, kind):
    assert kinds(check(4, **files)) == [kind]


def test_a_script_is_not_judged_by_its_last_query_alone(server, check):
    script = "create temp table part as select id + {} as id from orders; create table made as select id from part"
    server.send(
        event(["orders"], ["made"], job="script", job_facets=with_sql(script.format(1))),
        event(
            [], ["fixed"], job="fix", job_facets=with_sql("create table fixed as select 1 a; update fixed set a = 2")
        ),
    )
    assert kinds(check(4, script=script.format(2))) == ["not compared"]
    assert kinds(check(4, script="create table fixed as select 1 a")) == ["not compared"]


def test_a_view_is_compared_with_the_definition_that_postgres_gave_the_catalog(server, check):
    given_back = " SELECT a,\n    (b * 2) AS c\n   FROM public.listed t\n  WHERE (a <> 'x'::text);"
    server.register(
        "wh.db.public.listed", {"fqn": "wh.db.public.v", "view": {"sql": given_back, "dialect": "postgres"}}
    )
    view = "create or replace view v as select t.a, b * {} as c from public.listed t where a <> 'x'"
    assert check(0, view=view.format(2))["tables"] == []
    assert [each["column"] for each in check(0, view=view.format(3))["tables"][0]["changes"]] == ["c"]


def test_a_new_column_reaches_only_the_jobs_that_it_may_break(server, check):
    def script(job, sql, source, target, hour=0):
        return event([source], [target], job=job, hour=hour, job_facets=with_sql(sql))

    both = "select * from public.passed union all select 1, 2{}"
    server.send(
        event([], [table(name, schema=schema("id", "n")) for name in ("lefts", "rights", "kept", "sink")], job="make"),
        script("keep", "insert into public.kept select * from public.lefts", "lefts", "kept"),
        script("sink", "insert into public.sink select * from public.kept", "kept", "sink"),
        script("sink", "insert into public.sink select id, n from public.kept", "kept", "sink", hour=1),
        model("passed", "select * from public.rights", ["rights"]),
        model("both", both.format(""), ["passed"]),
    )
    reply = check(3, migration="alter table lefts add x int")
    assert reached(reply) == {"kept", "sink"}
    assert {job["name"] for job in reply["tables"][0]["jobs"]} == {"keep", "sink"}
    assert "no longer line up" in run(server, "check", "migration.sql", status=3)
    check(0, migration="alter table lefts add x int; alter table kept add x int")
    check(3, migration="alter table lefts add x int first; alter table kept add x int")

    assert reached(check(3, migration="alter table rights add x int")) == {"both"}
    assert reached(check(3, passed="select *, 1 as x from public.rights", both=both.format(""))) == {"both"}
    check(0, passed="select *, 1 as x from public.rights", migration="drop table public.both")


def test_options_place_a_table(check):
    check(0, "--within", fqn("twin").removesuffix(".twin"), migration="alter table twin drop a")
    check(0, "--table", "public.staged", model=STAGED)
    assert kinds(check(4, "deleted.sql")) == ["unread change"]


def test_hiding_makes_no_all_clear(server, check):
    outsider = Lineway(server.url, server.new_token("read"))
    reply = check(3, caller=outsider, migration="alter table orders drop salary")
    assert "hidden" in kinds(reply)
    assert "payroll" not in json.dumps(reply)
    for sql in ("drop table payroll", "create or replace view public.payroll as select id from public.orders"):
        check(4, caller=outsider, migration=sql)
    check(0, caller=outsider, migration="alter table orders drop fax")
    check(0, caller=outsider, migration="alter table staged add tip int")
    assert kinds(check(4, caller=outsider, migration="alter table orders add tip int")) == ["hidden"]


def write_manifest(folder, **changed):
    def node(name, sql, **more):
        relation = f'"dw"."public"."{name}"'
        return {"original_file_path": f"models/{name}.sql", "resource_type": "model", "relation_name": relation} | (
            {"compiled_code": sql} | more
        )

    nodes = {"staged": node("staged", STAGED), "revenue": node("revenue", REVENUE)}
    manifest = {
        "metadata": {"dbt_schema_version": "v12", "adapter_type": "postgres"},
        "nodes": {name: each | changed.get(name, {}) for name, each in nodes.items()},
        "macros": {"macro": {"original_file_path": "macros/gross.sql"}},
    }
    (folder / "manifest.json").write_text(json.dumps(manifest), "utf-8-sig")


def test_a_manifest_gives_the_models_that_the_paths_may_change(server, check, tmp_path):
    write_manifest(tmp_path, staged={"compiled_code": STAGED.replace("* 2", "* 3")})
    check(0, "manifest.json", "README.md", "dbt/models/revenue.sql")
    for paths in ([], ["dbt/models/staged.sql"], ["macros/gross.sql"], ["dbt_project.yml"], ["."]):
        assert reached(check(3, "manifest.json", *paths)) == {"revenue", "board"}
    assert kinds(check(4, "manifest.json", "models/deleted.sql")) == ["unread change"]

    write_manifest(tmp_path, revenue={"relation_name": '"dw"."public"."takings"'})
    assert check(4, "manifest.json", "models/revenue.sql")["blindSpots"][0]["assets"] == [fqn("revenue")]
    write_manifest(tmp_path, revenue={"compiled_code": None})
    assert "dbt compile" in run(server, "check", "manifest.json", status=1)
    (tmp_path / "manifest.json").write_text("[]")
    assert "is not a dbt manifest" in run(server, "check", "manifest.json", status=1)
