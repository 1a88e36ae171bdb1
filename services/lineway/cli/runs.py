"""`lineway pipelines` and `lineway run`: show what ran, and why it failed."""

import shlex
from collections.abc import Iterable, Iterator

import click

from lineway.base.errors import LinewayError
from lineway.cli import documents
from lineway.cli.names import complete_name
from lineway.cli.terminal import counted, print_json, print_lines, print_table, tell
from lineway.cli.wording import AS_JSON, Json, first_line, format_time, labelled_lines, outcome, run_command, tag_list
from lineway.client import Lineway

_NO_MESSAGE = "Its events give no reason."
_FILTERS = {"failed": {"state": "FAIL"}, "running": {"state": "RUNNING"}, "silent": {"silent": "true"}}


@click.command()
@click.argument("text", default="")
@click.option("--only", type=click.Choice(list(_FILTERS)), help="Filter by the last run; `silent` means overdue.")
@click.option("--limit", default=100, type=click.IntRange(1, 1000))
@AS_JSON
def pipelines(text: str, only: str | None, limit: int, as_json: bool) -> None:
    """List pipelines, or those whose names hold TEXT, each with its last run."""
    reply = Lineway().get("/api/v1/pipelines", q=text, limit=limit, **_FILTERS.get(only or "", {}))
    if as_json:
        print_json(reply)
    elif reply["pipelines"]:
        print_table(["Pipeline", "Last run", "Started", "Note"], map(_pipeline_row, reply["pipelines"]))
    else:
        click.echo("No pipeline matches.")
    if reply["next"]:
        tell("There are more: raise --limit, or give part of a name.")


def _pipeline_row(pipeline: Json) -> list[object]:
    last = pipeline["lastRun"]
    note = next((flag for flag in ("retired", "silent") if pipeline[flag]), None)
    return [pipeline["fqn"], last and outcome(last), last and format_time(last["startedAt"]), note]


@click.command()
@click.argument("name", metavar="NAME | NAMESPACE")
@click.argument("run_id", required=False)
@click.option("--all", "everything", is_flag=True, help="Also show stack frames, and deep steps that did not fail.")
@AS_JSON
def run(name: str, run_id: str | None, everything: bool, as_json: bool) -> None:
    """Show a run with its steps and error: a pipeline's last, the last that wrote an asset, or one by its id.

    \b
    lineway run nightly
    lineway run sales.orders
    lineway run airflow 0198c5a2-7b1e-7c3d-9f40-5d2a8e6b1c07
    """
    client = Lineway()
    wanted = _last_run(client, name) if run_id is None else {"namespace": name, "runId": run_id}
    reply = client.get("/api/v1/run", namespace=wanted["namespace"], runId=wanted["runId"])
    return print_json(reply) if as_json else print_lines(_run_lines(reply, everything))


def recent_runs(client: Lineway, named: dict[str, str], limit: int, role: str | None = None) -> list[Json]:
    """Return a pipeline's top-level runs, or the runs that used an asset, each with its `role`."""
    if "pipeline" in named:
        reply = client.get("/api/v1/pipeline/runs", fqn=named["pipeline"], namespace=named["namespace"], limit=limit)
        return list(reply["runs"])
    uses = client.get("/api/v1/asset/runs", fqn=named["asset"], limit=limit, role=role)["runs"]
    return [use["run"] | {"role": "write" if use["written"] else "read"} for use in uses]


def _last_run(client: Lineway, name: str) -> Json:
    named = complete_name(client, name)
    if not (runs := recent_runs(client, named, 1, "write")):
        raise LinewayError(f"No run that is still kept {'wrote' if 'asset' in named else 'belongs to'} {name!r}")
    return runs[0]


def _run_lines(reply: Json, everything: bool) -> Iterator[str]:
    yield f"{reply['job']}: {outcome(reply)}"
    period = dict.fromkeys(filter(None, (reply["logicalStart"], reply["logicalEnd"])))
    yield from labelled_lines(
        {
            "Run": f"{reply['namespace']} {reply['runId']}",
            "Pipeline": reply["pipeline"],
            "Part of": " > ".join(each["job"] for each in reply["ancestors"]),
            "Engine": reply["engine"],
            "Started": format_time(reply["startedAt"]),
            "Ended": reply["endedAt"] and format_time(reply["endedAt"]),
            "Period": " to ".join(map(format_time, period)),
            "Query id": " in ".join(filter(None, (reply["externalQueryId"], reply["externalQuerySource"]))),
            "Code": reply["sourceCode"],
            "Tags": tag_list(reply["tags"]),
        }
    )
    yield from documents.section("Read", map(_use, reply["inputs"]))
    yield from documents.section("Wrote", map(_use, reply["outputs"]))
    yield from documents.section("Tests", (f"{test['name']}  {test['status'] or ''}" for test in reply["tests"]))
    yield from documents.section("Dependencies", map(_dependency, reply["dependencies"]))
    yield from documents.section("Steps", _steps(reply["tree"][1:], everything, run_ended=bool(reply["endedAt"])))
    yield from documents.section("SQL", (reply["sql"] or "").strip().expandtabs().splitlines())
    yield from documents.section("Error", _error(reply["errorMessage"] or "", everything))
    if reply["state"] == "FAIL" and reply["outputs"]:
        command = shlex.join(["lineway", "changes", reply["outputs"][0]["fqn"], "--downstream", "0"])
        yield from documents.section("To see what has changed upstream", [command])
    if any(step["moreChildren"] for step in reply["tree"]):
        yield from ("", "Only each job's newest runs, and the first that failed, are shown.")


def _error(message: str, everything: bool) -> list[str]:
    """Spark's message holds its stack traces, which bury the cause."""
    lines = message.strip().splitlines()
    return [line.expandtabs() for line in lines if line and (everything or not line.startswith(("\tat ", "\t... ")))]


def _dependency(other: Json) -> str:
    return "  ".join(filter(None, (other[field] for field in ("direction", "namespace", "job", "runId"))))


def _use(use: Json) -> str:
    remarks = [counted(use[field], field[:-1]) for field in ("rows", "bytes") if use[field] is not None]
    remarks += [f"version {use['version']}"] if use["version"] else []
    remarks += [
        f"{check['name']} failed" + (f" on {check['column']}" if check["column"] else "")
        for check in use["assertions"]
        if check["success"] is False
    ]
    return "  ".join([use["fqn"], *remarks])


def _steps(tree: Iterable[Json], everything: bool, run_ended: bool) -> Iterator[str]:
    hidden = 0
    for step in tree:
        each, indent = step["run"], "  " * (step["depth"] - 1)
        failed = (each["state"] in ("FAIL", "ABORT") or each["childFailed"]) and not each["retried"]
        if not (everything or failed or step["depth"] <= 2):
            hidden += 1
            continue
        unended = run_ended and outcome(each) == "RUNNING"
        yield f"{indent}{each['job']}  {'no end reported' if unended else outcome(each)}{', retried' * each['retried']}"
        if failed and (each["error"] or not each["hasChildren"]):
            yield f"{indent}  {first_line(each['error']) or _NO_MESSAGE}"
            yield f"{indent}  {run_command(each)}"
    if hidden:
        yield f"… and {counted(hidden, 'deeper step')}: add --all"
