"""`lineway diagnose`: says why an asset is stale, or what a run leaves stale."""

from collections.abc import Iterator
from datetime import timedelta
from functools import partial

import click
from msgspec import to_builtins

from lineway.cli.documents import section
from lineway.cli.names import complete_asset, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.terminal import print_json
from lineway.cli.wording import AS_JSON, format_time, labelled_lines, run_command
from lineway.client import Lineway
from lineway.client.replies import Diagnosis, Stale, UpstreamRuns


@click.command()
@click.argument("name", required=False, shell_complete=suggest_names)
@click.option(
    "--run", nargs=2, metavar="NAMESPACE ID", help="Show what this run leaves stale, and who wrote its inputs."
)
@AS_JSON
def diagnose(name: str | None, run: tuple[str, str] | None, as_json: bool) -> None:
    """Show the state of the asset NAME, and the first causes upstream of anything that is wrong.

    \b
    lineway diagnose marts.revenue
    """
    if bool(name) == bool(run):
        raise click.UsageError("Give either NAME or --run.")
    client = Lineway()
    if run:
        stale, upstream = client.run_stale(*run, limit=200), client.run_upstream(*run)
        reply, lines = to_builtins(stale) | to_builtins(upstream), partial(_run_lines, stale, upstream)
    else:
        reply = client.diagnosis(complete_asset(client, name or ""))
        lines = partial(_asset_lines, reply)
    return print_json(reply) if as_json else print_with_short_names(client, lines)


def _asset_lines(diagnosis: Diagnosis, names: Names) -> Iterator[str]:
    period, late_at = diagnosis.period_seconds, diagnosis.late_at
    yield f"{diagnosis.asset}: {'trouble upstream' if diagnosis.state == 'upstream' else diagnosis.state}"
    yield from labelled_lines(
        {
            "Last write": format_time(diagnosis.last_write) if diagnosis.last_write else "none is known",
            "Usual gap": period and timedelta(seconds=round(period)),
            "Late after": format_time(late_at) if late_at else "unknown: it has no regular writes, and no deadline",
        }
    )
    for cause in diagnosis.causes:
        name = names.reached_from(diagnosis.asset, cause.asset)
        yield from ("", f"{name}: {cause.state} since {format_time(cause.since)}", f"  {cause.reason}")
        path = " → ".join(map(names.asset, cause.path)) if len(cause.path) > 1 else None
        yield from labelled_lines({"Job": cause.job, "Run": cause.run and run_command(cause.run), "Path": path})
    if not diagnosis.complete:
        yield from (
            "",
            "Causes may be missing: too much is upstream, or Lineway is not up to date. See `lineway status`.",
        )


def _run_lines(stale: Stale, upstream: UpstreamRuns, names: Names) -> Iterator[str]:
    yield f"Assets that it leaves stale: {stale.count:,}"
    assets = ((each.asset, f"{names.asset(each.asset)}  {', '.join(each.owners)}".rstrip()) for each in stale.assets)
    yield from (f"  {line}" for line in names.by_service(assets))
    writers = (
        (each.asset, f"{names.asset(each.asset)}  {run_command(each.run) if each.run else 'no run'}")
        for each in upstream.inputs
    )
    yield from section("Its inputs were written by", names.by_service(writers))
