"""Finds when a job first replaced what it had written to an asset."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lineway.rules.lineage.columns import ColumnKey, decode_columns
from lineway.rules.lineage.sightings import ReplacingWrite


class Completion(NamedTuple):
    """Describes a run that completed: when the attempt that it belongs to began, and when the run itself ended."""

    attempt_began: datetime
    ended: datetime


class Replacements:
    """Holds the completed writes by which one job replaced one asset. `completions` are listed by variant."""

    def __init__(self, writes: Sequence[ReplacingWrite], completions: Mapping[int, list[Completion]]) -> None:
        self._writes = [(write, completions.get(write.variant, [])) for write in writes]
        self._of_table = _Timeline(each for _, found in self._writes for each in found)

    def after(self, last_seen: datetime, column: ColumnKey | None = None) -> datetime | None:
        """Returns when an attempt that began after `last_seen` first replaced the table, or `column`'s target."""
        timeline = self._of_columns.get(column[1]) if column else self._of_table
        return timeline.after(last_seen) if timeline else None

    @cached_property
    def _of_columns(self) -> dict[str | None, "_Timeline"]:
        """A write replaces only the columns for which it names a source."""
        by_lineage: dict[frozenset[bytes], list[Completion]] = defaultdict(list)
        for write, completions in self._writes:
            by_lineage[write.columns] += completions
        by_column: dict[str | None, list[Completion]] = defaultdict(list)
        for lineage, completions in by_lineage.items():
            for target in {column.key[1] for columns in lineage for column in decode_columns(columns)}:
                by_column[target] += completions
        return {target: _Timeline(found) for target, found in by_column.items()}


class _Timeline:
    def __init__(self, completions: Iterable[Completion]) -> None:
        ordered = sorted(completions)
        self._began = [completion.attempt_began for completion in ordered]
        self._earliest_end = list(accumulate((completion.ended for completion in reversed(ordered)), min))[::-1]

    def after(self, last_seen: datetime) -> datetime | None:
        position = bisect_right(self._began, last_seen)
        return self._earliest_end[position] if position < len(self._began) else None
