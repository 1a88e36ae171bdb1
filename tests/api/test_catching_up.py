import pytest

from tests.support.events import event, fqn
from tests.support.running import INGEST, eventually


@pytest.mark.parametrize("mode", ["lineway", "lineway_kafka"])
def test_once_it_answers_reads_show_what_was_acknowledged(mode, request):
    lineway = request.getfixturevalue(mode)
    events = [event(["hub"], [f"t{n}"], job=f"job{n}") for n in range(300)]
    eventually(lambda: lineway.http.post(f"{INGEST}/batch", json=events).status_code == 200)
    eventually(lambda: lineway.get("/status/wait")["caughtUp"])
    assert len(lineway.get("/graph", asset=fqn("hub"), downstream=1, limit=1000)["edges"]) == 300
