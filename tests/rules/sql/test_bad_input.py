"""No text makes the analyser raise, crash or run for long."""

import os
import random
import re

import pytest

from lineway.rules.sql.analysis import Script
from lineway.rules.sql.dialects import DIALECTS
from lineway.rules.sql.normalise import normalise
from tests.support.sql import TARGET, analysed, described, schema_of
from tests.support.sql_cases import CASES

pytestmark = pytest.mark.timeout(120)

DOUBLING = "".join(f", c{n + 1} as (select * from c{n} l, c{n} r)" for n in range(60))
PAST_A_LIMIT = {
    "text": ("postgres", "select x" + " " * 2_000_000, "The text is over"),
    "statement": ("postgres", "select " + "x" * 250_000, "The statement is over"),
    "statements": ("postgres", "commit;" * 5001, "5,000 statements"),
    "brackets": ("postgres", "select " + "(" * 65 + "x" + ")" * 65, "nested over"),
    "prefixes": ("postgres", "select " + "not " * 20_000 + "x", "tokens in a row"),
    "froms": ("duckdb", "from a, " * 20_000, "tokens in a row"),
    "joins": ("postgres", "select x from a" + " join a" * 35_000, "1,000 joins"),
    "types": ("bigquery", "select cast(x as " + "struct<a int, b " * 15_000, "tokens in a row"),
    "subscripts": ("postgres", "select x" + "[1]" * 400, "too many steps"),
    "structs": ("bigquery", "select " + "struct(" * 40 + "x" + ")" * 40, "too many steps"),
    "joins with no condition": ("postgres", "select x from a" + " join b" * 40, "too many steps"),
    "pipes": ("bigquery", "from a" + " |> select x, y" * 500, "too many steps"),
    "columns that double": ("postgres", f"with c0 as (select * from a){DOUBLING} select * from c60", "Tracing"),
}


@pytest.mark.parametrize("case", PAST_A_LIMIT)
def test_text_past_a_limit_is_refused_with_the_reason(case):
    dialect, sql, reason = PAST_A_LIMIT[case]
    analysis = analysed(["insert into t (p) select x from a", sql], dialect)
    assert [reason in problem.reason for problem in analysis.problems] == [True]
    assert described(analysis).startswith("append t <a> p=a.x; problem")


@pytest.mark.parametrize(
    "sql",
    [
        "select x" + " + x" * 3000 + " as k from a",
        "select x as k from a" + " union all select x from a" * 1500,
        "select case" + " when true then x" * 3000 + " end as k from a",
        "with c0 as (select x as k from a)"
        + "".join(f", c{n + 1} as (select * from c{n})" for n in range(1500))
        + " select * from c1500",
        "select x as k from (" + "select x from (" * 60 + "select x from a" + ") s" * 61,
    ],
    ids=["operators", "unions", "cases", "ctes", "subqueries"],
)
def test_long_queries_below_the_limits_are_read(sql):
    analysis = analysed(sql)
    assert described(analysis) == "replace out <a> k=a.x"
    assert all(len(edge.expression) <= 300 for edge in analysis.writes[0].edges)


def test_a_statement_that_takes_too_many_steps_does_not_cost_those_after_it():
    _, costly, _ = PAST_A_LIMIT["columns that double"]
    assert described(analysed([costly, "insert into t (p) select x from a"])) == "append t <a> p=a.x; problem 1"


def test_a_table_with_too_many_column_edges_keeps_its_sources():
    total, copies = " + ".join(f"c{n}" for n in range(400)), ", ".join(f"s as k{n}" for n in range(400))
    assert described(analysed(f"select {copies} from (select {total} as s from u) z")) == "replace out <u> | ?? ?u.*"


def mutated(sql, others, chance):
    tokens = re.findall(r"\w+|\S", sql)
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(tokens) + 1)
        other = re.findall(r"\w+|\S", chance.choice(others))
        at = chance.randrange(len(other))
        tokens[start : start + chance.randrange(3)] = other[at : at + chance.randrange(5)]
    return " ".join(tokens) + chance.choice(["", "", "", "", "\0", "'", "\ud800"])


def test_mutated_sql_never_raises():
    texts = [sql for _, sql, _ in CASES]
    for seed in range(int(os.environ.get("LINEWAY_TEST_SEEDS", "60")) * 25):
        chance = random.Random(seed)
        dialect, sql, _ = chance.choice(CASES)
        sql, dialect = mutated(sql, texts, chance), chance.choice([dialect, dialect, chance.choice(DIALECTS)])
        script = Script(normalise(sql, dialect), dialect)
        analysis = script.analyse(schema_of, TARGET)
        assert all(problem.reason for problem in (*analysis.problems, *script.tables_named().problems)), sql
        for write in analysis.writes:
            assert {edge.source for edge in write.edges} <= {*write.sources, write.table}, sql
