"""Lineway takes what real producers sent."""

import pytest

from tests.producers.truth import captures
from tests.support.running import INGEST, running


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        yield lineway


@pytest.mark.parametrize("capture", captures(), ids=lambda capture: capture.name)
def test_a_capture_is_accepted_with_no_dead_letter(server, capture):
    events, _ = capture.load()
    before = server.get("/status")["deadLetters"]
    failures = server.http.post(f"{INGEST}/batch", json=events).json().get("failed_events", [])
    assert failures == []
    server.settle()
    assert server.get("/status")["deadLetters"] == before
