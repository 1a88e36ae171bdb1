"""Times as people and producers write them."""

from datetime import UTC, datetime
from typing import Annotated

from pydantic import BeforeValidator

# These lie beyond every event's time. `datetime.min` and `max` would come back from Postgres without a time zone.
EARLIEST, LATEST = datetime(2, 1, 1, tzinfo=UTC), datetime(9999, 1, 1, tzinfo=UTC)


def parse_time(text: object) -> datetime:
    """Read ISO 8601, in UTC unless it names a zone. pydantic would take `20260301` for seconds since 1970."""
    try:
        time = datetime.fromisoformat(str(text).strip().upper())
        return time.astimezone(UTC) if time.tzinfo else time.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("Expected an ISO 8601 time, such as 2026-01-31T12:00:00Z") from None


Time = Annotated[datetime, BeforeValidator(parse_time)]
