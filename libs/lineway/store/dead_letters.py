"""Stores dead letters: events that could not be processed, each with the reason."""

import re
from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

import structlog
from prometheus_client import Counter

from lineway.base.errors import LinewayError, NotFoundError
from lineway.rules.naming.ids import content_id, storable
from lineway.rules.openlineage.secret_text import scrub_text
from lineway.store.database import Connection

_MAX_REASON_LENGTH = 2000
_log = structlog.get_logger()
_DEAD_LETTERS = Counter("lineway_dead_letters", "Events that became dead letters.", ["stage"])


class DeadLetter(NamedTuple):
    id: int  # This is the hash of the body, so an event that fails again is still one letter.
    failed_at: datetime
    stage: str
    reason: str
    origin: str  # This gives the topic, partition and offset, where there are any.
    body: bytes
    token: int = 0  # This token sent the event, and still counts as its sender after a retry.


def give_up(scrubbed_body: bytes, stage: str, error: BaseException, origin: str = "", token: int = 0) -> DeadLetter:
    """Makes the dead letter for an event, and counts and logs the failure. The caller stores the letter."""
    text = str(error) if isinstance(error, LinewayError) else f"{type(error).__name__}: {error}"
    reason = scrub_text(text.encode(errors="replace")).decode(errors="replace")[:_MAX_REASON_LENGTH]
    _DEAD_LETTERS.labels(stage).inc()
    _log.warning("dead letter", stage=stage, reason=reason, origin=origin)
    return DeadLetter(
        content_id(scrubbed_body), datetime.now(UTC), stage, storable(reason), origin, scrubbed_body, token
    )


def shown_id(id: int) -> str:
    """Gives the id in hexadecimal: JavaScript would round the number, and a shell would take a minus for an option."""
    return id.to_bytes(8, signed=True).hex()


def letter_id(shown: str) -> int:
    if not re.fullmatch("[0-9a-fA-F]{16}", shown):
        raise NotFoundError(f"A dead letter's id is 16 hexadecimal digits, not {shown!r}")
    return int.from_bytes(bytes.fromhex(shown), signed=True)


async def add_dead_letters(connection: Connection, letters: Sequence[DeadLetter]) -> None:
    if letters:
        await connection.execute(
            "INSERT INTO dead_letter SELECT * FROM unnest($1::dead_letter[]) ON CONFLICT DO NOTHING", sorted(letters)
        )
