"""0.1.0 fills Kafka and Postgres and is stopped in the middle of its work. Today's code must find everything."""

import asyncio
import contextlib
import signal
from urllib.parse import urlsplit

import asyncpg
import pytest

from tests.support.events import fqn
from tests.support.poison import refusing
from tests.support.running import eventually
from tests.support.servers import fetch, fresh_database
from tests.support.topics import publish
from tests.support.up import LINEWAY
from tests.upgrade import contents
from tests.upgrade.contents import answers, assert_same, simple_run
from tests.upgrade.release import Installation

pytestmark = pytest.mark.slow
SERVICES = ("gateway", "resolver", "writer", "api")


def store_what_retention_then_deletes(old, token, database_url):
    old.send(token, *contents.expiring_events())
    old.client("api", token).settle()
    month = "interval '30 days'"
    fetch(database_url, f"UPDATE chunk SET arrived = arrived - {month}")
    fetch(
        database_url, f"UPDATE run SET first_arrived = first_arrived - {month}, last_arrived = last_arrived - {month}"
    )
    old.stop("api")
    old.start("api", LINEWAY_RETAIN_EVENTS_DAYS="7", LINEWAY_RETAIN_RUNS_DAYS="7")
    eventually(lambda: not fetch(database_url, "SELECT key FROM run UNION ALL SELECT body FROM chunk"))


def make_tokens(admin):
    tokens = {"read": admin.new_token("read"), "confined": admin.new_token("ingest", namespaces=["jobs"], days=30)}
    revoked = admin.call("POST", "/tokens", {"name": "leaked", "scopes": ["read"]})
    admin.call("DELETE", f"/tokens/{revoked['id']}")
    return tokens | {"revoked": revoked["token"]}


@contextlib.contextmanager
def binder_of_release_held(database_url):
    with asyncio.Runner() as runner:
        connection = runner.run(asyncpg.connect(database_url))
        runner.run(connection.execute("SELECT pg_advisory_lock(hashtext('lineway.binder'))"))
        yield
        runner.run(connection.close())


def leave_work_at_every_stage(old, token, database_url, kafka):
    """Returns the events that have not reached Postgres."""
    admin = old.client("api", token)

    def wait_for_lag(**expected):
        eventually(lambda: expected.items() <= admin.get("/status")["lag"].items())

    unwritten, unresolved = simple_run("unwritten"), simple_run("unresolved")
    with binder_of_release_held(database_url):
        old.send(token, simple_run("unbound"))
        admin.call("PATCH", "/system/settings", {"add": {"namespaceToServiceMapping": {"kafka://broker": "bus"}}})
        admin.call("POST", "/corrections", {"kind": "retire-job", "namespace": "jobs", "job": "files"})
        wait_for_lag(resolver=0, writer=0)
        old.stop("writer")
        old.send(token, unwritten)
        publish(kafka, f"{kafka.prefix}.events", b"unwritten letter")
        wait_for_lag(resolver=0, writer=2)  # One message is in each of the writer's two topics.
        old.stop("resolver")
    old.send(token, unresolved)
    publish(kafka, f"{kafka.prefix}.events", b"unresolved letter")
    wait_for_lag(resolver=2, writer=2, binder=3)
    return [unwritten, unresolved]


def test_todays_code_finds_all_that_the_release_left(released_command, postgres, database_url, kafka_config, tmp_path):
    with Installation(released_command, tmp_path, database_url, kafka_config) as old:
        old.run("migrate")
        token = old.run("token", "create", "admin", "--scope", "admin")
        old.start(*SERVICES)
        store_what_retention_then_deletes(old, token, database_url)
        admin = old.client("api", token)
        tokens = make_tokens(admin)
        admin.configure(**contents.SETTINGS)
        admin.register(*contents.CATALOG)
        admin.call("PUT", "/catalog/services", {"services": [{"name": "erp", "namespaces": ["postgres://erp"]}]})
        old.send(token, *contents.events_of_every_kind())
        with refusing(database_url, "refused-0"):
            old.send(token, simple_run("refused"))
            admin.settle()
        for correction in contents.CORRECTIONS:
            admin.call("POST", "/corrections", correction)
        admin.settle()
        late_events = leave_work_at_every_stage(old, token, database_url, kafka_config)
        old.stop("gateway", "api", how=signal.SIGKILL)

    # On a copy, the release itself finishes the work, which gives the answers to expect.
    with (
        fresh_database(postgres.url, template=urlsplit(database_url).path[1:]) as copy,
        Installation(released_command, tmp_path, copy) as old,
    ):
        old.start("gateway", "api")
        old.send(token, *late_events)
        expected = answers(old.client("api", token))
    assert (fqn("ledger"), fqn("yearly")) in {(edge["source"], edge["target"]) for edge in expected["edge"]}
    # The release took Airflow's column lineage to cover every join and filter. The upgrade takes that back.
    assert [edge.pop("coverage") for edge in expected["/edge"]["edges"]] == ["full"]

    with Installation(LINEWAY, tmp_path, database_url, kafka_config) as new:
        new.run("migrate")
        new.start(*SERVICES)
        admin = new.client("api", token)
        assert_same(answers(admin), expected)
        eventually(lambda: admin.get("/status")["upgrade"] is None)
        assert_same(answers(admin), expected)
        assert admin.get("/edge", source=fqn("people"), target=fqn("contacts"))["edges"][0]["coverage"] == "values"
        check_tokens(new, tokens)
        check_dead_letters(admin)
        check_undoing_corrections(admin)


def check_tokens(new, tokens):
    replies = {name: new.client("api", token).http.get("/api/v1/status") for name, token in tokens.items()}
    assert {name: reply.status_code for name, reply in replies.items()} == {
        "read": 200,
        "confined": 403,
        "revoked": 401,
    }
    new.send(tokens["confined"], simple_run("new"))
    elsewhere = simple_run("new", namespace="other")
    assert new.client("gateway", tokens["confined"]).http.post("/api/v1/lineage", json=elsewhere).status_code == 403


def check_dead_letters(admin):
    letters = admin.get("/dead-letters")["items"]
    assert sorted(letter["stage"] for letter in letters) == ["resolver", "resolver", "writer"]
    shown = "".join(admin.http.get(f"/api/v1/dead-letters/{letter['id']}").text for letter in letters)
    assert "unwritten letter" in shown and "unresolved letter" in shown
    refused = next(letter for letter in letters if letter["stage"] == "writer")
    admin.call("POST", f"/dead-letters/{refused['id']}/retry")
    assert (fqn("refused_in"), fqn("refused_out")) in admin.edges()


def check_undoing_corrections(admin):
    jobs = ["retired_job", "retired_pipeline", "deleted_pipeline", "deleted_asset", "suppressed"]
    hidden, added = {(fqn(f"{job}_in"), fqn(f"{job}_out")) for job in jobs}, {(fqn("people"), fqn("suppressed_in"))}
    assert (hidden | added) & set(admin.edges()) == added
    for correction in admin.get("/corrections"):
        admin.call("DELETE", f"/corrections/{correction['id']}")
    assert (hidden | added) & set(admin.edges()) == hidden
