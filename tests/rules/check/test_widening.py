"""The table `a` gains the column `x`. Postgres shows which scripts then fail, or give other results."""

import asyncpg
import pytest

from lineway.rules.check.results import Widening, WiderTable
from lineway.rules.check.widening import widen
from lineway.rules.sql.results import Name, Schema

TABLES = {"a": ["id", "n"], "b": ["id", "n"], "c": ["id", "x"], "roomy": ["id", "n", "spare"]}
SCRIPTS = [
    "insert into b select * from a",
    "insert into b (id, n) select * from a",
    "insert into b select id, n from a",
    "insert into b select id, n from (select * from a) s",
    "insert into b with s as (select * from a) select s.* from s",
    "insert into roomy select * from a",
    "insert into roomy select *, 5 from a",
    "insert into a select * from b",
    "insert into a values (1, 2)",
    "create temp table t as select * from a; insert into b select * from t",
    "create temp table t (like a); insert into t select * from a; insert into b select id, n from t",
    "create table made as select * from a",
    "create table made as select a.*, c.x from a join c using (id)",
    "create table made as select * from a union all select * from b",
    "create table made as select id, n from b union all select * from a",
    "create table made as select * from a union all select 1, 2",
    "create table made as select * from a where n = 1 union all select * from a",
    "create table made as select * from b except select * from a",
    "create table made as select x from a join c using (id)",
    "create table made as select c.x from a join c using (id)",
    "create table made as select id from c where exists (select * from a where x = 1)",
    "create table made as select id from c where exists (select * from a where a.id = c.id)",
    "create table made as select id from b where (id, n) in (select * from a)",
    "create table made as select id from a natural join c",
    "create table made as select count(*) as n from a",
    "create table made as select count(*) as n from (select distinct * from a) s",
    "create table made as select to_json(a)::text as doc from a",
    "create table made as select p, q from a s (p, q)",
    "create table made as select r from (select *, 7 from a) s (p, q, r)",
]


def widened(sql, dialect="postgres", gaining="a", complete=True, is_new=False):
    tables = tuple(
        WiderTable(Name((name,)), Schema((*columns, *added), complete), added)
        for name, columns in TABLES.items()
        for added in [("x",) * (name in gaining.split())]
    )
    return widen([sql], dialect, Widening(tables, None, is_new))


async def outcome(database, sql, columns=None):
    """Gives the columns of the tables that the script may write, and their rows."""
    await (transaction := database.transaction()).start()
    try:
        await database.execute(sql)
        names = await database.fetch(
            "SELECT table_name, string_agg(column_name, ',') FROM information_schema.columns"
            " WHERE table_name IN ('a', 'b', 'roomy', 'made') GROUP BY 1"
        )
        columns = columns or dict(map(tuple, names))
        rows = [await database.fetch(f"SELECT {listed} FROM {table}") for table, listed in columns.items()]
        return columns, [sorted(map(repr, each)) for each in rows]
    except asyncpg.PostgresError:
        return None
    finally:
        await transaction.rollback()


async def test_a_conflict_is_found_just_where_postgres_shows_one(database_url):
    database = await asyncpg.connect(database_url)
    for table, columns in TABLES.items():
        await database.execute(f"CREATE TABLE {table} ({' int, '.join(columns)} int)")
        await database.execute(f"INSERT INTO {table} VALUES (1, 1), (1, 1), (2, 3)")
    widening = "ALTER TABLE a ADD x serial"
    really = {}
    for sql in SCRIPTS:
        columns, rows = await outcome(database, sql)
        really[sql] = await outcome(database, f"{widening}; {sql}", columns) != (columns, rows)
    await database.close()
    assert {sql: widened(sql).conflict is not None for sql in SCRIPTS} == really
    assert all(widened(sql, complete=False).conflict for sql, breaks in really.items() if breaks)


@pytest.mark.parametrize("complete", [True, False])
@pytest.mark.parametrize(
    ("dialect", "gaining", "sql", "conflict"),
    [
        ("postgres", "a b", "insert into b select * from a", None),
        ("postgres", "a b", "insert into b select * from (select * from a union all select * from b) s", None),
        ("postgres", "a", "insert into a values (1, 2)", None),
        ("postgres", "a", "insert into b select id, n from a", None),
        ("postgres", "a", "copy a from '/data/a.csv'", "position"),
        ("postgres", "a", "copy a (id, n) from '/data/a.csv'", None),
        ("snowflake", "a", "insert into a values (1, 2)", "position"),
        ("snowflake", "a", "insert into a (id, n) values (1, 2)", None),
        ("snowflake", "a", "insert into b select * exclude (x) from a", None),
        ("snowflake", "a", "create view v (p, q) as select * from a", "position"),
        ("snowflake", "a", "select hash(*) from a", "values"),
        ("duckdb", "a", "select * from a union all by name select * from b", None),
        ("duckdb", "a", "insert into b by name select * from a", "position"),
        ("duckdb", "b", "insert into b by name select * from a", None),
        ("spark", "b", "insert overwrite table b select * from a", "position"),
        ("spark", "a", "merge into b using a on a.id = b.id when not matched then insert *", None),
        ("spark", "b", "merge into b using a on a.id = b.id when not matched then insert *", "position"),
    ],
)
def test_dialects_and_several_tables(dialect, gaining, sql, conflict, complete):
    assert widened(sql, dialect, gaining, complete).conflict == conflict


def test_a_new_query_may_be_written_for_the_new_column():
    assert not widened("select * from a union all select id, n, 0 from b", is_new=True).conflict
    assert not widened("select x from a join b using (id)", is_new=True).conflict
    assert widened("select * from a union all select id, n from b", is_new=True).conflict == "position"
    assert widened("select x from a join c using (id)", is_new=True).conflict == "name"


def test_only_an_unread_statement_that_names_the_table_is_a_problem():
    assert [each.statement for each in widened("call tidy(b); call tidy(a); select 1").problems] == [2]
