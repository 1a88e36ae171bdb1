import pytest

from lineway.rules.lineage import temporary
from lineway.rules.lineage.evidence import ColumnLink

SOURCE, SCRATCH, TARGET = 1, 2, 3


@pytest.mark.parametrize(("limit", "kept"), [(101, 100), (50, 0)])
def test_past_the_limit_the_table_edge_stays_without_columns(monkeypatch, limit, kept):
    monkeypatch.setattr(temporary, "MAX_JOINED_LINKS", limit)
    links = {
        SCRATCH: {SOURCE: [ColumnLink(SOURCE, f"a{n}", "sum", True, (), False) for n in range(10)]},
        TARGET: {SCRATCH: [ColumnLink(SCRATCH, "sum", f"b{n}", True, (), False) for n in range(10)]},
    }
    temporary.pass_through([SCRATCH], links, {SOURCE, SCRATCH}, {})
    assert {source: len(own) for source, own in links[TARGET].items()} == {SOURCE: kept}
