"""Puts back what a retraction has set aside. It merges with newer evidence as any facts do, and needs no archive."""

from lineway.admin.retraction.progress import Progress
from lineway.rules.lineage.facts import NOTHING, FactSet, Observation, RunFact
from lineway.store.database import Connection, load_queries
from lineway.store.evidence import write_facts
from lineway.store.rows import reader
from lineway.store.work import Work

_ROWS_AT_A_TIME = 500
_MORE = b"more"  # Restored rows are deleted, so the cursor needs no position.
_SQL = load_queries(__file__)
_read_observation = reader(Observation)


async def restore(connection: Connection, progress: Progress) -> bytes | None:
    """What a later retraction covers too is handed over to it."""
    facts, work = FactSet(), Work(accepted_at=progress.queued_at)
    arguments = progress.retraction.id, progress.retraction.made_at, _ROWS_AT_A_TIME
    async with connection.transaction():
        observations = await connection.fetch(_SQL["take_observations"], *arguments)
        runs = [] if observations else await connection.fetch(_SQL["take_runs"], *arguments)
        restored = [_read_observation(row) for row in observations if row["heir"] is None]
        facts.add_observations(restored)
        work.addresses = {address for each in restored for address in (each.subject, each.location)} - {NOTHING}
        restored_runs = [row for row in runs if row["heir"] is None]
        for row in restored_runs:
            facts.add_run(RunFact(**{name: row[name] for name in RunFact.__struct_fields__}))
        await write_facts(connection, facts.facts(), work)
        arrivals = ([row[name] for row in restored_runs] for name in ("key", "first_arrived", "last_arrived"))
        await connection.execute(_SQL["restore_arrival"], *arrivals)
    return _MORE if observations or runs else None
