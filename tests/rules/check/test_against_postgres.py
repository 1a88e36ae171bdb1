"""Generated queries are edited at random, and Postgres shows which of their columns really change."""

import os
import random
import re
from collections import Counter

import asyncpg

from lineway.rules.check.comparison import compare
from lineway.rules.check.results import Comparing, Source
from lineway.rules.sql.results import Name, Schema
from tests.support.sql_queries import TABLES, Queries

SEEDS = range(int(os.environ.get("LINEWAY_TEST_SEEDS", "60")))
SOURCES = tuple(Source(Name((name,)), True, *[Schema(columns, True)] * 2) for name, columns in TABLES.items())
# A match of each of these may stand for any other in its query, and often for the words that follow it here.
EDITS = {
    r"\bk\d+\b": [],
    r"\b[a-z]\d+(?=\.)": [],
    r"\b[a-z]\d+\.\w+": [],
    r"\b(?:id|[xyvw])\b": ["id", "x", "y"],
    r"\b\d\b": ["1", "2"],
    r"(?:left |right |full )?join": ["join", "left join"],
    r"union all|union|except|intersect": ["union", "union all"],
    r"select (?:distinct )?": ["select ", "select distinct ", "select 7 as extra, "],
    r" [-+*] ": [" + ", " - "],
    r" as k\d+, ": [" as other, "],
}


def edited(sql, dice):
    pattern = dice.choice([each for each in EDITS if re.search(each, sql)])
    matches = list(re.finditer(pattern, sql))
    first, second = sorted(dice.choices(matches, k=2), key=re.Match.start)
    if first is not second and dice.random() < 0.5:
        return sql[: first.start()] + second[0] + sql[first.end() : second.start()] + first[0] + sql[second.end() :]
    one = dice.choice(matches)
    return sql[: one.start()] + dice.choice([each[0] for each in matches] + EDITS[pattern]) + sql[one.end() :]


async def result(database, sql):
    statement = await database.prepare(sql)
    return [each.name for each in statement.get_attributes()], await statement.fetch()


async def test_whatever_is_not_listed_stays_as_it_was(database_url):
    database, dice, judged = await asyncpg.connect(database_url), random.Random(0), 0
    for table, columns in TABLES.items():
        await database.execute(f"CREATE TABLE {table} ({' int, '.join(columns)} int)")
        rows = [[dice.randrange(4) for _ in columns] for _ in range(5)]
        await database.copy_records_to_table(table, records=rows)
    for seed in SEEDS:
        old = re.sub(r"/\*.*?\*/|--.*", "", Queries(seed).query())
        old = re.sub(r"(?<!\w)\d{2,}", lambda number: str(int(number[0]) % 3 + 1), old)
        for new in sorted({edited(old, dice) for _ in range(5)} - {old}):
            try:
                (names, before), (new_names, after) = await result(database, old), await result(database, new)
            except asyncpg.PostgresError:
                continue
            found = compare([new, old], "postgres", Comparing("v", Schema((), False), SOURCES))
            assert found.compared, (old, new)
            if any(each.column is None for each in found.changes) or len(set(new_names)) < len(new_names):
                continue
            listed = {each.column: each for each in found.changes if each.kind != "added"}
            same = {name: name for name in names if name not in listed}
            same |= {name: each.to for name, each in listed.items() if each.kind == "renamed"}
            assert set(same.values()) <= set(new_names), (old, new)
            assert Counter(tuple(row[name] for name in same) for row in before) == Counter(
                tuple(row[name] for name in same.values()) for row in after
            ), (old, new)
            judged += 1
    await database.close()
    assert judged > len(SEEDS) / 4
