"""`impact --fail-if-any` and `check` give no all-clear while acknowledged events wait."""

import pytest

from lineway.api.service import api_service
from lineway.gateway.service import gateway_service
from lineway.resolver.service import resolver_service
from lineway.writer.service import writer_service
from tests.cli.commands import run
from tests.support.events import event, schema, table
from tests.support.running import INGEST, eventually, running


@pytest.mark.parametrize("gate", [("impact", "users", "--fail-if-any"), ("check", "-")], ids=["impact", "check"])
def test_a_consumer_that_still_waits_in_kafka_is_not_overlooked(gate, migrated_url, kafka_config, monkeypatch):
    def ask(status):
        return run(server, *gate, status=status, stdin="DROP TABLE users")

    def workers():
        return running(migrated_url, kafka_config, [resolver_service, writer_service])

    with running(migrated_url, kafka_config, [gateway_service, api_service]) as server:
        with workers():
            server.send(event([], [table("users", schema=schema("email"))], job="fill"))
        ask(0)
        eventually(lambda: server.http.post(INGEST, json=event(["users"], ["report"], job="sum")).is_success)
        with monkeypatch.context() as patch:
            patch.setattr("lineway.api.catching_up._WAIT_SECONDS", 0.3)
            assert ask(1).startswith("Error: Recent events may be missing")
        with workers():
            assert "report" in ask(3)
