import pytest

from tests.support.reading import Reader
from tests.support.running import running


@pytest.fixture(scope="module")
def api(new_database):
    """One Lineway for a module, so each test keeps to names of its own."""
    with new_database() as url, running(url) as lineway:
        yield Reader(lineway)
