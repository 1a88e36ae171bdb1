"""Stores the readings that have changed, and queues what follows from them."""

from typing import NamedTuple

from asyncpg import Record

from lineway.binder.pieces import Piece
from lineway.binder.sql.queue import queue_sql
from lineway.rules.lineage.evidence import Profile, encode
from lineway.rules.lineage.facts import Content, Facts
from lineway.rules.lineage.profiles import profile_content
from lineway.rules.lineage.readings import Locations
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.ids import name_id
from lineway.rules.reading.plans import Plan
from lineway.rules.reading.questions import READER_VERSION
from lineway.store.database import load_queries
from lineway.store.evidence import write_facts
from lineway.store.rows import arrays, insert
from lineway.store.work import Kind, Work

_SQL = load_queries(__file__)


class NewReading(NamedTuple):
    stored: Record  # This is the variant, with the reading that it has had so far.
    tables_named: int
    plan: Plan
    locations: Locations
    results: dict[int, Profile]
    leaves: set[int]
    unlisted: set[Address]  # Only the SQL names these, so they may not be stored yet.


class _TableRow(NamedTuple):
    variant: int
    address: int
    state: int | None
    reads: bool
    makes: bool
    result: int | None
    absent: bool


async def store_readings(piece: Piece, readings: list[NewReading]) -> None:
    rows, changed = [], {}
    for each in readings:
        stored = each.stored
        contents = {address: content for address, made in each.results.items() if (content := profile_content(made))}
        own = _table_rows(each, contents)
        row = (
            each.tables_named,
            each.plan.question.key,
            encode(each.locations),
            stored["first_seen"],
            stored["last_seen"],
        )
        if (fingerprint := name_id(READER_VERSION, row, own)) != stored["fingerprint"]:
            rows.append((stored["id"], *row, each.plan.settled, fingerprint))
            changed[stored["id"]] = each, own, contents
    if not rows:
        return

    connection = piece.connection
    kept = [changed[id] for id in await connection.fetchval(_SQL["update"], READER_VERSION, *arrays(rows))]
    unmade = await connection.fetchval(_SQL["clear"], [each.stored["id"] for each, _, _ in kept])
    await insert(connection, "sql_table", tables := [row for _, own, _ in kept for row in own])
    if leaves := [(leaf, each.stored["id"]) for each, _, _ in kept for leaf in each.leaves]:
        await connection.execute(_SQL["add_leaves"], *arrays(leaves))
    facts = Facts(
        list({address for each, _, _ in kept for address in each.unlisted}),
        list({content for _, _, contents in kept for content in contents.values()}),
    )
    if facts.addresses or facts.contents:
        await write_facts(connection, facts, Work(accepted_at=piece.accepted_at))
    piece.later(Kind.SCHEMA, {*unmade, *(row.address for row in tables)}, bulk=False)
    _queue_flows(piece, [each for each, _, _ in kept])


def _table_rows(reading: NewReading, results: dict[int, Content]) -> list[_TableRow]:
    plan, absent = reading.plan, set(reading.locations.absent)
    made = set(plan.makes.values())
    return [
        _TableRow(
            reading.stored["id"],
            address,
            plan.states.get(address),
            address in plan.reads,
            address in made,
            results[address].id if address in results else None,
            address in absent,
        )
        for address in sorted(plan.states.keys() | plan.reads | made | absent)
    ]


def _queue_flows(piece: Piece, readings: list[NewReading]) -> None:
    """Queues the variants whose findings have changed, so that their flows are worked out again.

    While a variant was being read, it may have run again, or a table that it looked up by name may have appeared.
    Deriving notices the first. So a variant is read once more if it is not derived, or if it looked up any table.
    """
    stale, again = [], []
    for each in readings:
        stored = each.stored
        same = (stored["findings"], stored["locations"]) == (each.plan.question.key, encode(each.locations))
        if not (is_unchanged := same and stored["version"] == READER_VERSION):
            stale.append(stored["id"])
        if is_unchanged or each.leaves:
            again.append(stored["id"])
    piece.later(Kind.FLOW, stale)
    queue_sql(piece, again)
