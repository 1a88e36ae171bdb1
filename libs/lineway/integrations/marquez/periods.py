"""Copies all of Marquez's events, and on a later call only those of the periods in which it has gained some.

Marquez pages by offset, in order of `eventTime`. Events that have one time come in any order, and one that arrives late
shifts every page after it. So no offset is used: time is halved until a period's events fit in one page. The periods
are the same on each call, and each is skipped, with all inside it, while Marquez's count of its events stays the same.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import NamedTuple, Protocol, Self

from lineway.integrations.marquez.api import Events, MarquezFailedError


class Period(NamedTuple):
    """Both ends are microseconds since the year 1000, which is the first that Lineway takes."""

    start: int
    end: int

    @property
    def times(self) -> tuple[datetime, datetime]:
        first = datetime(1000, 1, 1, tzinfo=UTC)
        return first + timedelta(microseconds=self.start), first + timedelta(microseconds=self.end)

    def halves(self) -> Sequence["Period"]:
        middle = (self.start + self.end) // 2
        return (Period(self.start, middle), Period(middle, self.end)) if middle > self.start else ()

    def __str__(self) -> str:
        return " to ".join(f"{time:%Y-%m-%dT%H:%M:%S.%fZ}" for time in self.times)


ALL_TIME = Period(0, 1 << 57)  # It ends in the 56th century.


class Journal:
    """Keeps in a file how many events each period had when it was copied."""

    def __init__(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        self._file = file.open("a+", encoding="ascii", errors="replace", buffering=1)
        self._file.seek(0)
        # A line that a crash has cut short lacks its full stop.
        lines = (line.split() for line in self._file if line.endswith(" .\n") and line.count(" ") == 3)
        self.counts = {Period(int(start), int(end)): int(count) for start, end, count, _ in lines}
        self._file.write("\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._file.close()

    def note(self, period: Period, count: int) -> None:
        self.counts[period] = count
        self._file.write(f"{period.start} {period.end} {count} .\n")


class Destination(Protocol):
    def store(self, events: Sequence[bytes], period: Period) -> bool:
        """Return once the events are durable, and tell whether all were taken."""

    def unreadable(self, period: Period) -> None:
        """Report that Marquez fails to give this period's events."""


@dataclass
class Copier:
    read: Callable[[datetime, datetime, int], Events]
    destination: Destination
    journal: Journal
    page_size: int
    on_progress: Callable[[int, int], None]
    total: int = 0
    withheld: int = 0  # Marquez counted these events, but its API does not give their kinds.
    _done: int = 0

    def copy(self) -> bool:
        """Tell whether every event was taken."""
        self._done, self.total = 0, self._count(ALL_TIME)
        return self._copy(ALL_TIME, self.total)

    def _copy(self, period: Period, count: int) -> bool:
        """The count is from before the events are read, so one that arrives meanwhile shows on the next call."""
        if not count or self.journal.counts.get(period) == count:
            self._advance(count)
            return True
        fits = count <= self.page_size or not period.halves()
        if whole := self._copy_page(period, count) if fits else self._copy_halves(period):
            self.journal.note(period, count)
        return whole

    def _copy_halves(self, period: Period) -> bool:
        copied = [self._copy(half, self._count(half)) for half in period.halves()]
        return all(copied)

    def _copy_page(self, period: Period, count: int) -> bool:
        try:
            events = self.read(*period.times, count + self.page_size).events
        except MarquezFailedError:
            if period.halves():
                return self._copy_halves(period)
            self.destination.unreadable(period)
            return False
        whole = self.destination.store(list(map(bytes, events)), period)
        self.withheld += max(0, count - len(events))
        self._advance(count)
        return whole

    def _count(self, period: Period) -> int:
        return self.read(*period.times, 0).total_count

    def _advance(self, count: int) -> None:
        self._done += count
        self.on_progress(min(self._done, self.total), self.total)
