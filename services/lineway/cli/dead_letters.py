"""`lineway dead-letters`: inspects, retries and discards the events that could not be processed."""

import sys
from collections.abc import Sequence
from urllib.parse import quote

import click

from lineway.cli.terminal import counted, print_json, print_table, printable, tell
from lineway.cli.wording import AS_JSON, format_time
from lineway.client import Lineway

_ROUTE = "/api/v1/dead-letters"
_ids = click.argument("ids", nargs=-1, metavar="[ID]...")
_every = click.option("--all", "every", is_flag=True, help="Every dead letter.")


@click.group("dead-letters")
def dead_letters() -> None:
    """List, show, retry or discard events that failed."""


@dead_letters.command("list")
@click.option("--limit", type=click.IntRange(1), default=50)
@AS_JSON
def list_(limit: int, as_json: bool) -> None:
    """List dead letters, newest first."""
    page = Lineway().dead_letters(limit=limit)
    if as_json:
        print_json(page.items)
    elif page.items:
        rows = (
            (each.id, f"{each.failed_at:%Y-%m-%dT%H:%M:%S}", each.stage, each.job, each.reason) for each in page.items
        )
        print_table(("Id", "Failed (UTC)", "Stage", "Job", "Reason"), rows)
    else:
        click.echo("No dead letters.")
    if page.next:
        tell("There are more: raise --limit.")


@dead_letters.command()
@click.argument("id")
def show(id: str) -> None:
    """Print the scrubbed event. The reason goes to standard error, so the event can be piped to `lineway send`."""
    letter = Lineway().dead_letter(id)
    tell(f"Failed in the {letter.stage} at {format_time(letter.failed_at)} {letter.origin}".strip())
    tell(letter.reason)
    event = letter.event
    click.echo("\n".join(map(printable, event.splitlines())) if sys.stdout.isatty() else event)


@dead_letters.command()
@_ids
@_every
def retry(ids: Sequence[str], every: bool) -> None:
    """Process events again. One that fails again stays, and the exit status is 1."""
    client = Lineway()
    chosen, failed = _chosen(client, ids, every), 0
    for id in chosen:
        reply = client.call("POST", f"{_path(id)}/retry")
        if not reply["stored"]:
            failed += 1
            tell(f"{id}: {reply['reason']}")
        elif reply["pending"]:
            tell(f"{id}: it is stored, but not in the graph yet, and may fail again")
    click.echo(f"Stored {counted(len(chosen) - failed, 'event')}; {failed:,} failed again.")
    sys.exit(1 if failed else 0)


@dead_letters.command()
@_ids
@_every
@click.option("--yes", is_flag=True, help="With --all, do not ask.")
def discard(ids: Sequence[str], every: bool, yes: bool) -> None:
    """Delete dead letters for good."""
    client = Lineway()
    chosen = _chosen(client, ids, every)
    if every and chosen and not yes:
        click.confirm(f"Delete {counted(len(chosen), 'dead letter')} for good?", abort=True)
    for id in chosen:
        client.call("DELETE", _path(id))
    click.echo(f"Discarded {counted(len(chosen), 'dead letter')}.")


def _chosen(client: Lineway, ids: Sequence[str], every: bool) -> Sequence[str]:
    if every == bool(ids):
        raise click.UsageError("Give either ids or --all.")
    return ids or [letter.id for letter in client.dead_letters().items]


def _path(id: str) -> str:
    return f"{_ROUTE}/{quote(id, safe='')}"
