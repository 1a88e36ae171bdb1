"""Ways to leave events waiting in a test's topics."""

from lineway.api.service import api_service
from lineway.gateway.service import gateway_service
from lineway.resolver.service import resolver_service
from tests.support.running import INGEST, eventually

NO_WORKERS = [gateway_service, api_service]
NO_WRITER = [*NO_WORKERS, resolver_service]


def accept(lineway, events):
    """Sends the events, and waits only until they are acknowledged."""
    eventually(lambda: lineway.http.post(f"{INGEST}/batch", json=events).status_code == 200)


def status(lineway):
    return eventually(lambda: (reply := lineway.http.get("/api/v1/status")).is_success and reply.json())


def resolve_apart(lineway, events):
    """Each event becomes a message of its own on the writer's topic."""
    for each in events:
        accept(lineway, [each])
        eventually(lambda: status(lineway)["lag"]["resolver"] == 0)
