import pytest

from tests.faults.stack import own_servers


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with own_servers(tmp_path_factory.mktemp("servers")) as both:
        yield both
