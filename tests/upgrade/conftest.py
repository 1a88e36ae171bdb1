import pytest

from tests.upgrade.release import install_release


@pytest.fixture(scope="session")
def release():
    return install_release()


@pytest.fixture(scope="session")
def released_command(release):
    return [release / "venv/bin/lineway"]
