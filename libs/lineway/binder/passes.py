"""One pass of the binder: from queued work to a graph that shows it, in one transaction."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import UTC, datetime

from prometheus_client import Histogram

from lineway.binder.assets import Rebound, affected_addresses, bind
from lineway.binder.changes import Changes
from lineway.binder.edges import store_edges
from lineway.binder.uses import Reported, add_uses, drop_uses
from lineway.binder.variants import refresh_variants, stored_variants
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.flows import column_maps_of
from lineway.rules.naming.identities import Namer
from lineway.rules.naming.settings import NamingRules
from lineway.store import work as queue
from lineway.store.archive import chunks_of_run, events_in_chunk
from lineway.store.contents import load_contents
from lineway.store.database import DATABASE_ERRORS, Connection, is_data_fault, load_queries
from lineway.store.dead_letters import add_dead_letters, give_up
from lineway.store.settings import load_rules
from lineway.store.work import Work

_SQL = load_queries(__file__)
_BULK_ADDRESSES = 5000
_FRESHNESS = Histogram(
    "lineway_queryable_seconds",
    "From an event's acknowledgement until reads show it; the oldest event of each pass.",
    buckets=(0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800),
)


class Binder:
    """Any number may exist; one at a time gets to work."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._rules, self._version = NamingRules(), 0

    async def run_pass(self) -> bool:
        """False if there was nothing to do, or another binder is at it."""
        try:
            return await self._pass(self._apply)
        except Exception as error:
            if _is_outage(error):
                raise
        return await self._pass(self._apply_apart)

    async def drain(self) -> None:
        while await self.run_pass():
            pass

    async def _pass(self, apply: Callable[[Work], Awaitable[None]]) -> bool:
        async with self._connection.transaction():
            if (turn := await queue.take(self._connection)) is None:
                return False
            await self._follow_settings(turn.settings_version, turn.applied_version)
            await apply(turn.work)
        if turn.work.accepted_at and turn.work.variants:
            _FRESHNESS.observe((datetime.now(UTC) - turn.work.accepted_at).total_seconds())
        return True

    async def _follow_settings(self, version: int, applied_version: int) -> None:
        if version == applied_version == self._version:
            return
        connection = self._connection
        applied = NamingRules.model_validate_json(await connection.fetchval("SELECT rules FROM binder_state"))
        self._rules, self._version = applied, version
        if version != applied_version:
            self._rules = await load_rules(connection)
            affected = await affected_addresses(connection, applied, self._rules)
            for start in range(0, len(affected), _BULK_ADDRESSES):
                await queue.enqueue(connection, Work(set(affected[start : start + _BULK_ADDRESSES])), bulk=True)
            await connection.execute(_SQL["rules_applied"], version, self._rules.model_dump_json())

    async def _apply_apart(self, work: Work) -> None:
        """Names first, then variants by halves, down to those at fault."""
        await self._apply(replace(work, variants=set()))
        pending = [sorted(work.variants)] if work.variants else []
        while pending:
            variants = pending.pop()
            try:
                async with self._connection.transaction():
                    await self._apply(Work(variants=set(variants), since=work.since))
            except Exception as error:
                if _is_outage(error):
                    raise
                if len(variants) > 1:
                    pending += [variants[::2], variants[1::2]]
                else:
                    await self._give_up(variants[0], error)

    async def _give_up(self, variant: int, error: Exception) -> None:
        """Its runs stay stored. Retrying the dead letter, an event of one of them, queues the variant again."""
        key = await self._connection.fetchval("SELECT key FROM run WHERE variant = $1 LIMIT 1", variant)
        chunks = await chunks_of_run(self._connection, key, 0, 100) if key else []
        events = await events_in_chunk(self._connection, key, chunks[-1]) if chunks else []
        body = events[-1] if events else f'{{"variant": {variant}}}'.encode()
        await add_dead_letters(self._connection, [give_up(body, "binder", error)])

    async def _apply(self, work: Work) -> None:
        connection, changes = self._connection, Changes()
        refreshed = await refresh_variants(connection, work, changes)
        new = await Reported.load(connection, refreshed.new, refreshed.reports)
        bound = await bind(connection, self._rules, await self._to_bind(work, new))

        stale = await self._stale(bound, work.corrected, refreshed.gone | {variant.id for variant in new.variants})
        await drop_uses(connection, refreshed.gone | {variant.id for variant in stale.variants}, changes)
        await add_uses(connection, stale, bound.placed, changes)
        await add_uses(connection, new, bound.placed, changes)
        await store_edges(connection, changes)

    async def _stale(self, bound: Rebound, corrected: set[int], handled: set[int]) -> Reported:
        """The variants whose flows may differ, although their runs have not changed."""
        connection, stale, respelled = self._connection, set[int](), set[int]()
        if bound.assets or bound.moved or corrected:
            stale = set(await connection.fetchval(_SQL["stale_variants"], bound.assets, bound.moved, corrected))
        if bound.respelled:
            respelled = set(await connection.fetchval(_SQL["stale_variants"], bound.respelled, (), ()))
        variants = await stored_variants(connection, (stale | respelled) - handled)
        reports = await load_contents(connection, {report for each in variants for report in each.reports}, Report)
        variants = [
            each for each in variants if each.id in stale or column_maps_of(reports[report] for report in each.reports)
        ]
        return await Reported.load(connection, variants, reports)

    async def _to_bind(self, work: Work, new: Reported) -> set[int]:
        leaves = Namer(self._rules).leaves_affected_by(work.leaves) if work.leaves else set()
        # A variant can be ahead of the queue row that brings its addresses.
        cited, locations = new.addresses - work.addresses, work.locations - work.addresses
        if not (cited or locations or leaves):
            return work.addresses
        return work.addresses | set(await self._connection.fetchval(_SQL["to_bind"], cited, locations, leaves))


def _is_outage(error: Exception) -> bool:
    return isinstance(error, DATABASE_ERRORS) and not is_data_fault(error)
