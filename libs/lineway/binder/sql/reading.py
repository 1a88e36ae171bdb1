"""Reads the SQL of some variants: it finds their tables, and has each script analysed with the tables' schemas."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from asyncpg import Record

from lineway.binder.pieces import Piece
from lineway.binder.sql.answers import Answers
from lineway.binder.sql.queue import queue_sql
from lineway.binder.sql.storing import NewReading, store_readings
from lineway.rules.lineage.evidence import Profile, Report, decode
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.ids import namespace_id
from lineway.rules.reading.locating import Located, leaves_to_look_up, locate, locations_of
from lineway.rules.reading.plans import Plan, made_from, plan_analysis
from lineway.rules.reading.questions import Question
from lineway.rules.reading.scripts import RunScript, script_of
from lineway.rules.reading.stored_findings import decode_outline
from lineway.rules.sql.results import TablesNamed
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries
from lineway.store.rows import arrays, reader
from lineway.store.table_schemas import load_table_schemas
from lineway.store.work import Kind

_SQL = load_queries(__file__)
_PLANS_AT_ONCE = 64  # All that was said of their tables is in memory meanwhile, and tables can be wide.
_read_address = reader(Address)


@dataclass(eq=False)
class _Variant:
    row: Record
    script: RunScript
    named: TablesNamed
    leaves: set[int]
    located: Located

    @property
    def times(self) -> tuple[datetime, datetime]:
        return self.row["first_seen"], self.row["last_seen"]


async def read_variants(piece: Piece) -> None:
    """What the piece has no time for is queued again. The answers that it has got so far are stored all the same."""
    connection, answers = piece.connection, Answers(piece)
    rows = {row["id"]: row for row in await connection.fetch(_SQL["variants"], piece.dated_ids(Kind.SQL).keys())}
    reports = await load_contents(connection, {report for row in rows.values() for report in row["reports"]}, Report)
    scripts = {id: script for id, row in rows.items() if (script := script_of([reports[r] for r in row["reports"]]))}
    listed = {address for each in scripts.values() for pair in (each.inputs | each.outputs).items() for address in pair}
    addresses = {row["id"]: _read_address(row) for row in await connection.fetch(_SQL["addresses"], listed)}

    first = {id: Question(script.texts, script.dialect) for id, script in scripts.items()}
    tables_named = await answers.to(set(first.values()))
    named = {id: decode(tables_named[each], TablesNamed) for id, each in first.items() if each in tables_named}
    leaves = {id: leaves_to_look_up(scripts[id], each, addresses) for id, each in named.items()}
    looked_up = await _look_up(connection, {(scripts[id].job_namespace, leaf) for id in named for leaf in leaves[id]})

    def located(id: int) -> _Variant:
        others = (each for leaf in leaves[id] for each in looked_up[namespace_id(scripts[id].job_namespace), leaf])
        return _Variant(rows[id], scripts[id], named[id], leaves[id], locate(scripts[id], named[id], addresses, others))

    plans = await _plan(piece, await piece.in_thread(lambda: list(map(located, named))))
    findings = await answers.to({plan.question for plan in plans.values()})

    def reading(variant: _Variant, plan: Plan) -> NewReading:
        analysis = decode_outline(findings[plan.question])
        return NewReading(
            variant.row,
            first[variant.row["id"]].key,
            plan,
            locations_of(variant.script, variant.named, variant.located, analysis, addresses),
            plan.results(analysis),
            variant.leaves,
            set(variant.located.tables.values()).difference(addresses.values()),
        )

    readings = await piece.in_thread(lambda: [reading(*each) for each in plans.items() if each[1].question in findings])
    await answers.store()
    await store_readings(piece, readings)
    queue_sql(piece, scripts.keys() - {each.stored["id"] for each in readings})


async def _look_up(connection: Connection, wanted: set[tuple[str, int]]) -> dict[tuple[int, int], list[Address]]:
    """Finds the tables that each job namespace has listed with a leaf."""
    found = defaultdict(list)
    pairs = [(namespace_id(namespace), leaf) for namespace, leaf in wanted]
    for row in await connection.fetch(_SQL["look_up"], *arrays(pairs)) if pairs else ():
        found[row["listed_by"], row["leaf"]].append(_read_address(row))
    return found


async def _plan(piece: Piece, variants: list[_Variant]) -> dict[_Variant, Plan]:
    wanted = {address.id for each in variants for address in each.located.tables.values()}
    assets = {row["address"]: row["asset"] for row in await piece.connection.fetch(_SQL["assets"], wanted)}
    edges = [edge for each in variants for edge in made_from(each.script, each.named, each.located, assets)]
    plans: dict[_Variant, Plan] = {}
    for start in range(0, len(variants), _PLANS_AT_ONCE):
        plans |= await _plan_some(piece, variants[start : start + _PLANS_AT_ONCE], assets, edges)
    return plans


async def _plan_some(
    piece: Piece, variants: list[_Variant], assets: dict[int, int], edges: list[tuple[int, int]]
) -> dict[_Variant, Plan]:
    used = {assets[table.id] for each in variants for table in each.located.tables.values() if table.id in assets}
    schemas = await load_table_schemas(piece.connection, used, piece.in_thread, edges)
    own = {profile for each in variants for profile in each.script.own_schemas.values()}
    profiles = await load_contents(piece.connection, own, Profile)
    return await piece.in_thread(
        lambda: {
            each: plan_analysis(each.script, each.named, each.located, each.times, assets, schemas, profiles)
            for each in variants
        }
    )
