"""Stores the states of assets, and writes to the feed how they and their schemas have changed."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime, timedelta

from lineway.base.times import EARLIEST
from lineway.rules.health.problems import Problem
from lineway.rules.lineage.evidence import encode
from lineway.store.asset_histories import assess_assets
from lineway.store.asset_states import load_states, with_downstream
from lineway.store.database import Connection, load_queries
from lineway.store.feed import note_changes

# A problem older than JUST_BEGUN may come from old events, and the events that end it may still be on their way. So it
# must stand for SETTLING before anyone is told.
JUST_BEGUN, SETTLING = timedelta(minutes=2), timedelta(minutes=1)
# Once an asset has recovered, the assets downstream get this long before their problems count as their own.
_TIME_TO_CATCH_UP = timedelta(minutes=5)
_SQL = load_queries(__file__)


async def refresh_states(connection: Connection, assets: Collection[int], now: datetime, known_until: datetime) -> int:
    """Works out again those states that may have changed, and returns their number. It needs a snapshot.

    Events acknowledged after `known_until` may be unprocessed, so nothing is late by a later time than that.
    """
    stored = await load_states(connection, assets, known_until) if assets else {}
    outdated = [asset for asset, each in stored.items() if not each.current]
    rows, recovered = [], []
    states: list[tuple[int, Mapping[str, object]]] = []
    schemas: list[tuple[int, Mapping[str, object]]] = []
    for asset, (history, new) in (await assess_assets(connection, outdated, known_until)).items():
        old, _, tell_at = stored[asset]
        old_problems, causes = old.problems if old else [], [each.cause for each in new.problems]
        tell_at = _when_to_tell(old_problems, new.problems, tell_at, now)
        rows.append(
            (asset, new.jobs, new.valid_until, causes, new.last_write, tell_at, encode(new), new.schema_changed_at)
        )
        if {each.trouble for each in old_problems} - {each.trouble for each in new.problems}:
            recovered.append(asset)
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
    if recovered and await connection.fetchval(_SQL["any_put_off"], now + _TIME_TO_CATCH_UP):
        await connection.execute(_SQL["hasten"], await with_downstream(connection, recovered), now + _TIME_TO_CATCH_UP)
    await note_changes(connection, "schema.changed", schemas)
    await note_changes(connection, "asset.state", states)
    return len(rows)


def _when_to_tell(
    old: Sequence[Problem], new: Sequence[Problem], planned: datetime | None, now: datetime
) -> datetime | None:
    """A problem that shows again is told again, because a watch may have come to cover it. Incidents stop repeats."""
    known = {each.cause: each.last_shown for each in old}
    if not (news := [each for each in new if each.last_shown != known.get(each.cause)]):
        return planned if new else None
    due = now if now - max(each.last_shown for each in news) < JUST_BEGUN else now + SETTLING
    # A job that fails often must not keep putting off the message about it.
    return min(due, planned) if planned and all(each.cause in known for each in news) else due
