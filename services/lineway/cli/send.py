"""`lineway send`: sends OpenLineage events from files, folders or standard input."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import click
from rich.progress import BarColumn, DownloadColumn, TimeRemainingColumn

from lineway.base.errors import LinewayError
from lineway.cli.progress import progress_bar, wait_for_events
from lineway.cli.terminal import counted, tell
from lineway.cli.uploads import Uploader, retrying_for
from lineway.client import Lineway
from lineway.integrations.files.events import SUFFIXES, Event, Fault, event_files, read_events
from lineway.integrations.files.opening import STANDARD_INPUT


@click.command()
@click.argument("files", nargs=-1, type=click.Path(exists=True, allow_dash=True, path_type=Path))
@click.option("--wait", is_flag=True, help="Return only once the events show in the graph. Needs the read scope.")
@click.option("--retry-for", default=30.0, metavar="SECONDS", help="How long to try while the server is down or busy.")
def send(files: tuple[Path, ...], wait: bool, retry_for: float) -> None:
    """Send OpenLineage events from FILES, folders or standard input (-).

    A file holds one event, an array, {"events": [...]} or JSON Lines, and may be gzipped. A bad event is reported by
    file and line, the others go in, and the exit status is 1. Sending an event twice is harmless.
    """
    if not files and sys.stdin.isatty():
        raise click.UsageError("Name a file or a folder, or pipe events in")
    paths = list(_expand(files or (STANDARD_INPUT,)))
    client, retrying = Lineway(), retrying_for(retry_for)
    failed: list[None] = []  # Appending is safe from any thread, unlike adding to a number.

    def report(fault: Fault) -> None:
        failed.append(None)
        tell(f"{fault.place}: {fault.reason}")

    uploader = Uploader(client, retrying, report)
    columns = ("{task.description}", BarColumn(), DownloadColumn(), TimeRemainingColumn())
    size = sum(path.stat().st_size for path in paths) if all(map(Path.is_file, paths)) else None
    try:
        with progress_bar(*columns) as progress, uploader:
            advance = partial(progress.advance, progress.add_task("Sending", total=size))
            for path in paths:
                for item in read_events(path, advance):
                    uploader.add(item) if isinstance(item, Event) else report(item)
    finally:
        click.echo(f"Sent {counted(uploader.accepted, 'event')}" + (f"; {len(failed):,} failed" if failed else ""))
    if wait:
        wait_for_events(client, retrying)
    if failed:
        sys.exit(1)
    if not uploader.accepted:
        raise LinewayError("The input holds no events")


def _expand(paths: tuple[Path, ...]) -> Iterator[Path]:
    for path in paths:
        if not path.is_dir():
            yield path
            continue
        found, others = event_files(path)
        if others:
            names = ", ".join(f"*{suffix}" for suffix in SUFFIXES)
            tell(f"Passed over {counted(len(others), 'file')} not named {names} (or .gz), such as {others[0]}")
        yield from found
