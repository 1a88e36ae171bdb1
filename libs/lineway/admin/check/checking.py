"""Checks changed SQL: what it would do to tables, and what that reaches. It stores nothing."""

import asyncio
from collections.abc import Sequence
from datetime import timedelta
from typing import Literal

from pydantic import Field

from lineway.admin.check import blind_spots
from lineway.admin.check.additions import Additions
from lineway.admin.check.reach import add_reach
from lineway.admin.check.tables import Table, Tables
from lineway.admin.sql_preview import ask
from lineway.base.errors import TooLargeError
from lineway.base.models import Model, Text
from lineway.query.blind_spots import CUT_BY_LIMIT, around, first_of_each_kind
from lineway.query.check_replies import ChangedTable, SqlCheck, TableChange
from lineway.query.edges import View
from lineway.query.gaps import Reached
from lineway.query.lookup import Asset
from lineway.query.replies import BlindSpot
from lineway.query.sql_tables import likely_dialect
from lineway.rules.check.results import MAX_CHARACTERS, MAX_OPERATIONS, Change, Operation, Outline, Outlining
from lineway.rules.lineage.evidence import decode
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.naming import fqn
from lineway.rules.reading.questions import Question
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import MAX_TEXT
from lineway.store.database import Connection

_MAX_LISTED = 5000  # Once this many assets and jobs are listed, no further table is followed.
_SAMPLE_FOR_DIALECT = 200_000


class ChangedFile(Model):
    path: Text
    sql: str | None = Field(max_length=MAX_TEXT, description="Null if it was deleted, or is in another language.")
    table: Text | None = Field(None, description="What a lone query makes. By default, the file's name says so.")


async def check(
    connection: Connection, files: Sequence[ChangedFile], dialect: Dialect | None, within: str | None, delay: timedelta
) -> SqlCheck:
    """`within` is as for `preview`, and `delay` as for `impact`."""
    if sum(len(each.sql or "") for each in files) > MAX_CHARACTERS:
        raise TooLargeError(f"The files have over {MAX_CHARACTERS:,} characters in all; check fewer at a time")
    if dialect is None:
        sample = "\n".join(f"{each.table or ''} {each.sql or ''}" for each in files)[:_SAMPLE_FOR_DIALECT]
        dialect = await likely_dialect(connection, await asyncio.to_thread(names_in, sample), within)
    tables = Tables(connection, dialect, within)
    operations, spots = await _outline(files, dialect)
    await tables.apply(operations)
    spots += tables.spots

    view, replies, listed = View(columns=True), [], 0
    additions = Additions(connection, view, tables)
    await additions.follow()
    spots += additions.spots
    for table in (each for each in tables.changed.values() if each.changes):
        changes = [TableChange(each.kind, each.column, each.to) for each in table.changes]
        replies.append(
            reply := ChangedTable(str(table.draft.name), table.fqn, [*table.draft.files], changes, [], [], [], [])
        )
        if table.asset is None:
            continue
        if listed > _MAX_LISTED:
            spots.append(blind_spots.CUT_SHORT)
            continue
        found = []
        if any(each.kind != "added" for each in table.changes):
            found += await add_reach(connection, view, table, tables.changed, reply, delay)
        found += await additions.add_reach(table, reply, delay, _MAX_LISTED - listed)
        spots += (blind_spots.CUT_SHORT if each == CUT_BY_LIMIT else each for each in found)
        listed += len(reply.assets) + len(reply.jobs)
    if taken_for_granted := _taken_for_granted(list(tables.changed.values())):
        spots += [each async for each in around(connection, view, Reached(taken_for_granted), delay)]

    truncated = blind_spots.CUT_SHORT in spots
    verdict: Literal["clear", "affected", "incomplete"] = "affected" if listed else "incomplete" if spots else "clear"
    return SqlCheck(verdict, dialect, replies, truncated, not spots, first_of_each_kind(spots))


async def _outline(
    files: Sequence[ChangedFile], dialect: Dialect
) -> tuple[list[tuple[str, Operation]], list[BlindSpot]]:
    operations: list[tuple[str, Operation]] = []
    spots = []
    for file in files:
        if file.sql is None:
            spots.append(blind_spots.without_sql(file.path))
            continue
        outline = decode(await ask(Question((0,), dialect, check=Outlining(file.path, file.table)), file.sql), Outline)
        operations += ((file.path, each) for each in outline.operations)
        spots += (blind_spots.unread(file.path, each) for each in outline.problems[:50])
        if len(operations) > MAX_OPERATIONS:
            raise TooLargeError(f"The files make over {MAX_OPERATIONS:,} changes; check fewer at a time")
    return operations, spots


def _taken_for_granted(tables: Sequence[Table]) -> dict[int, Asset]:
    """Gives stand-ins for the tables that would be replaced if they existed, which unread events may show."""
    new = (each.draft for each in tables if each.asset is None and each.changes == [Change("added")])
    names = [draft.name.parts for draft in new if draft.replaces and draft.name.parts]
    return {at: Asset(at, fqn.join(("(new)", *parts)), "table", "") for at, parts in enumerate(names, 1)}
