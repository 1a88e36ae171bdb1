"""The evidence that 0.1.0 stored becomes, by itself, what today's code would have made of the same events."""

import signal

import pytest

from tests.cli.commands import run
from tests.producers.truth import captures, read_capture
from tests.support.events import dataset, event
from tests.support.running import eventually, running
from tests.support.servers import fetch
from tests.support.up import LINEWAY
from tests.support.workload import workload
from tests.upgrade.contents import events_of_every_kind, simple_run
from tests.upgrade.release import Installation

pytestmark = pytest.mark.slow
# The release did not record tokens.
EVIDENCE = [
    "SELECT to_jsonb(observation) - 'token' FROM observation",
    "SELECT to_jsonb(run) - '{tokens,first_arrived,last_arrived,previous_variant}'::text[] FROM run",
]
RENAMED = event(["a"], [dataset("bigquery", "project.sales.orders$20260301")], job="partition")


def captured_events():
    """The release refused an event that has an input without a name."""
    events = [each for capture in captures() for each in read_capture(capture.path)]
    return [each for each in events if all("name" in source for source in each.get("inputs") or ())]


def evidence(database_url):
    return [sorted(fetch(database_url, query)) for query in EVIDENCE]


def test_the_upgrade_survives_a_kill_and_equals_a_fresh_ingest(
    released_command, database_url, kafka_config, migrated_url, tmp_path
):
    stored, unwritten = (
        [*events_of_every_kind(), RENAMED, *captured_events(), *workload(4000, seed=1)],
        workload(40, seed=2),
    )
    with Installation(released_command, tmp_path, database_url, kafka_config) as old:
        old.run("migrate")
        token = old.run("token", "create", "admin", "--scope", "admin")
        old.start("gateway", "resolver", "writer", "api")
        admin = old.client("api", token)
        for start in range(0, len(stored), 200):
            old.send(token, *stored[start : start + 200])
        (old_name,) = [each["fqn"] for each in admin.export("asset") if each["fqn"].endswith("$20260301")]
        old.stop("writer")
        old.send(token, *unwritten)
        eventually(lambda: admin.get("/status")["lag"]["resolver"] == 0)
        old.stop("resolver")

    with Installation(LINEWAY, tmp_path, database_url, kafka_config) as new:
        new.run("migrate")
        new.start("binder")
        eventually(lambda: not fetch(database_url, "SELECT FROM work"))
        new.stop("binder")
        new.start("api")  # With no binder, the upgrade waits after its first step.
        admin = new.client("api", token)
        percent = eventually(lambda: admin.get("/status")["upgrade"]["percent"])
        assert f"{percent}% of events" in run(admin, "status")
        new.stop("api", how=signal.SIGKILL)
        new.start("gateway", "resolver", "writer", "api")
        admin = new.client("api", token)
        new.send(token, live := simple_run("live"))
        eventually(lambda: admin.get("/status")["upgrade"] is None)
        graph = admin.export()
        assert admin.get("/asset", fqn=old_name)["fqn"] == old_name.removesuffix("$20260301")
        assert admin.get("/status")["deadLetters"] == 0

    with running(migrated_url) as fresh:
        fresh.send(*stored, *unwritten, live)
        assert graph == fresh.export()
    assert evidence(database_url) == evidence(migrated_url)
