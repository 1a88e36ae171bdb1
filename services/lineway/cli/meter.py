"""Progress of long work: a bar at a terminal, and a line now and then in a log."""

import time
from typing import Self

from rich.progress import Progress

from lineway.cli.terminal import counted, notes, tell

_LINE_SECONDS = 10


class Meter:
    def __init__(self, verb: str, animated: bool = True) -> None:
        self._verb = verb
        self._bar = Progress(console=notes, transient=True, disable=not (animated and notes.is_terminal))
        self._task = self._bar.add_task(verb, total=None)
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def show(self, noun: str, done: int, total: int) -> None:
        text = f"{self._verb}: {done:,} of {counted(total, noun)}"
        self._bar.update(self._task, description=text, completed=done, total=total)
        if self._bar.disable and time.monotonic() - self._last_line >= _LINE_SECONDS:
            self._last_line = time.monotonic()
            tell(text)
