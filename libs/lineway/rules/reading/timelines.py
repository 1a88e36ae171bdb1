"""Works out the schema that a table's SQL is analysed with, for a run at any time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from lineway.base.times import EARLIEST, LATEST
from lineway.rules.lineage.descriptions import Description, in_order
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schemas import is_complete, nearest_schema
from lineway.rules.naming.ids import name_id
from lineway.rules.sql.results import Schema

_MAX_CHANGES = 64  # A run before a table's last so many changes takes the oldest of those schemas.
_MOMENT = timedelta(microseconds=1)


class Timeline:
    def __init__(self, descriptions: Iterable[Description]) -> None:
        said = [each for each in descriptions if each.profile.columns is not None or each.profile.mapped_columns]
        self._has_whole = any(map(is_complete, in_order(said)))
        self._said = [each for each in said if each.role != Role.READER] if self._has_whole else said
        times = [EARLIEST]
        if self._said[1:] and len({(is_complete(each), _names(each)) for each in self._said}) > 1:
            moments = {
                time
                for each in self._said
                for time in (each.first_seen, min(each.last_seen, LATEST - _MOMENT) + _MOMENT)
            }
            times += sorted(moments)[-_MAX_CHANGES:]
        self.changes: list[tuple[datetime, Schema | None]] = []
        for time in times:
            schema = self._nearest(times[1] - _MOMENT if time == EARLIEST and len(times) > 1 else time)
            if not self.changes or schema != self.changes[-1][1]:
                self.changes.append((time, schema))

    def at(self, time: datetime) -> Schema | None:
        return self.changes[bisect_right(self.changes, time, key=lambda change: change[0]) - 1][1]

    @cached_property
    def unsettling(self) -> list[Description]:
        """Lists the descriptions that could change the schema if they were given again."""
        last = self.changes[-1][1]
        if last and last.complete:
            known = {name.lower() for name in last.columns}
            return [each for each in self._said if not _confirms(each, last, known)]
        listings: dict[tuple[int, int], set[tuple[str, ...]]] = defaultdict(set)
        for each in self._said:
            listings[each.job, each.role].add(_names(each))
        return [each for each in self._said if self._has_whole or len(listings[each.job, each.role]) > 1]

    @cached_property
    def settled_at(self) -> datetime:
        """After this time, only a new or unsettling description changes anything."""
        return max([self.changes[-1][0], *(each.last_seen for each in self.unsettling)])

    def _nearest(self, time: datetime) -> Schema | None:
        columns, complete = nearest_schema(self._said, time)
        names = [column.name for column in columns]
        return Schema(tuple(names if complete else sorted(names)), complete) if names else None


class Result(NamedTuple):
    """Gives the result columns of a variant's SQL as a description of the table that it makes."""

    variant: int
    first_seen: datetime  # This is when the variant first ran.
    description: Description


def result_of(variant: int, job: int, times: tuple[datetime, datetime], profile_id: int, profile: Profile) -> Result:
    """It is dated a moment before the runs, so that a schema which they state themselves outranks it."""
    role = Role.WRITER if profile.columns is None else Role.CATALOG
    first_seen, last_seen = (max(time, EARLIEST + _MOMENT) - _MOMENT for time in times)
    return Result(variant, times[0], Description(role, job, first_seen, last_seen, profile, profile_id))


def merged_results(results: Iterable[Result]) -> list[Description]:
    merged: dict[tuple[int, int], Description] = {}
    for _, _, each in results:
        other = merged.get(key := (each.job, each.tiebreak), each)
        first_seen, last_seen = min(each.first_seen, other.first_seen), max(each.last_seen, other.last_seen)
        merged[key] = each._replace(first_seen=first_seen, last_seen=last_seen)
    return list(merged.values())


class TableSchemas:
    """Holds all that is known of one asset's columns.

    Each way of using it has a state: a number that changes whenever that use could give another schema.
    """

    def __init__(self, said: Sequence[Description], results: Sequence[Result], cycle: frozenset[int]) -> None:
        """`cycle` lists the assets that this one is made from and also helps to make, by SQL."""
        self._said, self._results, self.cycle = said, results, cycle
        self.timeline = self._with(results)

    @cached_property
    def without_results(self) -> Timeline:
        return self._with(()) if self._results else self.timeline

    def before(self, first_seen: datetime) -> Timeline:
        """Within a cycle, a variant takes results only from those that first ran strictly before it did."""
        return self._with([each for each in self._results if each.first_seen < first_seen])

    def unsettled_makers(self) -> list[int]:
        """Lists the variants whose next run could change the schema."""
        timeline = self.timeline
        return [each.variant for each in self._results if each.description.last_seen <= timeline.settled_at]

    @cached_property
    def state(self) -> int:
        return name_id(self.timeline.changes, sorted(self.cycle))

    @cached_property
    def state_without_results(self) -> int:
        return name_id(self.without_results.changes)

    @cached_property
    def state_in_cycle(self) -> int:
        differ = len({each.description.tiebreak for each in self._results}) > 1
        results = [
            (each.first_seen, each.description.tiebreak, differ and each.description.last_seen)
            for each in self._results
        ]
        return name_id(self.state, self.state_without_results, sorted(results))

    def _with(self, results: Iterable[Result]) -> Timeline:
        return Timeline([*self._said, *merged_results(results)])


def _names(description: Description) -> tuple[str, ...]:
    profile = description.profile
    return *[column.name for column in profile.columns or ()], *(profile.mapped_columns or ())


def _confirms(description: Description, schema: Schema, known: set[str]) -> bool:
    if is_complete(description):
        return _names(description) == schema.columns
    return known.issuperset(map(str.lower, _names(description)))
