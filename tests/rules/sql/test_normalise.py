import subprocess
import sys

import pytest
from msgspec.structs import replace

from lineway.rules.sql import parsing
from lineway.rules.sql.analysis import analyse
from lineway.rules.sql.normalise import normalise
from lineway.rules.sql.results import Schema
from tests.support.sql import TARGET, analysed, described
from tests.support.sql_cases import CASES
from tests.support.sql_queries import TABLES, Queries


@pytest.mark.parametrize(
    ("dialect", "text", "normalised"),
    [
        ("postgres", "\ufeff/* run 7 */ select a,\r\n\t1.5e3 -- it's\nfrom t1;;\n", "select a, 0 from t1"),
        ("postgres", "select 'a;--', E'\\'', $x$'$x$, \"b--'\" /* /* c */ */", "select '?', '?', '?', \"b--'\""),
        ("postgres", "select 5 group by 1, f(2), (3) limit 4", "select 0 group by 1, f(0), (3) limit 0"),
        ("postgres", "select a in (1, 2, 3), b in ('x', 'y' || c)", "select a in (0), b in ('?', '?' || c)"),
        ("postgres", "insert into t values (1, 'a'), (2, 'b'), (3, null)", "insert into t values (0, '?'), (0, null)"),
        ("postgres", "select j -> 'k', a %s, b%s, %(n)s", "select j -> 'k', a '?', b%s, '?'"),
        ("postgres", "copy t from '/in' delimiter ','", "copy t from '/in' delimiter '?'"),
        ("postgres", 'drop table "m__dbt_tmp142301"', 'drop table "m__dbt_tmp"'),
        ("mysql", 'select "a\\"b", 1--1 # c', "select '?', 0--0"),
        ("bigquery", "select '''a'b''', r\"c\" from p-1.d.2026_t", "select '?', '?' from p-1.d.2026_t"),
        ("snowflake", "select $1, v:a[2] from @s/2026/01 // c", "select $1, v:a[0] from @s/2026/01"),
        ("spark", "create table t location '/a' comment 'b'", "create table t location '/a' comment '?'"),
        ("tsql", "select [a'1], N'b'\nGO\nselect go from t", "select [a'1], '?'; select go from t"),
        ("oracle", "select q'!a'b!', :2 from t", "select '?', '?' from t"),
        ("postgres", "select 'never closed; 1", "select 'never closed; 1"),
    ],
)
def test_normalise(dialect, text, normalised):
    assert normalise(text, dialect) == normalised


def test_new_literals_and_comments_give_the_same_text():
    for seed in range(100):
        one, other = (Queries(seed, noise).query() for noise in (1, 2))
        assert normalise(one, "postgres") == normalise(other, "postgres")


def test_a_text_has_the_same_lineage_whether_or_not_it_is_normalised(monkeypatch):
    schemas = {table: Schema(columns, complete=True) for table, columns in TABLES.items()}
    queries = [Queries(seed, seed).query() for seed in range(40)]
    cases = [(sql, dialect) for dialect, sql, _ in CASES if ";" not in sql and dialect != "oracle"]

    def results():
        writes = [
            analyse(sql, "postgres", lambda name: schemas[str(name)] if name != TARGET else None, TARGET).writes[0]
            for sql in queries
        ]
        edges = [[replace(edge, expression="") for edge in write.edges] for write in writes]
        return edges, [described(analysed(*case)) for case in cases]

    normalised = results()
    monkeypatch.setattr(parsing, "normalised_statements", lambda text, _, exact: [text])
    assert results() == normalised


def test_the_modules_that_a_resolver_needs_do_not_import_sqlglot():
    modules = ", ".join(f"lineway.rules.sql.{name}" for name in ("normalise", "dialects", "results"))
    subprocess.run([sys.executable, "-c", f"import sys, {modules}; assert 'sqlglot' not in sys.modules"], check=True)
