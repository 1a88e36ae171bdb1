"""Generated queries, with Postgres itself as the judge of their lineage."""

import os

import asyncpg
import pytest

from lineway.rules.sql.analysis import analyse
from lineway.rules.sql.results import Name, Schema
from tests.support.sql_queries import TABLES, Queries

SEEDS = range(int(os.environ.get("LINEWAY_TEST_SEEDS", "60")))
COLUMNS = [(table, column) for table, columns in TABLES.items() for column in columns]
# The type of a column that USING merges depends on both sides, though its value does not.
PROBED = [(table, column) for table, column in COLUMNS if column != "id"]
DEPENDENCIES = """
SELECT attrelid::regclass::text, attname FROM pg_depend
JOIN pg_rewrite rule ON rule.oid = objid AND classid = 'pg_rewrite'::regclass AND ev_class = 'probe'::regclass
JOIN pg_attribute ON attrelid = refobjid AND attnum = refobjsubid
"""


@pytest.fixture
async def database(database_url):
    """The tables, and for each column one copy of them in which it is numeric and one in which it is missing."""
    connection = await asyncpg.connect(database_url, statement_cache_size=0)
    variants = {"public": {}} | {f"numeric_{t}_{c}": {(t, c): "numeric"} for t, c in PROBED}
    for schema, types in (variants | {f"without_{t}_{c}": {(t, c): None} for t, c in COLUMNS}).items():
        statements = [f"CREATE SCHEMA IF NOT EXISTS {schema}"]
        for table, columns in TABLES.items():
            kept = [f"{column} {kind}" for column in columns if (kind := types.get((table, column), "int"))]
            statements.append(f"CREATE TABLE {schema}.{table} ({', '.join(kept)})")
        await connection.execute(";".join(statements))
    yield connection
    await connection.close()


async def result_types(database, schema, sql):
    await database.execute(f"SET search_path = {schema}")
    return {each.name: each.type.name for each in (await database.prepare(sql)).get_attributes()}


async def value_sources(database, sql):
    """A result column turns numeric exactly when it takes its value from the column that is."""
    found = set()
    for table, column in PROBED:
        types = await result_types(database, f"numeric_{table}_{column}", sql)
        found |= {(table, column, name) for name, kind in types.items() if kind == "numeric"}
    return found


async def is_needed(database, sql, table, column):
    try:
        await result_types(database, f"without_{table}_{column}", sql)
    except asyncpg.SyntaxOrAccessError:
        return True
    return False


def lineage(sql, schemas):
    analysis = analyse(sql, "postgres", lambda name: schemas.get(str(name)), Name(("result",)))
    assert not analysis.problems, sql
    (write,) = analysis.writes
    direct = {(str(each.source), each.source_column, each.target_column) for each in write.edges if each.direct}
    return write, {each for each in direct if each[1] != "id"}, {(str(e.source), e.source_column) for e in write.edges}


async def test_lineage_agrees_with_postgres(database):
    complete = {table: Schema(columns, complete=True) for table, columns in TABLES.items()}
    partial = {"a": complete["a"], "b": Schema(("v",), complete=False)}
    for seed in SEEDS:
        sql = Queries(seed).query()
        names = tuple(await result_types(database, "public", sql))
        await database.execute(f"CREATE VIEW probe AS {sql}")
        depended_on = {tuple(row) for row in await database.fetch(DEPENDENCIES)}
        await database.execute("DROP VIEW probe")
        values = await value_sources(database, sql)
        needed = {column for column in depended_on if await is_needed(database, sql, *column)}

        write, direct, used = lineage(sql, complete)
        assert (write.columns, write.complete, write.untraced) == (names, True, ()), sql
        assert direct == values, sql
        assert needed <= used <= depended_on, sql

        write, direct, used = lineage(sql, partial)
        assert direct <= values, sql
        used |= {(str(each.source), each.column) for untraced in write.untraced for each in untraced.candidates}
        assert all(column in used or (column[0], None) in used for column in needed), sql
