"""A connection keeps the plan that it made while the tables were empty, so that plan must suit large ones."""

import json
import re
from pathlib import Path

import pytest

from lineway import query
from lineway.api.database import READ_SETTINGS
from lineway.local.demo import demo_events
from lineway.query.sql_parts import load_composed
from lineway.store.database import connect

STATEMENTS = {
    f"{file.stem}.{name}": text
    for file in sorted(Path(query.__file__).parent.glob("*.sql"))
    if file.stem not in ("masks", "hidden_impact")
    for name, text in load_composed(str(file)).items()
    if re.match(r"(--.*\n)*(SELECT|WITH) ", text)
}
SMALL_TABLES = {"settings", "correction"}
WHOLE_SCANS = {
    # These tables and partial indexes hold only troubles, and the scans stop at the first row where they can.
    *(("blind_spots.troubles", each) for each in ("dead_letter_names", "refused_symlink", "work")),
    ("blind_spots.troubles", "asset_unresolved"),
    ("blind_spots.troubles", "variant_set_aside"),
    ("blind_spots.refused_symlinks", "refused_symlink"),
    ("gaps.gaps", "gap_unnamed_source"),
    ("gaps.set_aside", "variant_set_aside"),
    ("gaps.unread_sql", "gap_unread_sql"),
    ("changes.candidates", "edge_changed"),
    ("edge_history.revised", "edge_changed"),
    ("pipelines.list_troubled", "pipeline_change"),
    ("pipelines.list_troubled", "pipeline_state_unsuccessful"),
    ("tag_origins.names", "content_tags"),
    ("tag_origins.names", "person_tag"),
    ("troubles.troubled", "asset_state_troubled"),
    # These are keyed, by an expression that plans spell out.
    ("search.assets_by_home", "asset_home"),
    ("changes.candidates", "variant_began"),
    ("edge_history.written_anew", "variant_began"),
    ("schemas.described_anew", "catalog_history_began"),
    ("schemas.described_anew", "observation_began"),
    ("pipelines.list", "pipeline_order"),
    *((f"search.{each}", "asset_ending") for each in ("ending", "may_end_in", "rivals")),
    ("browse.children", "asset_browse"),
    ("browse.counts", "asset_browse"),
}
LEADING_COLUMNS = """
    SELECT indexrelid::regclass::text, pg_get_indexdef(indexrelid, 1, true), indrelid::regclass::text FROM pg_index
"""


@pytest.fixture(scope="module")
def empty_url(new_database):
    with new_database() as url:
        yield url


def nodes(plan):
    yield plan
    for child in plan.get("Plans", ()):
        yield from nodes(child)


async def whole_scans(connection, statements):
    indexes = {name: rest for name, *rest in await connection.fetch(LEADING_COLUMNS)}
    for name, text in statements.items():
        await connection.execute(f"DEALLOCATE statement; PREPARE statement AS {text}")
        count = max(map(int, re.findall(r"\$(\d+)", text)))
        plan = await connection.fetchval(f"EXPLAIN (FORMAT JSON) EXECUTE statement({', '.join(['NULL'] * count)})")
        for node in nodes(json.loads(plan)[0]["Plan"]):
            if node["Node Type"] in ("Hash Join", "Merge Join"):
                yield name, node["Node Type"], None  # Each reads all of one side, however few rows the other has.
            index = node.get("Index Name")
            column, table = indexes[index] if index else (None, node.get("Relation Name"))
            keyed = re.search(rf"\({re.escape(column)}[ ,]", node.get("Index Cond", "")) if index else False
            allowed = table in SMALL_TABLES or {(name, table), (name, index)} & WHOLE_SCANS
            if (index or node["Node Type"] == "Seq Scan") and not keyed and not allowed:
                yield name, index or table, node.get("Index Cond")


async def scans(url, statements=STATEMENTS, settings=""):
    async with connect(url) as connection:
        await connection.execute(f"{READ_SETTINGS}; SET jit = off; {settings}; PREPARE statement AS SELECT")
        return [scan async for scan in whole_scans(connection, statements)]


async def test_before_any_analyze_reads_enter_each_index_by_its_first_column(empty_url):
    assert await scans(empty_url) == []
    assert len(STATEMENTS) > 30


async def test_without_offset_0_reads_would_scan_whole_tables(empty_url):
    unforced = {name: text.replace("OFFSET 0", "") for name, text in STATEMENTS.items()}
    assert await scans(empty_url, unforced)


async def test_with_hash_joins_reads_would_scan_whole_tables(api):
    api.send(*demo_events())
    found = await scans(api.lineway.config.dsn, settings="ANALYZE; SET enable_hashjoin = on")
    assert "Hash Join" in {kind for _, kind, _ in found}


async def test_with_sequential_scans_a_small_graph_would_get_plans_that_do_not_suit_a_large_one(api):
    api.send(*demo_events())
    forced = await scans(api.lineway.config.dsn, settings="ANALYZE")
    assert set(await scans(api.lineway.config.dsn, settings="SET enable_seqscan = on")) - set(forced)
