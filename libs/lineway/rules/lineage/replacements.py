"""Finds when a job first replaced what it had written to an asset."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lineway.rules.lineage.columns import ColumnKey, decode_columns, root_of
from lineway.rules.lineage.sightings import ReplacingWrite, WrittenColumns
from lineway.rules.lineage.tracing import decode_untraced


class Completion(NamedTuple):
    """Describes a run that completed: when the attempt that it belongs to began, and when the run itself ended."""

    attempt_began: datetime
    ended: datetime


class Replacements:
    """Holds the completed writes by which one job replaced one asset. `completions` are listed by variant."""

    def __init__(self, writes: Sequence[ReplacingWrite], completions: Mapping[int, list[Completion]]) -> None:
        self._writes = [(write, completions.get(write.variant, [])) for write in writes]
        self._of_table = _Timeline(each for _, found in self._writes for each in found)
        self._of_columns: dict[str | None, _Timeline] = {}

    def after(self, last_seen: datetime, column: ColumnKey | None = None) -> datetime | None:
        """Returns when an attempt that began after `last_seen` first replaced the table, or `column`'s target."""
        if column is None:
            return self._of_table.after(last_seen)
        if (target := column[1]) not in self._of_columns:
            self._of_columns[target] = _Timeline(
                completion
                for rewritten, found in self._by_lineage
                if rewritten.includes(target)
                for completion in found
            )
        return self._of_columns[target].after(last_seen)

    @cached_property
    def _by_lineage(self) -> list[tuple["_Rewritten", list[Completion]]]:
        by_lineage: dict[WrittenColumns, list[Completion]] = defaultdict(list)
        for write, completions in self._writes:
            by_lineage[write.columns] += completions
        return [(_Rewritten(lineage), found) for lineage, found in by_lineage.items() if found]


class _Rewritten:
    """A write replaces the columns for which it names a source.

    If it gives all of the table's columns, it replaces every other column too, except those that it leaves untraced.
    Such a column is now a constant, or is gone. The column None stands for the table's joins and filters.
    """

    def __init__(self, written: WrittenColumns) -> None:
        self._traced = {column.key[1] for columns in written.edges for column in decode_columns(columns)}
        untraced = list(map(decode_untraced, written.untraced))
        self._gives_all = bool(untraced) and not any(each.unknown_columns for each in untraced)
        self._has_all_filters = written.has_all_filters
        self._untraced = {root_of(column) for each in untraced for column in each.columns}

    def includes(self, column: str | None) -> bool:
        is_settled = self._has_all_filters if column is None else root_of(column) not in self._untraced
        return column in self._traced or (self._gives_all and is_settled)


class _Timeline:
    def __init__(self, completions: Iterable[Completion]) -> None:
        ordered = sorted(completions)
        self._began = [completion.attempt_began for completion in ordered]
        self._earliest_end = list(accumulate((completion.ended for completion in reversed(ordered)), min))[::-1]

    def after(self, last_seen: datetime) -> datetime | None:
        position = bisect_right(self._began, last_seen)
        return self._earliest_end[position] if position < len(self._began) else None
