import pytest

from tests.fuzz.targets import TARGETS


@pytest.mark.parametrize("target", TARGETS)
def test_every_sample_passes_its_own_check(target):
    check, samples = TARGETS[target]
    assert samples
    for sample in samples:
        check(sample)
