from unittest.mock import Mock

import pytest
from aiokafka.errors import KafkaConnectionError

from lineway.api.status import StatusReader
from lineway.base.config import KafkaConfig
from lineway.base.errors import UnavailableError
from lineway.stream.lag import LagReader
from tests.support.events import event, fqn
from tests.support.running import INGEST, eventually


@pytest.mark.parametrize("mode", ["lineway", "lineway_kafka"])
def test_once_it_answers_reads_show_what_was_acknowledged(mode, request):
    lineway = request.getfixturevalue(mode)
    events = [event(["hub"], [f"t{n}"], job=f"job{n}") for n in range(300)]
    eventually(lambda: lineway.http.post(f"{INGEST}/batch", json=events).status_code == 200)
    eventually(lambda: lineway.get("/status/wait")["caughtUp"])
    assert len(lineway.get("/graph", asset=fqn("hub"), downstream=1, limit=1000)["edges"]) == 300


async def test_events_count_as_held_back_for_as_long_as_kafka_cannot_be_asked(monkeypatch):
    monkeypatch.setattr(LagReader, "open", Mock(side_effect=KafkaConnectionError))
    reader = StatusReader(KafkaConfig(bootstrap_servers="unused"))
    assert not reader.delay
    with pytest.raises(UnavailableError):
        await reader.read(None)
    earlier = reader.delay
    assert earlier and eventually(lambda: reader.delay > earlier)
