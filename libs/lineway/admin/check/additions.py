"""Finds the jobs that new columns may break, by tracing the SQL of those that use the widened tables."""

from collections.abc import Hashable, Mapping, Sequence
from datetime import timedelta
from typing import NamedTuple

from msgspec.structs import replace

from lineway.admin.check import blind_spots
from lineway.admin.check.tables import Table, Tables
from lineway.admin.sql_preview import ask
from lineway.query.affected_jobs import affected_jobs, load_owners
from lineway.query.check_replies import ChangedTable
from lineway.query.edges import View
from lineway.query.hidden import is_hidden
from lineway.query.impact import impact
from lineway.query.lookup import load_assets
from lineway.query.paging import Page
from lineway.query.profiles import asset_profiles
from lineway.query.proposals import Proposal
from lineway.query.replies import AffectedAsset, BlindSpot
from lineway.query.scripts_using import JobScript, LoadedScript, load_script, scripts_using
from lineway.query.walk import Effect
from lineway.rules.check.results import Conflict, Widened, Widening, WiderTable
from lineway.rules.lineage.evidence import decode
from lineway.rules.reading.locating import TARGET
from lineway.rules.reading.questions import Question
from lineway.rules.sql.results import Schema
from lineway.store.database import Connection

_MAX_SCRIPTS = 1000
_ANY_DEPTH = 10_000
_REASONS: dict[Conflict, str] = {
    "position": "matches columns one to one, and they would no longer line up",
    "name": "already has a column of that name from elsewhere",
    "values": "uses whole rows, so its results may change",
}


class _Wider(NamedTuple):
    schema: Schema
    added: Sequence[str]
    origins: frozenset[int]  # The change adds the columns to these assets, and stars may bring them here.


class Broken(NamedTuple):
    job: JobScript
    conflict: Conflict
    via: int
    origins: frozenset[int]


class Additions:
    def __init__(self, connection: Connection, view: View, tables: Tables) -> None:
        self._connection, self._view, self._tables = connection, view, tables
        self._wider = {
            table.asset: _Wider(table.schema, added, frozenset({table.asset}))
            for table in tables.changed.values()
            if table.asset is not None and table.schema and (added := table.added)
        }
        self._broken: dict[int, Broken] = {}
        self.spots: list[BlindSpot] = []

    async def follow(self) -> None:
        """A job is traced again whenever another of its tables gains columns, since those may make up for the first."""
        fresh, room = set(self._wider), _MAX_SCRIPTS
        while fresh:
            jobs = await scripts_using(self._connection, self._view, fresh, room + 1)
            fresh = {asset for job in jobs[:room] for asset in await self._trace(job)}
            if (room := room - len(jobs)) < 0:
                self.spots.append(blind_spots.TOO_MANY_SCRIPTS)
                return

    async def _trace(self, job: JobScript) -> list[int]:
        """Returns the assets to which the job brings columns that they were not known to gain."""
        assets = await load_assets(self._connection, job.assets)
        if any(is_hidden(each.fqn) for each in assets.values()):  # The answer would show what its SQL holds.
            self.spots.append(blind_spots.HIDDEN_SCRIPT)
            return []
        redefined = _redefined_by(job, self._tables.changed)
        if redefined:
            script = self._tables.new_script(redefined)
        elif (script := await load_script(self._connection, job)) is None:
            self.spots.append(blind_spots.unread_consumer(job.job, job.pipeline, "It waits to be read."))
        if script is None or not (used := sorted(self._wider.keys() & script.tables.values())):
            return []
        task = Widening(await self._schemas(script), TARGET if TARGET in script.tables else None, bool(redefined))
        question = Question(tuple(range(len(script.texts))), script.dialect, check=task)
        found = decode(await ask(question, *script.texts), Widened)
        self.spots += (blind_spots.unread_consumer(job.job, job.pipeline, each.reason) for each in found.problems[:1])
        origins = frozenset().union(*(self._wider[each].origins for each in used))
        self._broken.pop(job.variant, None)
        if found.conflict:
            via = next((each for each in used if each not in job.outputs), used[0])
            self._broken[job.variant] = Broken(job, found.conflict, via, origins)
        if found.conflict or redefined:
            return []
        grown = []
        for name, schema, added in found.gains:
            known = self._wider.get(asset := script.tables.get(name, 0))
            if asset and not (known and set(added) <= set(known.added)):
                self._wider[asset] = _Wider(schema, added, origins)
                grown.append(asset)
        return grown

    async def _schemas(self, script: LoadedScript) -> tuple[WiderTable, ...]:
        found = []
        for name, asset in script.tables.items():
            if wider := self._wider.get(asset):
                found.append(WiderTable(name, wider.schema, tuple(wider.added)))
            else:
                found.append(WiderTable(name, await self._tables.schema(asset)))
        return tuple(found)

    async def add_reach(self, table: Table, reply: ChangedTable, delay: timedelta, room: int) -> list[BlindSpot]:
        """Adds the jobs that this table's new columns may break, and all that is made from their outputs."""
        connection, spots = self._connection, []
        broken = [each for each in self._broken.values() if table.asset in each.origins]
        if not broken:
            return []
        assets = await load_assets(connection, {asset for each in broken for asset in (*each.job.assets, each.via)})
        names = {each.id: each.fqn for each in assets.values()}
        reply.conflicts = sorted({f"The job {each.job.job} {_REASONS[each.conflict]}." for each in broken})
        doubted = [(each.job.variant, each.via) for each in broken]
        jobs = await affected_jobs(connection, self._view, [], [], {}, names, doubted)
        outputs = {output: each for each in broken for output in each.job.outputs}
        owners = await load_owners(connection, asset_profiles, list(outputs))
        reached, maybe = {each.fqn: each for each in reply.assets}, Proposal({None: Effect.POSSIBLE}, lambda *_: False)
        for output, each in outputs.items():
            if (asset := assets[output]).fqn in reached:
                continue
            if len(reached) + len(jobs) > room:
                spots.append(blind_spots.CUT_SHORT)
                break
            depth = int(output != table.asset)
            if depth:
                via, pipeline = names[each.via], each.job.pipeline
                reached[asset.fqn] = AffectedAsset(
                    asset.fqn,
                    asset.kind,
                    depth,
                    "may be affected",
                    via,
                    pipeline,
                    [],
                    "may be affected",
                    owners[output],
                )
            found = await impact(
                connection, self._view, asset, None, _ANY_DEPTH, Page.of_edges(None, None), delay, maybe
            )
            for later in found.assets:
                reached.setdefault(later.fqn, replace(later, depth=later.depth + depth))
            jobs += found.jobs
            spots += found.blind_spots
        reply.assets = list(reached.values())
        listed = {(job.namespace, job.name): job for job in reply.jobs}
        for job in jobs:
            listed.setdefault((job.namespace, job.name), job)
        reply.jobs = list(listed.values())
        return spots


def _redefined_by(job: JobScript, changed: Mapping[Hashable, Table]) -> Table | None:
    """Gives the table that the job makes, if the change drops it or gives it a new query."""
    table = changed.get(job.outputs[0]) if len(job.outputs) == 1 else None
    if table is None or not (table.draft.gone or (table.draft.definition and table.draft.definition.query)):
        return None
    return table if any(row["variant"] == job.variant and row["defines"] for row in table.writers) else None
