"""`lineway lineage`, `impact` and `export`."""

import csv
import io
import json
import re

import pytest
from click.testing import CliRunner
from markdown_it import MarkdownIt

from lineway.cli.main import cli
from tests.cli.commands import run
from tests.support.events import WAREHOUSE, column, dataset, event, fqn, mapped, schema, table
from tests.support.running import running

HOSTILE = ["<img onerror=alert(1)>", "=cmd()", 'a"b.c', "a/b?c#d", "a|b\\|`c`", "x\n\x1b[31m\u2028end", "__init__ %%"]


def topic(name):
    return dataset("kafka://bus:9092", name)


@pytest.fixture(scope="module")
def server(new_database):
    users = table("users", schema=schema("email", "spare"))
    safe = table("safe", schema=schema("hash"), ownership={"owners": [{"name": "team:crm"}]})
    with new_database() as url, running(url) as server:
        server.send(
            event(["signups"], [users], job="collect"),
            event([users], [mapped(safe, {"hash": [column(users, "email", "TRANSFORMATION", True)]})], job="mask"),
            event([safe], ["report"], job="sum"),
            event(["report"], job="view"),
            event([dataset("mysql://crm:3306", "crm.signups")], job="other"),
            event([], ["vault"], job="fill"),
            event(job="opaque", run_facets={"extractionError": {"errors": [{"task": "CALL drain('vault')"}]}}),
            event(["beans"], ["café"], job="roast"),
            event(["ping"], ["pong"], job="there"),
            event(["pong"], ["ping"], job="back"),
            *(
                event(["origin"], [mapped(topic(name), {name: [column(table("origin"), name)]})], job=name)
                for name in HOSTILE
            ),
        )
        yield server


def plain(output):
    return output.replace(fqn(""), "")


def test_lineage_prints_a_tree_that_shows_where_there_is_more(server):
    assert plain(run(server, "lineage", "users", "-d", 1)).splitlines() == [
        "users",
        "",
        "Upstream",
        "└── public.signups  [collect]",
        "",
        "Downstream",
        "└── safe  [mask]  …",
    ]
    assert "email → hash (transformation, masked)" in run(server, "lineage", "safe.hash")
    assert "no column lineage" in run(server, "lineage", "safe", "--column", "hash")
    assert "    └── ping  [back]  (expanded elsewhere)" in plain(run(server, "lineage", "ping"))
    assert "└── users  [mask]" in plain(run(server, "lineage", "mask"))
    assert "raise --limit" in run(server, "lineage", "users", "--limit", 1)
    assert "Upstream: nothing known" in run(server, "lineage", "users", "--at", "2020-01-01")


def test_names_are_short_for_people_and_whole_for_programs(server):
    assert "├── =cmd() in kafka://bus:9092  [jobs/=cmd()]" in run(server, "lineage", "origin")
    whole = f"└── {fqn('safe')}  [openlineage.jobs-mask]"
    assert whole in run(server, "--whole-names", "lineage", "users")
    assert f"{fqn('users')},{fqn('safe')},openlineage.jobs-mask" in run(server, "lineage", "users", "--format", "csv")
    assert f"\nWrites\n  {WAREHOUSE}\n    safe\n" in run(server, "show", "mask")


def test_an_ascii_locale_gets_plain_trees_and_utf_8_documents(server):
    def output(*arguments):
        return CliRunner(charset="ascii").invoke(cli, arguments, env=server.env, catch_exceptions=False).stdout_bytes

    assert b"`-- safe  [mask]  email -> hash" in output("lineage", "users.email")
    assert b"users -> " in output("why", "users", "safe")
    assert b"caf\\xe9" in output("search", "caf")
    assert "café".encode() in output("export", "--format", "csv")


def test_a_name_that_is_not_unique_lists_the_candidates(server):
    output = run(server, "lineage", "signups", status=1)
    assert f"  {fqn('signups')}\n" in output
    assert "  mysql://crm:3306.default.crm.signups\n" in output
    assert json.loads(run(server, "lineage", "crm.signups", "--format", "json"))["edges"] == []
    assert f"Did you mean:\n  {fqn('report')}" in run(server, "impact", "repor", status=1)


def test_impact_gates_a_change(server):
    assert plain(run(server, "impact", "users.email", "--fail-if-any", status=3)).splitlines() == [
        "users.email",
        "└── safe  [mask]  hash (masked)  owners: team:crm",
        "    └── report  [sum]  (may be affected)",
        "",
        "Jobs",
        "  mask  [mask]",
        "  sum  [sum]  (may be affected)",
        "  view  [view]  only reads  (may be affected)",
        "",
        "Masking",
        "  users.email → safe.hash  [mask]",
        "",
        "Blind spots",
        "  The edge between these assets has no column lineage.",
        "    safe, report  [sum]",
        "    To close it: Have the job send its SQL or whole column lineage, with the schemas of its tables.",
        "",
        "1 asset and 1 job affected. 1 asset and 2 jobs may be affected. "
        "The answer is not complete: see its blind spots.",
    ]
    assert "Nothing" in run(server, "impact", "users.spare", "--fail-if-any")
    run(server, "impact", "report", "--fail-if-any", status=3)
    run(server, "impact", "users.sprae", "--fail-if-any", status=1)
    run(server, "impact", "users")


def test_several_names_get_one_answer_and_one_status(server):
    run(server, "impact", "users.spare", "users.spare", "--fail-if-any")
    run(server, "impact", "users.spare", "vault", "--fail-if-any", status=4)
    run(server, "impact", "users.spare", "nowhere", "--fail-if-any", status=1)
    names = ["users.email", "vault", "safe"]
    tree = plain(run(server, "impact", *names, "--fail-if-any", status=3))
    assert set(names) < set(tree.splitlines())
    assert tree.count("\nJobs\n") == tree.count("2 assets and 3 jobs affected.") == 1
    answer = json.loads(run(server, "impact", *names, "--format", "json"))
    assert [(plain(each["fqn"]), each["certainty"]) for each in answer["assets"]] == [
        ("safe", "affected"),
        ("report", "affected"),
    ]
    assert (answer["complete"], len(answer["impacts"])) == (False, 3)
    assert len(run(server, "impact", *names, "--format", "markdown").split("Impact of")) == 2


@pytest.mark.parametrize("form", ["tree", "markdown", "csv", "mermaid"])
def test_the_gate_fails_on_an_empty_answer_that_has_a_blind_spot(server, form):
    output = run(server, "impact", "vault", "--fail-if-any", "--format", form, status=4)
    assert "could not extract" in output
    assert "Nothing that Lineway has seen" not in output


def test_export_gives_the_route_s_records_or_those_around_a_name(server):
    records = server.export()
    assert [json.loads(line) for line in run(server, "export").split("\n")[:-1]] == records
    assert json.loads(run(server, "export", "--format", "json")) == records
    around = [json.loads(line) for line in run(server, "export", "report").splitlines()]
    assert [plain(each["source"]) for each in around if each["record"] == "edge"] == ["safe", "users", "signups"]


def shown(name):
    return name.replace("\n", "\\n").replace("\x1b", "\\x1b").replace("\u2028", "\\u2028")


COMMANDS = [("lineage", "origin", "--columns"), ("impact", "origin"), ("export", "--columns")]


@pytest.mark.parametrize("command", COMMANDS)
def test_csv_holds_every_name_and_no_formula(server, command):
    rows = list(csv.reader(io.StringIO(run(server, *command, "--format", "csv"))))
    cells = {cell for row in rows for cell in row}
    assert len({len(row) for row in rows}) == 1
    assert {"'=cmd()", *HOSTILE} - cells == {"=cmd()"}


@pytest.mark.parametrize("command", COMMANDS)
def test_markdown_renders_every_name_as_text(server, command):
    tokens = MarkdownIt("commonmark").enable("table").parse(run(server, *command, "--format", "markdown"))
    parts = [part for token in tokens for part in token.children or ()]
    assert {part.type for part in parts} == {"text", "code_inline"}
    assert set(map(shown, HOSTILE)) <= {part.content for part in parts}


@pytest.mark.parametrize("command", [("lineage", "origin"), ("impact", "origin"), ("export",)])
def test_mermaid_labels_hold_only_plain_characters_and_entities(server, command):
    first, *lines = run(server, *command, "--format", "mermaid").splitlines()
    label = r'"(?:[\w./-]|#\d+;)+"'
    node = rf"n\d+(?:\[{label}\])?"
    assert first == "flowchart LR"
    assert all(re.fullmatch(rf"  {node}(?: -->\|{label}\| {node})?", line) for line in lines)
    text = re.sub(r"#(\d+);", lambda found: chr(int(found[1])), "\n".join(lines))
    assert all(shown(name).replace('"', '""') in text for name in HOSTILE)


@pytest.mark.parametrize("name", HOSTILE)
def test_every_name_can_be_asked_for_and_sends_the_terminal_no_codes(server, name):
    output = run(server, "lineage", name) + run(server, "impact", name)
    assert "└── origin" in plain(output)
    assert output.replace("\n", "").isprintable()
