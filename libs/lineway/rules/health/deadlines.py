"""Works out when an asset misses the deadline that someone has declared for it."""

from datetime import UTC, datetime, time, timedelta
from itertools import count
from zoneinfo import ZoneInfo

from lineway.rules.lineage.evidence import Value

_EVENING_BEFORE = timedelta(hours=12)


class Deadline(Value, frozen=True):
    by: time
    time_zone: str
    weekdays_only: bool
    declared_at: datetime


def first_missed(deadline: Deadline, last_write: datetime | None) -> datetime:
    """Returns the first deadline that the write does not meet. Those before the declaration do not count.

    A write meets a deadline if it is made on that day, or in the twelve hours before it.
    """
    zone = ZoneInfo(deadline.time_zone)
    start = max(last_write or deadline.declared_at, deadline.declared_at).astimezone(zone).date()
    days = (start + timedelta(days=number) for number in count())
    while True:
        day = next(days)
        due = datetime.combine(day, deadline.by, zone).astimezone(UTC)
        opens = min(datetime.combine(day, time(), zone), due - _EVENING_BEFORE)
        counts = due > deadline.declared_at and not (deadline.weekdays_only and day.weekday() >= 5)
        if counts and (last_write is None or last_write < opens):
            return due
