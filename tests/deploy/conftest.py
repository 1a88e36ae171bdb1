import pytest

from lineway.local import conda


@pytest.fixture(scope="session")
def tools():
    """The folder of helm, docker-compose and caddy."""
    return conda.environment(["kubernetes-helm=4", "docker-compose=5", "caddy=2"]) / "bin"
