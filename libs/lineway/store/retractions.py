"""A retraction takes back all that a run, a job namespace or a token had said when it was made."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from lineway.rules.lineage.archive import parse_line
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.naming.ids import storable
from lineway.rules.openlineage.events import Event, InvalidEventError
from lineway.store.database import Connection
from lineway.store.rows import reader


class Retraction(NamedTuple):
    """Exactly one of `run`, `namespace` and `token` is set."""

    id: int  # This is also the id of its correction.
    made_at: datetime
    run: bytes | None
    namespace: str | None
    token: int | None

    def names_sender_of(self, event: Event) -> bool:
        if self.run is not None:
            return run_key_of(event) == self.run
        if self.namespace is not None:
            return event.envelope.job is not None and storable(event.envelope.job.namespace) == self.namespace
        return event.token == self.token


read_retraction = reader(Retraction)


async def load_retractions(connection: Connection) -> list[Retraction]:
    return list(map(read_retraction, await connection.fetch("SELECT * FROM retraction WHERE NOT undone")))


def without_retracted(lines: list[bytes], arrived: datetime, retractions: Sequence[Retraction]) -> list[bytes]:
    """Filters lines of the archive. Arrival decides, and not the events' own times, which the sender chooses."""
    in_force = [each for each in retractions if arrived <= each.made_at]
    return [line for line in lines if not _is_retracted(line, in_force)] if in_force else lines


def _is_retracted(line: bytes, retractions: Sequence[Retraction]) -> bool:
    try:
        event = parse_line(line)
    except InvalidEventError:
        return False  # Whoever reads the line counts it as failed.
    return any(each.names_sender_of(event) for each in retractions)
