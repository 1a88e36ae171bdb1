"""`lineway diagnose`: says why an asset is stale, or what a run leaves stale."""

from collections.abc import Iterator
from datetime import timedelta

import click

from lineway.cli.documents import section
from lineway.cli.names import complete_asset
from lineway.cli.terminal import print_json, print_lines
from lineway.cli.wording import AS_JSON, Json, format_time, labelled_lines, run_command
from lineway.client import Lineway


@click.command()
@click.argument("name", required=False)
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
        named = {"namespace": run[0], "runId": run[1]}
        reply = client.get("/api/v1/run/stale", **named) | client.get("/api/v1/run/upstream", **named)
    else:
        reply = client.get("/api/v1/diagnosis", asset=complete_asset(client, name or ""))
    return print_json(reply) if as_json else print_lines(_run_lines(reply) if run else _asset_lines(reply))


def _asset_lines(reply: Json) -> Iterator[str]:
    period, late_at = reply["periodSeconds"], reply["lateAt"]
    yield f"{reply['asset']}: {'trouble upstream' if reply['state'] == 'upstream' else reply['state']}"
    yield from labelled_lines(
        {
            "Last write": format_time(reply["lastWrite"]) if reply["lastWrite"] else "none is known",
            "Usual gap": period and timedelta(seconds=round(period)),
            "Late after": format_time(late_at) if late_at else "unknown: it has no regular writes, and no deadline",
        }
    )
    for cause in reply["causes"]:
        yield from ("", f"{cause['asset']}: {cause['state']} since {format_time(cause['since'])}")
        yield f"  {cause['reason']}"
        path = " → ".join(cause["path"]) if len(cause["path"]) > 1 else None
        yield from labelled_lines(
            {"Job": cause["job"], "Run": cause["run"] and run_command(cause["run"]), "Path": path}
        )
    if not reply["complete"]:
        yield from ("", "There is more upstream than one diagnosis takes in.")


def _run_lines(reply: Json) -> Iterator[str]:
    yield f"Assets that it leaves stale: {reply['count']:,}"
    yield from (f"  {each['asset']}  {', '.join(each['owners'])}".rstrip() for each in reply["assets"])
    writers = (f"{each['asset']}  {run_command(each['run']) if each['run'] else 'no run'}" for each in reply["inputs"])
    yield from section("Its inputs were written by", writers)
