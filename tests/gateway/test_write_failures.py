import pytest

from tests.cli.commands import run
from tests.support.events import event
from tests.support.running import INGEST, eventually
from tests.support.servers import fetch

FULL = "Postgres cannot store events because its disk is full"


@pytest.mark.parametrize("mode", ["lineway", pytest.param("lineway_kafka", marks=pytest.mark.slow)])
def test_status_names_a_full_disk_until_events_are_stored_again(mode, request):
    lineway = request.getfixturevalue(mode)
    body = "BEGIN RAISE disk_full USING MESSAGE = 'could not extend file'; END"
    fetch(lineway.config.dsn, f"CREATE FUNCTION fill() RETURNS trigger LANGUAGE plpgsql AS $${body}$$")
    fetch(lineway.config.dsn, "CREATE TRIGGER fill BEFORE INSERT ON chunk EXECUTE FUNCTION fill()")
    reply = lineway.http.post(INGEST, json=event(["a"], ["b"]))
    if mode == "lineway":
        assert (reply.status_code, reply.json()["message"]) == (503, f"{FULL}; try again")
    eventually(lambda: lineway.get("/status")["problems"] == [FULL])
    assert FULL in run(lineway, "status")

    fetch(lineway.config.dsn, "DROP TRIGGER fill ON chunk")
    lineway.send(event(["b"], ["c"], job="later", run="later"))
    eventually(lambda: lineway.get("/status")["problems"] == [])
    assert len(lineway.edges()) == (1 if mode == "lineway" else 2)
