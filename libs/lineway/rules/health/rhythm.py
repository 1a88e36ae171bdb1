"""Learns from the times of an asset's writes when the next one is overdue."""

from bisect import bisect_left
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from statistics import median_low
from typing import NamedTuple

LEAST_WRITES = 5
LOOK_BACK = timedelta(days=22)  # Pauses are learned from the last three days or weeks.
_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)
_RECENT_GAPS = 29
_LEAST_GRACE = timedelta(minutes=1)
_LEAST_REGULAR_SHARE = 0.6
_GAPS_THAT_SHOW_JITTER = 12


class Rhythm(NamedTuple):
    period: timedelta
    late_at: datetime


def learn_rhythm(writes: Sequence[datetime]) -> Rhythm | None:
    """`writes` must ascend. Returns None if they are too few, or come at no regular interval."""
    if len(writes) < LEAST_WRITES:
        return None
    gaps = [later - earlier for earlier, later in pairwise(writes[-_RECENT_GAPS - 1 :])]
    usual = median_low(gaps)
    regular = [gap for gap in gaps if usual * 0.5 < gap < usual * 1.6]
    if len(regular) < len(gaps) * _LEAST_REGULAR_SHARE:
        return None
    period = sum(regular, timedelta()) / len(regular)
    jitter = max(abs(gap - period) for gap in regular)
    # Half a period is as far from the write that is due as from the one after it.
    grace = max(period / 2, jitter + period / 10)
    if len(regular) >= _GAPS_THAT_SHOW_JITTER:
        grace = min(grace, 2 * jitter + period / 10)
    return Rhythm(period, _after_pauses(writes[-1] + period, writes, period) + max(grace, _LEAST_GRACE))


def _after_pauses(due: datetime, writes: Sequence[datetime], period: timedelta) -> datetime:
    """Moves `due` past the nights and weekends in which the asset has not been written before."""
    cycles = [cycle for cycle in (_WEEK, _DAY) if period < cycle / 4]
    for _ in range(4):  # A night may lead into a weekend, and that into another night.
        due = max((_end_of_pause(due, writes, period, cycle) for cycle in cycles), default=due)
    return due


def _end_of_pause(due: datetime, writes: Sequence[datetime], period: timedelta, cycle: timedelta) -> datetime:
    ends, lengths = [], []
    for shift in (cycle, 2 * cycle, 3 * cycle):
        then = due - shift
        if not writes[0] < then < writes[-1]:
            continue
        index = bisect_left(writes, then)
        before, after = writes[index - 1], writes[index]
        if min(then - before, after - then) < period / 2:
            return due
        ends.append(after + shift)
        lengths.append(after - before - period)
    # One pause may have been an outage, unless it looks like a weekend in some time zone.
    on_weekend = (due.astimezone(UTC) + _DAY / 2).weekday() >= 5 or (due.astimezone(UTC) - _DAY / 2).weekday() >= 5
    if len(ends) > 1 or (ends and cycle == _WEEK and on_weekend and lengths[0] > 1.5 * _DAY):
        return min(ends)
    return due
