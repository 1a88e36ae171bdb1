"""Each dialect's constructs, and what holds for all of them."""

import msgspec
import pytest

from lineway.rules.sql.analysis import Script, analyse
from lineway.rules.sql.normalise import normalise
from lineway.rules.sql.results import Analysis, TablesNamed
from tests.support.sql import TARGET, analysed, described, schema_of
from tests.support.sql_cases import CASES


@pytest.mark.parametrize(("dialect", "sql", "lineage"), CASES, ids=[f"{case[0]}: {case[1][:60]}" for case in CASES])
def test_lineage(dialect, sql, lineage):
    assert described(analysed(sql, dialect)) == lineage


def test_a_script_gives_the_same_result_each_time_and_it_can_be_stored():
    for dialect, sql, _ in CASES:
        script = Script(sql, dialect)
        named, analysis = script.tables_named(), script.analyse(schema_of, TARGET)
        assert script.analyse(schema_of, TARGET) == analysis, sql
        assert msgspec.msgpack.decode(msgspec.msgpack.encode(analysis), type=Analysis) == analysis
        assert msgspec.json.decode(msgspec.json.encode(named), type=TablesNamed) == named


def test_the_schemas_that_tables_named_wants_are_enough():
    for dialect, sql, _ in CASES:
        script = Script(sql, dialect)
        fetched = {name: schema_of(name) for name in script.tables_named().schemas_wanted}
        assert script.analyse(fetched.get, TARGET) == script.analyse(schema_of, TARGET), sql


def test_normalising_twice_changes_nothing():
    for dialect, sql, _ in CASES:
        once = normalise(sql, dialect)
        assert normalise(once, dialect) == once


def test_missing_schemas_invent_no_direct_edge():
    def direct(analysis):
        edges = [(write.table, edge) for write in analysis.writes for edge in write.edges if edge.direct]
        return {(table, edge.target_column, edge.source, edge.source_column.split(".")[0]) for table, edge in edges}

    for dialect, sql, _ in CASES:
        assert direct(analyse(sql, dialect, {}.get, TARGET)) <= direct(analysed(sql, dialect)), sql
