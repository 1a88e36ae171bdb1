import pytest

from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.volatile import masked

RULES = PipelineRules({"*": "any", "load_*": "load", "load_eu_*": "eu", "load_eu_1": "one", "load_*#test": "trial"})


@pytest.mark.parametrize(
    ("namespace", "name", "expected"),
    [
        ("prod", "other", "any"),
        ("prod", "load_us_1", "load"),
        ("prod", "load_eu_2", "eu"),
        ("prod", "load_eu_1", "one"),
        ("test", "load_eu_1", "trial"),
        ("lineway", "manual", None),
    ],
)
def test_the_most_specific_pipeline_rule_applies(namespace, name, expected):
    assert RULES.name_for(namespace, name) == expected


@pytest.mark.parametrize(
    "part",
    [
        "20260301",
        "2026_03_01",
        "20260301_120000",
        "2026-03-01T12:00:00+00:00",
        "1772323200",
        "0a1b2c3d_1111_4222_8333_444455556666",
        "0a1b2c3d4e5f60718293",
    ],
)
def test_dates_and_ids_are_masked(part):
    assert masked(f"load_{part}.save") == "load_*.save"


@pytest.mark.parametrize("name", ["shard_12", "customer_48151623", "load_2026", "s3_to_db2", "deadbeefdeadbeef"])
def test_other_numbers_are_part_of_the_name(name):
    assert masked(name) == name
