"""Stores the states of assets, and writes to the feed how they and their schemas have changed."""

from collections.abc import Collection, Mapping
from datetime import datetime, timedelta

from lineway.base.times import EARLIEST
from lineway.rules.lineage.evidence import encode
from lineway.store.asset_histories import assess_assets
from lineway.store.asset_states import load_states
from lineway.store.database import Connection, load_queries
from lineway.store.feed import note_changes

# A problem that began longer ago may come from old events, and the events that end it may still be on their way. So it
# must stand for a while before anyone is told.
JUST_BEGUN, SETTLING = timedelta(minutes=2), timedelta(minutes=1)
_SQL = load_queries(__file__)


async def refresh_states(connection: Connection, assets: Collection[int], now: datetime, known_until: datetime) -> int:
    """Works out again those states that may have changed, and returns their number. It needs a snapshot.

    Events acknowledged after `known_until` may be unprocessed, so nothing is late by a later time than that.
    """
    stored = await load_states(connection, assets, known_until) if assets else {}
    outdated = [asset for asset, each in stored.items() if not each.current]
    rows = []
    states: list[tuple[int, Mapping[str, object]]] = []
    schemas: list[tuple[int, Mapping[str, object]]] = []
    for asset, (history, new) in (await assess_assets(connection, outdated, known_until)).items():
        old, _, tell_at = stored[asset]
        known = {each.cause for each in old.problems} if old else set()
        if begun := [each.since for each in new.problems if each.cause not in known]:
            tell_at = now if now - max(begun) < JUST_BEGUN else now + SETTLING
        causes = [each.cause for each in new.problems]
        rows.append(
            (asset, new.jobs, new.valid_until, causes, new.last_write, tell_at if causes else None, encode(new))
        )
        if new.state != (before := old.state if old else "ok"):
            reason = new.problems[0].detail if new.problems else None
            states.append((asset, {"state": new.state, "before": before, "reason": reason}))
        schemas += [
            (asset, {"added": each.added, "removed": each.removed, "retyped": [name for name, _, _ in each.retyped]})
            for each in history.schemas
            if each.is_change and each.first_seen > ((old and old.schema_changed_at) or EARLIEST)
            if each.added or each.removed or each.retyped
        ]
    if rows:
        await connection.executemany(_SQL["save"], rows)
    await note_changes(connection, "schema.changed", schemas)
    await note_changes(connection, "asset.state", states)
    return len(rows)
