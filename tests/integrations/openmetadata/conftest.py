import pytest

from tests.integrations.openmetadata.beside import Beside
from tests.integrations.openmetadata.stand_in import StandIn


@pytest.fixture
def catalog():
    with StandIn().serving() as server:
        yield server


@pytest.fixture
def beside(lineway, catalog):
    return Beside(lineway, catalog)
