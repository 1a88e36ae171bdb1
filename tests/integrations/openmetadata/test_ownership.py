from hypothesis import given, settings
from hypothesis import strategies as st

from lineway.integrations.openmetadata.ownership import merge, parts_of
from lineway.integrations.openmetadata.records import SOURCE, ColumnPair, Details, column_lineage, pairs_of

LINKS = st.lists(
    st.builds(ColumnPair, st.sampled_from("abc"), st.sampled_from("xy"), st.sampled_from([None, "SUM"])),
    unique_by=lambda link: link[:2],
    max_size=4,
)


def pairs(record):
    return {link[:2] for link in pairs_of(record.columns_lineage)}


@settings(derandomize=True, deadline=None, max_examples=100, database=None)
@given(st.lists(st.tuples(LINKS, LINKS), min_size=1, max_size=4))
def test_whatever_is_published_in_between_exactly_other_peoples_pairs_remain(rounds):
    record, owned, theirs = None, set(), set()
    for number, (ours, drawn) in enumerate(rounds):
        wanted = Details(SOURCE, f"round {number}", columns_lineage=column_lineage(ours))
        record, owned = merge(record, owned, wanted)
        assert pairs(record) == pairs(wanted) | {link[:2] for link in theirs}
        assert parts_of(merge(record, owned, wanted).record) == parts_of(record)
        new = [link for link in drawn if link[:2] not in pairs(record)]
        record.columns_lineage += column_lineage(new)
        theirs.update(new)
    left, _ = merge(record, owned, None)
    assert set(pairs_of(left.columns_lineage)) == theirs if theirs else left is None
