"""Keeps the state of the upgrade of stored evidence, which `lineway.admin.upgrade` carries out."""

from datetime import datetime
from typing import Literal, NamedTuple

from lineway.rules.lineage.facts import EVIDENCE_VERSION
from lineway.store.database import Connection, load_queries

Stage = Literal["events", "addresses", "observations", "declarations", "corrections", "names"]
_SQL = load_queries(__file__)


class UpgradeState(NamedTuple):
    started_at: datetime
    stage: Stage
    start: int
    position: int
    stop: int
    failed: int

    @property
    def percent(self) -> int:
        return min(100, 100 * (self.position - self.start) // max(self.stop - self.start, 1))


async def upgrade_is_due(connection: Connection) -> bool:
    """Returns whether the stored evidence is older than the code, and `begin_upgrade` has yet to be called."""
    return bool(await connection.fetchval(_SQL["is_due"], EVIDENCE_VERSION))


async def begin_upgrade(connection: Connection) -> None:
    """If the stored evidence is older than the code, this notes all names before a new rule can change one."""
    async with connection.transaction():
        if await connection.fetchval(_SQL["begin"], EVIDENCE_VERSION):
            await connection.execute(_SQL["note_names"], EVIDENCE_VERSION)


async def load_upgrade(connection: Connection) -> UpgradeState | None:
    """Returns None unless an upgrade to this code's version is under way."""
    row = await connection.fetchrow(_SQL["state"], EVIDENCE_VERSION)
    return UpgradeState(**row) if row else None


async def save_progress(connection: Connection, position: int, failed: int) -> None:
    await connection.execute(_SQL["progress"], EVIDENCE_VERSION, position, failed)


async def enter_stage(connection: Connection, stage: Stage | None, stop: int) -> None:
    """With no stage, the upgrade ends."""
    await connection.execute(_SQL["enter_stage"], EVIDENCE_VERSION, stage, stop)
