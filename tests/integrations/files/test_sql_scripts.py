import pytest

from lineway.integrations.files.sql_scripts import read_sql
from lineway.rules.sql.analysis import tables_named

CELLS = "-- Databricks notebook source\n" + "\n\n-- COMMAND ----------\n\n".join(
    ["create table d.a as select x from d.b", "-- MAGIC {}\n-- MAGIC it's here", "insert into d.c select x from d.a"]
)
PSQL = "\\set ON_ERROR_STOP on\ncreate table d.a as select x from d.b;\n{}\ninsert into d.c select x from d.a;"


@pytest.mark.parametrize(
    ("dialect", "text", "unread"),
    [
        ("databricks", CELLS.format("%md"), 0),
        ("databricks", CELLS.format("%python"), 1),
        ("postgres", PSQL.format("\\echo it's here"), 0),
        ("postgres", PSQL.format("\\i other.sql -- it's here"), 1),
    ],
)
def test_a_tools_own_lines_cost_no_statement(tmp_path, dialect, text, unread):
    (path := tmp_path / "script.sql").write_text(text, newline="\r\n")
    named = tables_named(read_sql(path), dialect)
    assert (list(map(str, named.writes)), len(named.problems)) == (["d.a", "d.c"], unread)
