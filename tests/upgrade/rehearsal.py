"""Upgrades a filled 0.1.0 under traffic and with two kills, and compares the result with a new installation's.

The long form: python -m tests.upgrade.rehearsal --events 1000000 [--filled FOLDER]
"""

import asyncio
import contextlib
import json
import math
import shutil
import signal
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import click

from lineway.base.config import KafkaConfig
from lineway.local.kafka import LocalKafka
from lineway.local.postgres import LocalPostgres
from lineway.store.database import connect
from tests.support.receiver import Receiver
from tests.support.running import eventually
from tests.support.servers import fetch, fresh_database
from tests.support.up import LINEWAY
from tests.upgrade.filling import PATIENCE_SECONDS, catch_up, fill, send_all
from tests.upgrade.history import OWNER
from tests.upgrade.outcome import assert_archived, assert_no_false_alert, assert_same_export
from tests.upgrade.release import Installation, install_release
from tests.upgrade.users import Users

WORKERS = ("resolver", "writer", "api")
SERVICES = ("gateway", *WORKERS)
_WAITING = "SELECT FROM pg_locks WHERE relation = 'content'::regclass AND NOT granted"


def fill_release(old, count):
    """Returns what `rehearse` needs to know of the installation, which is left stopped."""
    old.run("migrate")
    token, end = old.run("token", "create", "admin", "--scope", "admin"), datetime.now(UTC)
    old.start(*SERVICES)
    sent = fill(old.client("api", token), old.client("gateway", token), count, end)
    old.stop(*SERVICES)
    return {"token": token, "count": count, "end": end.isoformat(), "sent": sent}


class Upgrade:
    """Takes the steps of docs/operations.md, with `users` there throughout."""

    def __init__(self, old, new, users, database_url, say):
        self._old, self._new, self._users, self._database_url, self._say = old, new, users, database_url, say
        self._token = users.api.token

    def migrate(self):
        self._users.wait_until_shown()
        self._begin("migrating")
        asyncio.run(self._kill_while_migrating())
        self._say(f"Killed it after {len(fetch(self._database_url, 'TABLE _pogo_migration'))} migrations")
        self._users.let_some_through()
        self._new.run("migrate")

    def change_processes(self, webhook):
        users = self._users
        self._begin("changing processes")
        self._new.start(*SERVICES)
        users.gateway, users.api = self._new.client("gateway", self._token), self._new.client("api", self._token)
        self._old.stop(*SERVICES)
        users.api.call("POST", "/channels", {"name": "oncall", "url": webhook})
        users.api.call("POST", "/watches", {"owner": OWNER, "channel": "oncall"})
        users.wait_until_shown()

    def kill_half_way(self):
        self._begin("in the first half")
        self._wait_for(50)
        self._begin("around the kill")
        self._users.wait_until_shown()
        self._new.stop(*WORKERS, how=signal.SIGKILL)
        state = fetch(self._database_url, "SELECT stage, position, stop FROM evidence_upgrade")
        self._say(f"Killed the {', '.join(WORKERS)}. The upgrade's stage, position and end were {state[0]}")
        self._new.start(*WORKERS)
        self._users.api = self._new.client("api", self._token)
        self._users.wait_until_shown()

    def finish(self):
        self._begin("in the second half")
        self._wait_for(math.inf)
        self._begin("upgraded")
        self._users.wait_until_shown()
        self._users.stop()
        catch_up(self._users.api)

    def _begin(self, phase):
        self._say(f"Now {phase}")
        self._users.phase = phase

    async def _kill_while_migrating(self):
        """A reader of a table that only a late migration changes holds the command there, as a backup would."""
        async with connect(self._database_url) as reader, reader.transaction():
            await reader.execute("LOCK content IN ACCESS SHARE MODE")
            self._new.spawn("migrate")
            await asyncio.to_thread(eventually, lambda: fetch(self._database_url, _WAITING), PATIENCE_SECONDS)
            self._new.stop("migrate", how=signal.SIGKILL)

    def _wait_for(self, percent):
        """Returns once the upgrade has resolved this share of the archive, or has ended."""

        def reached():
            time.sleep(1)
            upgrade = self._users.api.get("/status")["upgrade"]
            return upgrade is None or (upgrade["percent"] if upgrade["stage"] == "events" else 100) >= percent

        eventually(reached, 4 * PATIENCE_SECONDS)


def fill_new(installation, filled):
    """Returns clients of the API and the gateway."""
    installation.run("migrate")
    token = installation.run("token", "create", "admin", "--scope", "admin")
    installation.start("gateway", "api")
    clients = installation.client("api", token), installation.client("gateway", token)
    fill(*clients, filled["count"], datetime.fromisoformat(filled["end"]))
    return clients


def rehearse(folder, database_url, kafka, filled, say=print):
    """`database_url` and `kafka` are those of the installation that `filled` describes. Returns its users."""
    with (
        ThreadPoolExecutor(1) as beside,
        Receiver() as alerts,
        Installation([install_release() / "venv/bin/lineway"], folder, database_url, kafka) as old,
        Installation(LINEWAY, folder, database_url, kafka) as new,
        fresh_database(database_url) as fresh_url,
        Installation(LINEWAY, folder, fresh_url) as fresh,
    ):
        old.start(*SERVICES)
        with Users(old.client("gateway", filled["token"]), old.client("api", filled["token"])) as users:
            upgrade = Upgrade(old, new, users, database_url, say)
            upgrade.migrate()
            upgrade.change_processes(alerts.url)
            filling = beside.submit(fill_new, fresh, filled)
            upgrade.kill_half_way()
            upgrade.finish()
        say(users.report())
        status = users.api.get("/status")
        assert (status["deadLetters"], status["lost"]) == (1, 0), status

        expected, ingest = filling.result()
        send_all(ingest, users.acknowledged)
        catch_up(expected)
        say("A new installation has taken the same events")
        say(f"The archive has every event, and {assert_archived(database_url, fresh_url):,} of them twice")
        assert users.false_all_clears(expected) == set()
        say(f"No all-clear was false, nor any of {assert_no_false_alert(alerts, expected)} alerts")
        say(f"The exports are equal, with {assert_same_export(users.api, expected, folder):,} records")
    return users


@contextlib.contextmanager
def _servers(folder):
    with LocalPostgres(folder / "postgres") as postgres, LocalKafka(folder / "kafka", anonymous=True) as broker:
        yield postgres.url, KafkaConfig(bootstrap_servers=broker.bootstrap_servers, partitions=2)


@click.command()
@click.option("--events", default=100_000)
@click.option("--filled", type=Path, help="Keeps the filled 0.1.0 in this folder, or takes it from there.")
def main(events, filled):
    began, folder = time.monotonic(), Path(tempfile.mkdtemp(prefix="lineway-upgrade-"))

    def say(text):
        click.echo(f"{time.monotonic() - began:5.0f} s  {text}")

    say(f"Logs and exports are in {folder}, which stays if the test fails")
    filled = filled or folder / "filled"
    if not (note := filled / "filled.json").exists():
        command = [install_release() / "venv/bin/lineway"]
        with _servers(filled) as servers, Installation(command, folder, *servers) as old:
            note.write_text(json.dumps(fill_release(old, events)))
    facts = json.loads(note.read_text())
    say(f"0.1.0 holds {facts['sent']:,} events")
    with _servers(shutil.copytree(filled, folder / "copy")) as (database_url, kafka):
        rehearse(folder, database_url, kafka, facts, say)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
