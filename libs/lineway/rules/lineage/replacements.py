"""When a job first replaced what it had written."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple, Protocol

from lineway.rules.lineage.columns import ColumnKey, decode_columns
from lineway.rules.lineage.flows import Flow


class Write(NamedTuple):
    """All runs of one variant, as they bear on one asset."""

    last_seen: datetime
    variant: int
    job: int
    first_seen: datetime
    flow: Flow


class Completion(NamedTuple):
    attempt_began: datetime
    ended: datetime


class Replaced(Protocol):
    def after(self, last_seen: datetime, column: ColumnKey | None = None) -> datetime | None:
        """When the first attempt that began after `last_seen` had replaced the table, or this column edge's target."""


class Replacements:
    """One job's, of one asset. `completions` are by variant."""

    def __init__(self, writes: Sequence[Write], completions: Mapping[int, list[Completion]]) -> None:
        self._replacing = [(write, completions.get(write.variant, [])) for write in writes if write.flow.replaces]
        self._of_table = _Timeline(each for _, found in self._replacing for each in found)

    def after(self, last_seen: datetime, column: ColumnKey | None = None) -> datetime | None:
        timeline = self._of_columns.get(column[1]) if column else self._of_table
        return timeline.after(last_seen) if timeline else None

    @cached_property
    def _of_columns(self) -> dict[str | None, "_Timeline"]:
        """A write replaces only the columns for which it names a source."""
        by_column: dict[str | None, list[Completion]] = defaultdict(list)
        for write, completions in self._replacing:
            for target in {column.key[1] for feed in write.flow.inputs for column in decode_columns(feed.columns)}:
                by_column[target] += completions
        return {target: _Timeline(found) for target, found in by_column.items()}


class Answer(NamedTuple):
    last_seen: datetime
    column: ColumnKey | None
    replaced_at: datetime | None


class Recollection:
    """Answers for one edge, from its earlier answers and the job's recent writes alone.

    No completion that ended before `since` may have changed, and `recent` must hold every write last seen from then on.
    Where that is not enough, `needs_since` is earlier than `since` afterwards, and the answers are not to be used.
    """

    def __init__(self, recent: Replaced, since: datetime, earlier: Iterable[Answer]) -> None:
        self._recent, self._since = recent, since
        self._earlier = {(last_seen, column): replaced_at for last_seen, column, replaced_at in earlier}
        self._given: list[Answer] = []
        self.needs_since = since

    def after(self, last_seen: datetime, column: ColumnKey | None = None) -> datetime | None:
        if (last_seen, column) not in self._earlier:
            self.needs_since = min(self.needs_since, last_seen)
        replaced_at = self._earlier.get((last_seen, column))
        if replaced_at is None or replaced_at >= self._since:
            replaced_at = self._recent.after(last_seen, column)
        self._given.append(Answer(last_seen, column, replaced_at))
        return replaced_at

    @property
    def answers(self) -> list[Answer]:
        """Not those that reach past the table edge's own end, after which nothing would keep them up to date."""
        end = next((answer.replaced_at for answer in self._given if answer.column is None), None)
        return [answer for answer in self._given if not end or (answer.replaced_at and answer.replaced_at <= end)]


class _Timeline:
    def __init__(self, completions: Iterable[Completion]) -> None:
        ordered = sorted(completions)
        self._began = [completion.attempt_began for completion in ordered]
        self._earliest_end = list(accumulate((completion.ended for completion in reversed(ordered)), min))[::-1]

    def after(self, last_seen: datetime) -> datetime | None:
        position = bisect_right(self._began, last_seen)
        return self._earliest_end[position] if position < len(self._began) else None
