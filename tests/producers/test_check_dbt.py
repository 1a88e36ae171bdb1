"""Judges `lineway check` by really applying each change to a dbt project in Postgres."""

import contextlib
import json
import os
import shutil
import subprocess
from collections import Counter
from urllib.parse import unquote, urlsplit

import asyncpg
import pytest
import uvloop

from tests.cli.commands import run
from tests.producers.recording.dbt import PACKAGES
from tests.producers.recording.saving import JOBS
from tests.support.environments import virtual_environment
from tests.support.running import running
from tests.support.servers import fresh_database

pytestmark = pytest.mark.slow
RIDERS, RIDES, PAID = (f"models/staging/{name}.sql" for name in ("stg_riders", "stg_rides", "paid_rides"))
TRAFFIC = "models/marts/station_traffic.sql"
WAYS_TO_REPORT = [[], ["--consume-structured-logs"]]
RENAME = (RIDES, "fare, status", "fare as price, status")


class Project:
    def __init__(self, folder, url):
        self.folder, self.url, self.address = shutil.copytree(JOBS / "dbt_bikes", folder), url, urlsplit(url)
        self.replace("profiles.yml", "dbname: warehouse", f"dbname: {self.address.path[1:]}")
        self.in_postgres(lambda connection: connection.execute((JOBS / "warehouse.sql").read_text()))

    def replace(self, path, old, new):
        text = (self.folder / path).read_text()
        assert text.count(old) == 1
        (self.folder / path).write_text(text.replace(old, new))

    @contextlib.contextmanager
    def edited(self, edits):
        originals = {path: (self.folder / path).read_text() for path, _, _ in edits}
        try:
            for edit in edits:
                self.replace(*edit)
            yield
        finally:
            for path, text in originals.items():
                (self.folder / path).write_text(text)

    def in_postgres(self, work):
        async def connected():
            connection = await asyncpg.connect(self.url)
            try:
                return await work(connection)
            finally:
                await connection.close()

        return uvloop.run(connected())

    def dbt(self, *command, server=None):
        address, tools = self.address, virtual_environment(*PACKAGES) / "bin"
        variables = {"PGPORT": str(address.port), "PGUSER": address.username, "PGPASSWORD": unquote(address.password)}
        variables |= {"PATH": f"{tools}{os.pathsep}{os.environ['PATH']}"}
        variables |= {"OPENLINEAGE_URL": server.url, "OPENLINEAGE_API_KEY": server.token} if server else {}
        results = self.folder / "target/run_results.json"
        results.unlink(missing_ok=True)
        done = subprocess.run(
            [*command, "--profiles-dir", "."], cwd=self.folder, env=os.environ | variables, capture_output=True
        )
        assert results.exists(), done.stdout
        return json.loads(results.read_text())["results"]

    def build(self, *command, server=None):
        """Builds everything afresh, and gives each table's status."""
        self.in_postgres(lambda connection: connection.execute("DROP SCHEMA IF EXISTS marts, history CASCADE"))
        results = self.dbt(*command, "build", server=server)
        nodes = json.loads((self.folder / "target/manifest.json").read_text())["nodes"]
        statuses = {each["unique_id"]: each["status"] for each in results}
        return {nodes[id]["alias"]: status for id, status in statuses.items() if id.startswith(("model.", "snapshot."))}

    def columns(self, statuses):
        """The values of each column of each table that was built."""

        async def read(connection):
            await connection.execute("SET search_path = marts, history")
            found = {}
            for table in (name for name, status in statuses.items() if status == "success"):
                rows = await connection.fetch(f"SELECT * FROM {table}")
                names = (name for name in dict(rows[0]) if not name.startswith("dbt_"))
                found |= {(table, name): Counter(row[name] for row in rows) for name in names}
            return found

        return self.in_postgres(read)


@pytest.fixture(scope="module")
def built(postgres, new_database, tmp_path_factory):
    """The project, its data, and a Lineway for each of the two ways in which dbt reports."""
    with contextlib.ExitStack() as stack:
        project = Project(tmp_path_factory.mktemp("dbt") / "bikes", stack.enter_context(fresh_database(postgres.url)))
        servers = []
        for options in WAYS_TO_REPORT:
            servers.append(server := stack.enter_context(running(stack.enter_context(new_database()))))
            statuses = project.build("dbt-ol", *options, server=server)
            assert set(statuses.values()) == {"success"}
            server.settle()
        for server in servers:
            assert check(project, server, [], 0)["tables"] == []
        yield project, project.columns(statuses), servers


def check(project, server, paths, status):
    manifest = project.folder / "target/manifest.json"
    return json.loads(run(server, "check", manifest, *paths, "--format", "json", status=status))


def leaf(name):
    return name.rpartition(".")[2]


@pytest.mark.parametrize(
    ("edits", "expected", "status"),
    [
        ([(RIDERS, "birth_date, ", "")], {"stg_riders dropped birth_date"}, 3),
        ([RENAME], {"stg_rides renamed fare price"}, 3),
        ([(PAID, "sum(amount)", "sum(amount * amount * -1)")], {"ride_facts recomputed paid"}, 3),
        ([(RIDERS, "full_name, ", "full_name, fax, ")], {"stg_riders added fax"}, 0),
        ([(RIDES, "status <> 'test'", "status = 'done'")], {"stg_rides rows"}, 3),
        (
            [RENAME, (TRAFFIC, "station_id, fare from", "station_id, price as fare from")],
            {"stg_rides renamed fare price"},
            0,
        ),
    ],
    ids=["dropped", "renamed", "recomputed", "added", "filtered", "renamed and mended"],
)
def test_a_check_lists_what_really_breaks_or_differs(built, edits, expected, status):
    project, before, servers = built
    with project.edited(edits):
        statuses = project.build("dbt")  # This compiles the manifest, and tells Lineway nothing.
    after = project.columns(statuses)
    broken = {table for table, state in statuses.items() if state != "success"}
    differing = {key for key, values in before.items() if key[0] not in broken and after.get(key) != values}

    for server in servers:
        reply = check(project, server, [path for path, _, _ in edits], status)
        (changed,) = reply["tables"]
        table = leaf(changed["asset"])
        assert {" ".join(filter(None, (table, *each.values()))) for each in changed["changes"]} == expected
        # A dashboard does not say which columns it shows.
        assert {leaf(each["assets"][-1]) for each in reply["blindSpots"]} <= {"revenue_board"}

        tables = {leaf(each["fqn"]): each for each in changed["assets"] if each["kind"] == "table"}
        really = {(name, column) for name, column in differing if name != table}
        assert tables.keys() == broken | {name for name, _ in really}
        listed = {(name, column["name"]) for name, each in tables.items() for column in each["columns"]}
        assert all(key in listed or tables[key[0]]["otherColumns"] for key in really)
        if not broken:  # A window or filter can leave the values as they were.
            taking = ((name, column) for name, each in tables.items() for column in each["columns"])
            assert {(name, column["name"]) for name, column in taking if column["effect"] == "direct"} <= really
        on_the_board = not tables.keys().isdisjoint({"city_revenue", "station_traffic"})
        assert any(each["kind"] == "dashboard" for each in changed["assets"]) == on_the_board


@pytest.mark.parametrize("options", WAYS_TO_REPORT, ids=["artifacts", "structured logs"])
def test_a_project_that_is_compiled_as_it_last_ran_changes_nothing(built, lineway, options):
    """From the second run on, incremental models, snapshots and materialised views run other SQL."""
    project = built[0]
    project.build("dbt-ol", *options, server=lineway)
    project.dbt("dbt-ol", *options, "build", server=lineway)
    project.dbt("dbt", "compile")
    lineway.settle()
    assert check(project, lineway, [], 0)["tables"] == []
