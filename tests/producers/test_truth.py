"""The truth files are labelled by a model, so they are checked: against themselves, and by Postgres where it ran."""

import contextlib
import re

import asyncpg
import pytest

from tests.producers.graph import CAPTURES, read_capture
from tests.producers.truth import captures, read_truth
from tests.support.servers import fresh_database

JOBS = CAPTURES.with_name("jobs")
AIRFLOW_SCRIPTS = [
    "ride_facts", "approved_fixes", "ride_facts_fix", "rider_totals", "station_days", "leaderboard", "contacts",
    "promo_draft", "promos", "method_totals", "gateway_log", "city_exports",
]  # fmt: skip
COLUMNS = """
    SELECT table_schema || '.' || table_name AS name, array_agg(column_name::text ORDER BY ordinal_position) AS columns
    FROM information_schema.columns WHERE table_schema IN ('raw', 'public', 'ops', 'marts', 'history') GROUP BY 1
"""
COLUMNS_OF_ONE = "SELECT array_agg(attname ORDER BY attnum) FROM pg_attribute WHERE attrelid = to_regclass($1)"


@pytest.mark.parametrize("job", sorted({capture.job for capture in captures()}))
def test_a_truth_agrees_with_itself(job):
    truth = read_truth(job)
    columns = {(table, column) for table, names in truth.tables.items() for column in names}
    used = truth.reads | {(each.source, each.source_column) for each in truth.dependencies}
    written = {(each.target, each.target_column) for each in truth.dependencies if each.target_column}
    assert used | written | truth.unused <= columns
    assert not used & truth.unused
    assert {table for edge in truth.edges for table in edge} == truth.tables.keys() >= truth.gone


async def outcome(connection, renaming, script, target):
    """Rename a column, run the script, and return its target's columns and row count, or None if it fails."""
    await connection.execute("BEGIN")
    try:
        await connection.execute(renaming)
        with contextlib.suppress(asyncpg.UndefinedColumnError):
            await connection.execute(script)
            # The rows are counted because a subquery's column can silently become the outer query's namesake.
            rows = await connection.fetchval(f"SELECT count(*) FROM {target}")
            return await connection.fetchval(COLUMNS_OF_ONE, target), rows
    finally:
        await connection.execute("ROLLBACK")


async def run_and_find_dependencies(url, setup, scripts):
    """A script depends on a column if renaming that column breaks the script or changes its target."""
    connection = await asyncpg.connect(url)
    await connection.execute((JOBS / "warehouse.sql").read_text() + setup)
    found, tables = set(), {}
    for target, script in scripts:
        usual = await outcome(connection, "SELECT", script, target)
        for table, columns in await connection.fetch(COLUMNS):
            if table != target and re.search(rf"\b{table.partition('.')[2]}\b", script):
                for column in columns:
                    renaming = f'ALTER TABLE {table} RENAME COLUMN "{column}" TO renamed'
                    if await outcome(connection, renaming, script, target) != usual:
                        found.add((table, column, target))
        await connection.execute(script)
        tables |= {row["name"]: row["columns"] for row in await connection.fetch(COLUMNS)}
    await connection.close()
    return found, tables


def labelled(truth):
    return {(each.source, each.source_column, each.target) for each in truth.dependencies}


async def test_postgres_confirms_the_truth_of_the_airflow_scripts(postgres):
    def read(name):
        script = (JOBS / "airflow_bikes" / "sql" / f"{name}.sql").read_text()
        return script.replace("%(city)s", "'Oslo'").replace("%(minimum)s", "0")

    setup = read("setup") + "SELECT nextval('ops.attempts')"
    scripts = [(f"ops.{name.removesuffix('_fix')}", read(name)) for name in AIRFLOW_SCRIPTS]
    with fresh_database(postgres.url) as url:
        found, tables = await run_and_find_dependencies(url, setup, scripts)
    truth = read_truth("airflow_bikes")
    assert found == labelled(truth)
    assert tables == truth.tables


async def test_postgres_confirms_the_truth_of_the_dbt_models(postgres):
    compiled = {}
    for event in read_capture(CAPTURES / "dbt-artifacts" / "dbt_bikes.jsonl.gz"):
        if event.get("outputs") and (sql := event["job"]["facets"].get("sql")):
            target = event["outputs"][0]["name"].removeprefix("warehouse.")
            compiled.setdefault(target, sql["query"].replace('"warehouse".', ""))
    setup = (
        "CREATE SCHEMA history; CREATE SCHEMA marts CREATE TABLE vat_rates (country text, vat_rate real, remark text)"
    )
    scripts = [(target, f"CREATE TABLE {target} AS {query}") for target, query in compiled.items()]
    with fresh_database(postgres.url) as url:
        found, tables = await run_and_find_dependencies(url, setup, scripts)
    truth = read_truth("dbt_bikes")
    assert found == labelled(truth)
    for table, columns in truth.tables.items():
        assert tables[table] == [column for column in columns if not column.startswith("dbt_")]
