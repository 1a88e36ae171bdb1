"""Shows the progress of long work: as a bar at a terminal, and as a line now and then in a log."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from rich.progress import Progress, ProgressColumn
from tenacity import Retrying

from lineway.base.errors import LinewayError, UnavailableError
from lineway.cli.terminal import counted, notes, tell
from lineway.client import Lineway

_WAIT_ROUTE = "/api/v1/status/wait"
_WAIT_SECONDS = 30
_LINE_SECONDS = 10


def progress_bar(*columns: str | ProgressColumn, animated: bool = True) -> Progress:
    return Progress(*columns, console=notes, transient=True, disable=not (animated and notes.is_terminal))


@contextmanager
def counting(verb: str, animated: bool = True) -> Iterator[Callable[[str, int, int], None]]:
    """Yield a function to call with what is being counted, how many are done, and how many there are."""
    with progress_bar(animated=animated) as bar:
        task, last_line = bar.add_task(verb, total=None), time.monotonic()

        def show(noun: str, done: int, total: int) -> None:
            nonlocal last_line
            text = f"{verb}: {done:,} of {counted(total, noun)}"
            bar.update(task, description=text, completed=done, total=total)
            if bar.disable and time.monotonic() - last_line >= _LINE_SECONDS:
                last_line = time.monotonic()
                tell(text)

        yield show


def wait_for_events(client: Lineway, retrying: Retrying) -> None:
    """Return once reads show every event that has been sent."""
    with notes.status("Waiting for the graph"):
        while not (reply := retrying(client.wait)).caught_up:
            if reply.lost:
                raise LinewayError("Some events were lost, these or earlier ones: see `lineway losses list`")


def wait_until_applied(client: Lineway) -> None:
    """Return once reads show the change that a command has saved, so that the next command sees it."""
    with suppress(UnavailableError), notes.status("Saved. Waiting for the graph; Ctrl-C is safe"):
        if (reply := client.call("GET", _WAIT_ROUTE, timeout=_WAIT_SECONDS))["caughtUp"]:
            return
        if reply["lost"]:
            tell("The change is saved, but some events were lost: see `lineway losses list`")
            return
    tell("The change is saved, but reads do not show it yet; `lineway status` says what is pending")
