"""`lineway import`: brings over what another lineage server holds."""

import hashlib
import os
import sys
from collections.abc import Sequence
from contextlib import closing
from datetime import datetime
from functools import partial
from pathlib import Path

import click
from tenacity import Retrying, retry_if_exception

from lineway.base.errors import LinewayError, UnavailableError
from lineway.cli.progress import counting, wait_for_events
from lineway.cli.terminal import counted, tell
from lineway.cli.uploads import Uploader, retrying_for
from lineway.client import Lineway
from lineway.client.discovery import find_token, server_url
from lineway.integrations.files.events import Event, Fault
from lineway.integrations.marquez.annotations import Annotator
from lineway.integrations.marquez.api import KEY_VARIABLE, Described, Events, Marquez, MarquezFailedError
from lineway.integrations.marquez.periods import Copier, Journal, Period
from lineway.local.files import cache_dir


@click.group("import")
def import_() -> None:
    """Bring over what another lineage server holds."""


@import_.command()
@click.argument("url")
@click.option("--page-size", default=1000, type=click.IntRange(1, 100_000), help="The most events to ask for at once.")
@click.option("--restart", is_flag=True, help="Forget how far earlier imports got.")
@click.option("--retry-for", default=60.0, metavar="SECONDS", help="How long to try while a server is down or busy.")
def marquez(url: str, page_size: int, restart: bool, retry_for: float) -> None:
    """Import the events of the Marquez whose API is at URL, and the tags and descriptions that people set there.

    Run it again to go on after an interruption, or to fetch what Marquez has got since. It needs an admin's token.

    \b
    lineway import marquez http://marquez.example.com:5000
    """
    token, retrying = find_token(server_url()), retrying_for(retry_for)
    with Lineway(token=token) as client, closing(Marquez(url, os.environ.get(KEY_VARIABLE, "").strip())) as source:
        if "admin" not in client.rights().scopes:
            raise LinewayError("The import needs a token with the scope `admin`")
        journal = _journal_file(source.url, client.url, token)
        if restart:
            journal.unlink(missing_ok=True)
        whole = _copy_events(source, _Sender(client, retrying), journal, page_size)
        wait_for_events(client, retrying)
        _copy_annotations(source, client, retrying)
        wait_for_events(client, retrying)
    sys.exit(0 if whole else 1)


def _journal_file(*parts: str) -> Path:
    """The token is part of the name, because a Lineway that was emptied has the same URL but other tokens."""
    return cache_dir() / "imports" / hashlib.sha256("\n".join(parts).encode()).hexdigest()[:32]


class _Sender:
    def __init__(self, client: Lineway, retrying: Retrying) -> None:
        self.client, self.retrying, self.sent = client, retrying, 0

    def store(self, events: Sequence[bytes], period: Period) -> bool:
        faults: list[Fault] = []
        with Uploader(self.client, self.retrying, faults.append) as uploader:
            for number, body in enumerate(events, 1):
                uploader.add(Event(place=f"Event {number} of {period}", body=body))
        self.sent += uploader.accepted
        for fault in faults:
            tell(f"{fault.place}: {fault.reason}")
        return not faults

    def unreadable(self, period: Period) -> None:
        tell(f"Marquez fails to give its events of {period}; its log says why")


def _copy_events(source: Marquez, sender: _Sender, journal_file: Path, page_size: int) -> bool:
    def read(after: datetime, before: datetime, limit: int) -> Events:
        """A page for which Marquez fails is halved and not tried again, but a count is."""
        worth_retrying = retry_if_exception(
            lambda error: isinstance(error, UnavailableError) and not (limit and isinstance(error, MarquezFailedError))
        )
        return sender.retrying.copy(retry=worth_retrying)(source.events, after, before, limit)

    try:
        with Journal(journal_file) as journal, counting("Importing") as show:
            copier = Copier(read, sender, journal, page_size, partial(show, "event"))
            whole = copier.copy() and copier.copy()  # The second call fetches what arrived during the first.
    except OSError as error:
        raise LinewayError(f"Cannot keep the import's progress ({error}); set LINEWAY_CACHE_DIR") from error
    except BaseException:
        tell(f"Stopped after {counted(sender.sent, 'event')}. Run the same command to go on.")
        raise
    click.echo(f"Sent {counted(sender.sent, 'event')}; Marquez holds {copier.total:,}.")
    if copier.withheld:
        tell(f"Marquez's API does not give its job and dataset events ({copier.withheld:,}); send those again.")
    return whole


def _copy_annotations(source: Marquez, client: Lineway, retrying: Retrying) -> None:
    def left_out(subject: Described, reason: str) -> None:
        tell(f"Left out what Marquez says of {subject.namespace} {subject.name}: {reason}")

    def copy_namespace(namespace: str) -> None:
        for dataset in source.datasets(namespace):
            annotator.annotate_dataset(dataset)
        for job in source.jobs(namespace):
            annotator.annotate_job(job)

    annotator = Annotator(client, left_out)
    namespaces = retrying(lambda: list(source.namespaces()))
    with counting("Reading tags and descriptions") as show:
        for done, namespace in enumerate(namespaces):
            show("namespace", done, len(namespaces))
            retrying(copy_namespace, namespace)
    tags, descriptions = (counted(annotator.brought[noun], noun) for noun in ("tag", "description"))
    click.echo(f"Added {tags} and {descriptions}.")
