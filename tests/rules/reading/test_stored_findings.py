"""Findings come back from the store as they were, and candidates that columns share take room only once."""

from lineway.rules.lineage.evidence import encode
from lineway.rules.lineage.readings import Findings
from lineway.rules.reading.stored_findings import decode_findings, encode_findings
from lineway.rules.sql.analysis import analyse
from lineway.rules.sql.results import Schema


def test_shared_candidates_are_stored_once():
    schema = Schema(tuple(f"c{n}" for n in range(20)), complete=True)
    sql = "insert into t select * from a, b; insert into u (x, y) select c0, c1 from a, b"
    findings = Findings(analyse(sql, "postgres", lambda _: schema), ("a",))
    assert [len(write.untraced) for write in findings.analysis.writes] == [21, 2]
    assert decode_findings(body := encode_findings(findings)) == findings
    assert len(body) < len(encode(findings)) / 3
