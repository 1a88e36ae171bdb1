"""Collects the units whose edges a piece must derive again."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from lineway.store.database import Connection
from lineway.store.history import Unit
from lineway.store.work import lock_pipelines


@dataclass
class Changes:
    since: dict[Unit, datetime] = field(default_factory=dict)  # All that a unit dates before this time is unchanged.
    locked: set[int] = field(default_factory=set)  # The piece may change these pipelines.

    def note(self, unit: Unit, since: datetime) -> None:
        self.since[unit] = min(since, self.since.get(unit, since))

    async def lock(self, connection: Connection, pipelines: Iterable[int]) -> None:
        """Those that another binder holds stay out of `locked`."""
        self.locked |= await lock_pipelines(connection, set(pipelines) - self.locked)
