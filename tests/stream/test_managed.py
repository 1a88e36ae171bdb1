"""Lineway on a broker that somebody else runs."""

import asyncio
import uuid

import pytest
from aiokafka.admin import NewTopic
from structlog.testing import capture_logs

from lineway.base.config import Config
from lineway.base.errors import LinewayError
from lineway.cli.migrate import prepare
from lineway.ingest import trimming
from lineway.stream.kafka import Names, admin_client
from lineway.stream.topics import create_topics
from tests.stream.managed import managed_kafka
from tests.stream.test_topics import settings_of
from tests.support.events import event, fqn
from tests.support.running import eventually, running
from tests.support.topics import events_in_topic

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def managed(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, managed_kafka(tmp_path_factory.mktemp("managed"), patch) as broker:
        yield broker


@pytest.fixture
def prefix():
    return f"team{uuid.uuid4().hex[:8]}"


async def make_topics_as_owner(owner):
    async with admin_client(owner) as admin:
        await admin.create_topics([NewTopic(name, 1, 1) for name in Names(owner).topics])


def works(lineway, name="b"):
    lineway.send(event(["a"], [name], job=name, run=name))
    return (fqn("a"), fqn(name)) in lineway.edges()


def test_read_and_write_are_enough_on_topics_that_others_made(managed, prefix, migrated_url, monkeypatch):
    monkeypatch.setattr(trimming, "CHECKPOINT_SECONDS", 0.1)
    kafka = managed.by_oauth(prefix, grace_days=0, sasl_oauth_scope="kafka", sasl_oauth_extensions="cluster=one")
    config = Config(database_url=migrated_url, kafka=kafka)
    asyncio.run(make_topics_as_owner(managed.as_owner(prefix)))
    with pytest.raises(LinewayError, match="neither see nor create"):
        asyncio.run(prepare(config))
    managed.allow(prefix, prefix, ["READ", "WRITE"])
    asyncio.run(prepare(config))
    with capture_logs() as logs, running(migrated_url, kafka) as lineway:
        assert works(lineway)
        assert lineway.call("POST", "/replay", {"source": "kafka"})["events"] == 1
        eventually(lambda: any("cannot delete" in line["event"] for line in logs))
        assert lineway.get("/status/wait")["caughtUp"]
    assert (prefix, {"grant_type": ["client_credentials"], "scope": ["kafka"]}) in managed.tokens.requests

    managed.allow(prefix, prefix, ["DELETE", "ALTER_CONFIGS"])
    with running(migrated_url, kafka):
        eventually(lambda: events_in_topic(kafka) == 0)
        eventually(lambda: asyncio.run(settings_of(kafka, Names(kafka).events))["retention.ms"] == "-1")


def test_topics_get_the_best_settings_that_the_policy_allows(managed, prefix):
    managed.allow(prefix, prefix, ["READ", "CREATE", "DESCRIBE_CONFIGS"])
    kafka = managed.by_oauth(prefix)
    assert asyncio.run(create_topics(kafka)) == Names(kafka).topics
    settings = eventually(lambda: asyncio.run(settings_of(kafka, Names(kafka).resolved)))
    assert (settings["max.message.bytes"], settings["retention.ms"]) == (str(8 << 20), "-1")


def test_work_goes_on_when_tokens_expire(managed, prefix, migrated_url, monkeypatch):
    def issued():
        return sum(client == prefix for client, _ in managed.tokens.requests)

    monkeypatch.setattr(managed.tokens, "token_seconds", 5)
    managed.allow(prefix, prefix, ["READ", "WRITE", "CREATE"])
    with running(migrated_url, managed.by_oauth(prefix)) as lineway:
        assert works(lineway)
        before = issued()
        eventually(lambda: issued() > before + 1)  # The broker closes connections whose token has expired.
        assert works(lineway, "later")
        assert eventually(lambda: lineway.http.get("/api/v1/status").json().get("lost") == 0)


def test_a_wrong_client_secret_is_named_and_not_shown(managed, prefix, migrated_url):
    kafka = managed.by_oauth(prefix, sasl_password="not the secret")
    with capture_logs() as logs, pytest.raises(LinewayError) as refusal:
        asyncio.run(prepare(Config(database_url=migrated_url, kafka=kafka)))
    assert "TOKEN_URL gave no token: HTTP 401" in str(logs)
    assert "not the secret" not in f"{logs} {refusal.value}"


def test_every_stage_logs_in_by_kerberos(managed, prefix, migrated_url):
    managed.allow("kerberized", prefix, ["READ", "WRITE", "CREATE"])
    with running(migrated_url, managed.config(prefix, sasl_mechanism="GSSAPI", sasl_kerberos_host="broker")) as lineway:
        assert works(lineway)
