"""`lineway pipelines` and `lineway run`: show what ran, and why it failed."""

import shlex
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

import click

from lineway.base.errors import LinewayError, NotFoundError
from lineway.cli.documents import section
from lineway.cli.names import complete_name, suggest_names
from lineway.cli.short_names import Names, print_with_short_names, with_short_names
from lineway.cli.terminal import counted, print_json, print_table, tell
from lineway.cli.wording import AS_JSON, first_line, format_time, labelled_lines, outcome, run_command, tag_list
from lineway.client import Lineway
from lineway.client.replies import DatasetUse, PipelineSummary, RunDependency, RunDetail, RunSummary, TreeRun

_NO_MESSAGE = "Its events give no reason."
_FILTERS: dict[str, dict[str, Any]] = {
    "failed": {"state": "FAIL"},
    "running": {"state": "RUNNING"},
    "silent": {"silent": True},
}


@click.command()
@click.argument("text", default="")
@click.option("--only", type=click.Choice(list(_FILTERS)), help="Filter by the last run; `silent` means overdue.")
@click.option("--limit", default=100, type=click.IntRange(1, 1000))
@AS_JSON
def pipelines(text: str, only: str | None, limit: int, as_json: bool) -> None:
    """List pipelines, or those whose names hold TEXT, each with its last run."""
    client = Lineway()
    found = client.pipelines(text, limit=limit, **_FILTERS.get(only or "", {}))
    if as_json:
        print_json(found)
    elif found.pipelines:
        rows = with_short_names(client, lambda names: (_pipeline_row(each, names) for each in found.pipelines))
        print_table(["Pipeline", "Last run", "Started", "Note"], rows)
    else:
        click.echo("No pipeline matches.")
    if found.next:
        tell("There are more: raise --limit, or give part of a name.")


def _pipeline_row(pipeline: PipelineSummary, names: Names) -> list[object]:
    last, note = pipeline.last_run, "retired" if pipeline.retired else "silent" * pipeline.silent
    return [names.pipeline(pipeline.fqn), last and outcome(last), last and format_time(last.started_at), note]


@click.command()
@click.argument("name", metavar="NAME | NAMESPACE", shell_complete=suggest_names)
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
    if run_id is None:
        last = _last_run(client, name)
        name, run_id = last.namespace, last.run_id
    try:
        found = client.run(name, run_id)
    except NotFoundError as error:
        if letters := client.run_dead_letters(name, run_id).ids:
            raise NotFoundError(f"{error}. An event of it failed: lineway dead-letters show {letters[0]}") from None
        raise
    return print_json(found) if as_json else print_with_short_names(client, partial(_run_lines, found, everything))


def _last_run(client: Lineway, name: str) -> RunSummary:
    hit = complete_name(client, name)
    if hit.type == "pipeline":
        runs, relation = client.pipeline_runs(hit.fqn, hit.namespace, limit=1).runs, "belongs to"
    else:
        runs, relation = [use.run for use in client.asset_runs(hit.fqn, role="write", limit=1).runs], "wrote"
    if not runs:
        raise LinewayError(f"No run that is still kept {relation} {name!r}")
    return runs[0]


def _run_lines(run: RunDetail, everything: bool, names: Names) -> Iterator[str]:
    yield f"{run.job}: {outcome(run)}"
    period = dict.fromkeys(filter(None, (run.logical_start, run.logical_end)))
    yield from labelled_lines(
        {
            "Run": f"{run.namespace} {run.run_id}",
            "Pipeline": run.pipeline and names.pipeline(run.pipeline),
            "Failed step": run.failed_step and f"{run.failed_step.job}  ({run_command(run.failed_step)})",
            "Try": run.try_number,
            "Part of": " > ".join(each.job for each in run.ancestors),
            "Engine": run.engine,
            "Started": format_time(run.started_at),
            "Ended": run.ended_at and format_time(run.ended_at),
            "Period": " to ".join(map(format_time, period)),
            "Query id": " in ".join(filter(None, (run.external_query_id, run.external_query_source))),
            "Code": run.source_code,
            "Tags": tag_list(run.tags),
        }
    )
    for heading, uses in (("Read", run.inputs), ("Wrote", run.outputs)):
        yield from section(heading, names.by_service((use.fqn, _use(use, names)) for use in uses))
    yield from section("Tests", (f"{test.name}  {test.status or ''}" for test in run.tests))
    yield from section("Dependencies", map(_dependency, run.dependencies))
    yield from section("Steps", _steps(run.tree[1:], everything, run_ended=bool(run.ended_at)))
    yield from section("SQL", (run.sql or "").strip().expandtabs().splitlines())
    yield from section("Error", _error(run.error_message or "", everything))
    if run.state == "FAIL" and run.outputs:
        command = shlex.join(["lineway", "changes", names.asset(run.outputs[0].fqn), "--downstream", "0"])
        yield from section("To see what has changed upstream", [command])
    if any(step.more_children for step in run.tree):
        yield from ("", "Only each job's newest runs, and the first that failed, are shown.")


def _error(message: str, everything: bool) -> list[str]:
    """Spark's message holds its stack traces, which bury the cause."""
    lines = message.strip().splitlines()
    return [line.expandtabs() for line in lines if line and (everything or not line.startswith(("\tat ", "\t... ")))]


def _dependency(other: RunDependency) -> str:
    return "  ".join(filter(None, (other.direction, other.namespace, other.job, other.run_id)))


def _use(use: DatasetUse, names: Names) -> str:
    remarks = [counted(count, noun) for count, noun in ((use.rows, "row"), (use.bytes, "byte")) if count is not None]
    remarks += [f"version {use.version}"] if use.version else []
    remarks += [
        f"{check.name} failed" + (f" on {check.column}" if check.column else "")
        for check in use.assertions
        if check.success is False
    ]
    return "  ".join([names.asset(use.fqn), *remarks])


def _steps(tree: Iterable[TreeRun], everything: bool, run_ended: bool) -> Iterator[str]:
    hidden = 0
    for step in tree:
        each, indent = step.run, "  " * (step.depth - 1)
        failed = (each.state in ("FAIL", "ABORT") or each.child_failed) and not each.retried
        if not (everything or failed or step.depth <= 2):
            hidden += 1
            continue
        unended = run_ended and outcome(each) == "RUNNING"
        job = each.job if each.map_index is None else f"{each.job}[{each.map_index}]"
        yield f"{indent}{job}  {'no end reported' if unended else outcome(each)}{', retried' * each.retried}"
        if failed and (each.error or not each.has_children):
            yield f"{indent}  {first_line(each.error) or _NO_MESSAGE}"
            yield f"{indent}  {run_command(each)}"
    if hidden:
        yield f"… and {counted(hidden, 'deeper step')}: add --all"
