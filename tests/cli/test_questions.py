"""`lineway changes`, `why`, `run`, `pipelines`, `show` and `search`."""

import json

import pytest

from tests.cli.commands import run
from tests.producers.graph import CAPTURES, read_capture
from tests.support.events import WAREHOUSE, at, column, event, fqn, mapped, schema, table, under
from tests.support.running import running

ESCAPE = "\x1b[2J"


@pytest.fixture(scope="module")
def server(new_database):
    def copy(name, hour):
        source = table("users", schema=schema("id", name))
        target = mapped(table("contacts"), {"mail": [column(source, name)]})
        return event(
            [source], [target], job="copy", hour=hour, job_facets={"sql": {"query": f"SELECT\t{name}{ESCAPE}"}}
        )

    error = {"errorMessage": {"message": f"No such column{ESCAPE}\nat line 3"}}
    with new_database() as url, running(url) as server:
        server.send(
            copy("email", 1),
            copy("address", 3),
            event(kind="FAIL", job="dag", hour=4),
            event(["contacts"], ["list"], "FAIL", job="dag.mail", hour=4, run_facets=under("dag", "dag-4") | error),
        )
        yield server


def lines(server, *arguments, status=0):
    output = run(server, *arguments, status=status)
    assert "\x1b" not in output
    return [" ".join(line.split()) for line in output.replace(fqn(""), "").split("\n")]


def test_changes_lists_columns_edges_and_failures(server):
    assert list(filter(None, lines(server, "changes", "--since", at(2)))) == [
        "Columns",
        WAREHOUSE,
        "2026-03-01T03:00:00Z users + address, email no longer seen",
        "Edges",
        WAREHOUSE,
        "2026-03-01T03:00:00Z ~ users → contacts [copy]",
        "- email → mail",
        "+ address → mail",
        "2026-03-01T04:00:00Z + contacts → list [dag]",
        "Runs that failed",
        "2026-03-01T04:00:00Z dag FAIL in dag.mail (lineway run jobs dag.mail-4)",
        "Pipelines whose last run failed",
        "dag FAIL (lineway run jobs dag-4)",
    ]
    assert lines(server, "changes", "list", "--since", "5m")[0] == "No column or edge changed in this period."
    assert "ISO 8601" in run(server, "changes", "--since", "lately", status=1)
    near = json.loads(run(server, "changes", "list", "-u", 1, "--since", at(2), "--json"))
    assert {key: len(found) for key, found in near.items() if found} == {"edges": 1, "failedRuns": 1}
    assert ",run failed," in run(server, "changes", "--since", at(2), "--format", "csv")


def test_from_a_failed_pipeline_to_the_cause(server):
    assert lines(server, "pipelines", "--only", "failed")[1:] == ["dag FAIL 2026-03-01T04:00:00Z", ""]
    assert {"dag.mail FAIL", r"No such column\x1b[2J", "lineway run jobs dag.mail-4"} <= set(
        lines(server, "run", "dag")
    )
    step = lines(server, "run", "jobs", "dag.mail-4")
    assert step == lines(server, "run", "list")
    assert {"Part of: dag", "contacts", "at line 3"} <= set(step)
    assert "No run that is still kept wrote 'users'" in run(server, "run", "users", status=1)


def test_why_shows_the_job_columns_and_sql(server):
    shown = lines(server, "why", "users", "contacts")
    assert {"Job: copy", "Columns: address → mail, email → mail (past)", r"SELECT address\x1b[2J"} <= set(shown)
    assert "is a pipeline" in run(server, "why", "dag", "list", status=1)


def test_show_and_search(server):
    assert {"address text", "2026-03-01T03:00:00Z + address, email no longer seen"} <= set(
        lines(server, "show", "users")
    )
    assert {"Reads", "contacts", "dag.mail last seen 2026-03-01T04:00:00Z"} <= set(lines(server, "show", "dag"))
    assert lines(server, "search", "users", "addr")[1:] == [f"column users.address {WAREHOUSE}", ""]


def test_a_real_spark_failure_gives_its_reason(server):
    server.send(*read_capture(CAPTURES / "spark-3.5-listener-1.53.0" / "failing.jsonl.gz"))
    assert "Job aborted due to stage failure" in run(server, "run", "out/checked")
