"""`lineway replay` and `lineway archive`: process past events again, or write them out."""

import sys
import time
from collections import Counter
from collections.abc import Callable
from typing import Any, BinaryIO

import click

from lineway.cli.names import pipeline_or_as_typed
from lineway.cli.progress import progress_bar
from lineway.cli.terminal import counted, tell
from lineway.cli.uploads import retrying_for
from lineway.client import Lineway

_STEP_EVENTS = 5000
_RETRY_SECONDS = 60
_COUNTS = ("events", "expired", "failed", "rebuilt", "kept")


def _pipeline_fqn(context: click.Context, _option: click.Parameter, name: str | None) -> str | None:
    return pipeline_or_as_typed(Lineway(), name)[0] if name and not context.resilient_parsing else name


def _selection(command: Callable[..., None]) -> Callable[..., None]:
    for option in (
        click.option("--run", metavar="ID", help="One run. Add --namespace, and no scan is needed."),
        click.option("--pipeline", metavar="NAME", callback=_pipeline_fqn),
        click.option("--namespace", help="The namespace of the event's job."),
        click.option("--until", metavar="TIME", help="Before this eventTime."),
        click.option("--since", metavar="TIME", help="From this eventTime: 2026-03-01, 2026-03-01T08:00+01:00."),
    ):
        command = option(command)
    return command


@click.command()
@_selection
@click.option("--from", "source", type=click.Choice(["archive", "kafka"]), default="archive")
@click.option("--rebuild", is_flag=True, help="Replace what each run reported, where the archive has all its events.")
@click.option("--dry-run", is_flag=True, help="Only count.")
@click.option("--rate", type=click.IntRange(1), metavar="EVENTS", help="At most this many a second, on average.")
@click.option("--resume", metavar="PLACE", help="What an interrupted replay printed. Give the same options again.")
def replay(dry_run: bool, rate: int | None, resume: str | None, **fields: Any) -> None:
    """Process past events again. Nothing is archived twice, and nothing that was deleted comes back.

    A new mapping or catalog entry needs no replay. An upgrade or a changed event filter may.
    """
    client, retrying, totals, began = Lineway(), retrying_for(_RETRY_SECONDS), Counter[str](), time.monotonic()
    request = fields | {"dryRun": dry_run, "limit": min(rate or _STEP_EVENTS, _STEP_EVENTS)}
    try:
        with progress_bar() as progress:
            bar, size = progress.add_task("Replaying", total=None), 0
            while True:
                step = retrying(client.call, "POST", "/api/v1/replay", json=request | {"after": resume})
                totals.update({name: step[name] for name in _COUNTS})
                if not (resume := step["next"]):
                    break
                size = size or step["remaining"]
                label = counted(totals["events"], "event")
                progress.update(bar, description=label, total=size, completed=size - step["remaining"])
                if rate:
                    time.sleep(max(0, began + totals["events"] / rate - time.monotonic()))
    except BaseException:
        if resume and totals:
            tell(f"Stopped after {counted(totals['events'], 'event')}. To go on, add: --resume {resume}")
        raise
    _summarise(totals, dry_run, fields["rebuild"])
    if fields["rebuild"] and not dry_run:
        _report_removed_observations(step["swept"])
    sys.exit(1 if totals["failed"] else 0)


def _summarise(totals: Counter[str], dry_run: bool, rebuild: bool) -> None:
    summary = f"{'Would replay' if dry_run else 'Replayed'} {counted(totals['events'], 'event')}"
    if rebuild:
        summary += f" and {'rebuild' if dry_run else 'rebuilt'} {counted(totals['rebuilt'], 'run')}"
    click.echo(f"{summary}.")
    for name, noun, remark in (
        ("kept", "run", "not rebuilt, only added to: some of their events have expired or failed"),
        ("expired", "event", "passed over: retention has deleted their runs"),
        ("failed", "event", "failed: see `lineway dead-letters list`"),
    ):
        if totals[name]:
            click.echo(f"{counted(totals[name], noun)} {remark}.")


def _report_removed_observations(swept: int | None) -> None:
    if swept is None:
        click.echo("No schema or symlink was dropped: that takes a rebuild of all events, with none expired or failed.")
    elif swept:
        click.echo(f"Dropped or redated {counted(swept, 'record')} of schemas, symlinks and declared lineage.")


@click.command()
@_selection
@click.option("-o", "--output", type=click.File("wb"), default="-", help="A file.  [default: standard output]")
def archive(output: BinaryIO, **fields: str | None) -> None:
    """Write archived events as JSON Lines, which `lineway send` takes."""
    params, events = {name: value for name, value in fields.items() if value is not None}, 0
    with Lineway().stream("GET", "/api/v1/archive", params=params) as reply:
        output.write(b"")  # This makes the file even if nothing is selected.
        for part in reply.iter_bytes():
            output.write(part)
            events += part.count(b"\n")
    tell(f"Wrote {counted(events, 'event')}.")
