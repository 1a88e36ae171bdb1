"""Gives an installation of either version the same history, settings and corrections."""

import msgspec

from tests.support.poison import too_wide
from tests.support.running import eventually
from tests.upgrade import contents
from tests.upgrade.history import history

PATIENCE_SECONDS = 3600
_EVENTS_A_REQUEST = 200


def fill(admin, ingest, count, end):
    """Returns how many events it has sent, of which one is a dead letter."""
    admin.configure(**contents.SETTINGS)
    admin.register(*contents.CATALOG)
    sent = send_all(ingest, [too_wide()]) + sum(send_all(ingest, day) for day in history(count, end))
    catch_up(admin)
    for correction in contents.CORRECTIONS:
        admin.call("POST", "/corrections", correction)
    catch_up(admin)
    return sent


def send_all(ingest, events):
    for start in range(0, len(events), _EVENTS_A_REQUEST):
        body = msgspec.json.encode(events[start : start + _EVENTS_A_REQUEST])
        reply = eventually(
            lambda body=body: (r := ingest.http.post("/api/v1/lineage/batch", content=body)).status_code != 503 and r
        )
        assert reply.json()["status"] == "success", reply.text
    return len(events)


def catch_up(admin):
    eventually(lambda: admin.http.get("/api/v1/status/wait").json().get("caughtUp"), PATIENCE_SECONDS)
