"""Findings come back from the store as they were, and candidates that columns share take room only once."""

from msgspec.structs import replace

from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.readings import Findings
from lineway.rules.reading.stored_findings import decode_findings, decode_outline, encode_findings
from lineway.rules.sql.analysis import analyse
from lineway.rules.sql.results import Schema


def test_shared_candidates_are_stored_once():
    schema = Schema(tuple(f"c{n}" for n in range(20)), complete=True)
    sql = "insert into t select * from a, b; insert into u (x, y) select c0, c1 from a, b"
    findings = Findings(analyse(sql, "postgres", lambda _: schema), ("a",))
    assert [len(write.untraced) for write in findings.analysis.writes] == [21, 2]
    assert decode_findings(body := encode_findings(findings)) == findings
    assert len(body) < len(encode(findings)) / 3


def test_the_outline_has_all_but_the_column_lineage():
    sql = "create table t as select a.x, y from a, b; call p()"
    analysis = analyse(sql, "postgres", lambda _: None)
    (write,) = analysis.writes
    assert write.edges
    assert write.untraced
    outline = decode_outline(encode_findings(Findings(analysis)))
    assert outline == replace(analysis, writes=(replace(write, edges=(), untraced=()),))
