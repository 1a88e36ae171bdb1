"""Works out the lineage of a script against today's schemas, and stores nothing."""

import asyncio
import atexit
from concurrent.futures import ThreadPoolExecutor

from lineway.base.errors import UnavailableError
from lineway.binder.sql.analyser import Analyser, AnalyserUnavailableError
from lineway.query.sql_replies import SqlEdge, SqlLineage, SqlProblem, SqlRead, SqlTable, SqlWrite, UntracedOutput
from lineway.query.sql_tables import find_tables, likely_dialect
from lineway.rules.lineage.evidence import decode
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.lineage.schemas import schema_at
from lineway.rules.reading.questions import Question
from lineway.rules.reading.stored_findings import decode_findings
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.results import Name, Schema, TablesNamed, Write
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions

_RESULT = Name(location="result")
# Callers take turns at an analyser of their own, so that none of them can hold up the SQL of events.
_analyser, _turns = Analyser(cpu_seconds=5), ThreadPoolExecutor(1, "sql-preview")
atexit.register(_analyser.stop)


async def preview(connection: Connection, sql: str, dialect: Dialect | None, within: str | None) -> SqlLineage:
    """`within` is the FQN of the service, database or schema in which tables are sought."""
    dialect = dialect or await likely_dialect(connection, await asyncio.to_thread(names_in, sql), within)
    named = decode(await ask(Question((0,), dialect), sql), TablesNamed)
    names = {*named.reads, *named.writes, *named.maybe_temporary, *(name for pair in named.renames for name in pair)}
    assets = await find_tables(connection, names, within)
    sole = {name: min(found) for name, found in assets.items() if len(found) == 1}
    described = await load_descriptions(connection, set(sole.values()))
    schemas = {}
    for name, asset in sorted(sole.items()):
        columns, complete = schema_at(described[asset])
        schemas[name] = Schema(tuple(column.name for column in columns), complete)
    analysis = decode_findings(await ask(Question((0,), dialect, tuple(schemas.items()), _RESULT), sql)).analysis
    return SqlLineage(
        dialect,
        [_table(name, assets.get(name, {}), schemas.get(name)) for name in sorted(names)],
        list(map(_write, analysis.writes)),
        [SqlRead(str(each.table), [*each.columns, *each.possible], each.complete) for each in analysis.reads],
        [SqlProblem(each.statement, each.reason, each.excerpt) for each in analysis.problems],
    )


async def ask(question: Question, *texts: str) -> bytes:
    """The question names its texts by their positions."""
    try:
        answers = await asyncio.wrap_future(_turns.submit(_analyser.answer, [question], dict(enumerate(texts)), 0))
    except AnalyserUnavailableError as error:
        raise UnavailableError(str(error)) from error
    return answers[question.key]


def _table(name: Name, assets: dict[int, str], schema: Schema | None) -> SqlTable:
    fqns = sorted(assets.values())
    if not schema or not schema.columns:
        return SqlTable(str(name), fqns, "none")
    return SqlTable(str(name), fqns, "complete" if schema.complete else "partial")


def _write(write: Write) -> SqlWrite:
    edges = [
        SqlEdge(
            str(edge.source),
            edge.source_column,
            edge.target_column,
            "DIRECT" if edge.direct else "INDIRECT",
            edge.subtype,
            edge.masking,
            edge.expression or None,
        )
        for edge in write.edges
    ]
    untraced = [
        UntracedOutput(each.column, each.reason, [f"{maybe.source}.{maybe.column or '*'}" for maybe in each.candidates])
        for each in write.untraced
    ]
    table = None if write.table == _RESULT else str(write.table)
    return SqlWrite(table, write.mode, list(map(str, write.sources)), list(write.columns), edges, untraced)
