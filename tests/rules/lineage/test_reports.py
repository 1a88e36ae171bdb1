import json

import pytest

from lineway.rules.lineage.datasets import MAX_ADDRESSES, TooManyAddressesError
from lineway.rules.lineage.resolve import resolve
from lineway.rules.openlineage.events import parse_event
from tests.support.events import WAREHOUSE, event, table


def naming(count, first=0):
    return [{"namespace": WAREHOUSE, "name": f"dw.other.t{number}"} for number in range(first, first + count)]


def linking(name, count, first=0):
    return table(name, symlinks={"identifiers": naming(count, first)})


def addresses_in(sent):
    return resolve([parse_event(json.dumps(sent).encode())]).addresses


def test_an_event_may_name_as_many_datasets_as_the_limit_and_repeat_them():
    assert len(addresses_in(event([linking("a", MAX_ADDRESSES - 1), *naming(5)]))) == MAX_ADDRESSES


@pytest.mark.parametrize(
    "make",
    [
        lambda: event([linking("a", MAX_ADDRESSES)]),
        lambda: event([linking("a", 5000)], [linking("b", 5000, first=5000)]),
        lambda: event(
            [linking("a", 9000)], job_facets={"lineage": {"entries": [table("b") | {"inputs": naming(999, 9000)}]}}
        ),
    ],
)
def test_an_event_that_names_more_is_refused(make):
    with pytest.raises(TooManyAddressesError, match="over 10,000 distinct datasets"):
        addresses_in(make())
