"""Today's `lineway up` opens a data folder of 0.1.0, and the commands in the docs of 0.1.0 work against it."""

import gzip
import json
import re
import shlex
import shutil
from types import SimpleNamespace

import pytest

from tests.cli.commands import run
from tests.support.events import dataset, event
from tests.support.poison import too_wide
from tests.support.running import eventually
from tests.support.servers import fetch
from tests.support.up import Up
from tests.upgrade.contents import assert_same, simple_run

pytestmark = pytest.mark.slow

COMMAND = re.compile(r"(?<![\w/.=-])lineway ([a-z][a-z-]*(?![\w/])(?:'[^'\n]*'|[^`|)>#\n'])*)")
# These start a server or reach another one, or the docs name them without arguments. Only their options are checked.
NOT_RUN = re.compile(
    r"(up|gateway|resolver|writer|api|publish|migrate|catalog import --openmetadata)\b.*"
    r"|why|explain|settings|settings map|catalog|catalog remove|correct|correct \.\.\.|correct add-edge"
)
STAND_INS = {
    "WORDS": "revenue",
    "[NAME]": "daily_revenue",
    "NAME...": "dw.shop.public.added",
    "SOURCE TARGET": "customers employee_new",
    "NAMESPACE RUN_ID": "jobs load-0",
    "NAMESPACE NAME": "mysql://db shop.customers",
    "NAME": "daily_revenue",
    "FILE": "columns.csv --service dw",
    "[--kafka] [--data-dir DIR] [--port N] [--demo]": "--kafka --data-dir folder --port 1 --demo",
    " ...": "",
}
# The column has a consumer, and the event behind the dead letter fails again.
EXIT_STATUSES = {"impact customers.email --fail-if-any": 3, "dead-letters retry --all": 1, "replay --from kafka": 1}


@pytest.fixture(scope="module")
def upgraded(released_command, tmp_path_factory):
    folder = tmp_path_factory.mktemp("upgraded") / "data"
    customers = dataset("mysql://db", "shop.customers", schema={"fields": [{"name": "email", "type": "text"}]})
    with Up(folder, "--kafka", "--demo", command=released_command) as old:
        old.lineway.send(event([customers], [dataset("mysql://db", "shop.employee_new")]))
        before = {record: old.lineway.export(record) for record in ("asset", "pipeline", "run")}
        edges = old.lineway.edges()
    with Up(folder, "--kafka") as new:
        yield SimpleNamespace(up=new, token=old.token, before=before, edges=edges)


def test_up_opens_the_folder_with_its_token_and_graph(upgraded):
    lineway = upgraded.up.lineway
    assert upgraded.up.token == upgraded.token
    eventually(lambda: lineway.get("/status")["upgrade"] is None)
    assert_same({record: lineway.export(record) for record in upgraded.before}, upgraded.before)
    assert lineway.edges() == upgraded.edges
    assert lineway.get("/status")["deadLetters"] == 0


def documented_commands(source):
    pages = [source / "README.md", *sorted(source.glob("docs/*.md"))]
    pages.sort(key=lambda page: page.name == "settings.md")  # Its commands hide tables that other pages ask about.
    found = [match.strip() for page in pages for match in COMMAND.findall(page.read_text().replace("\\\n", ""))]
    return list(dict.fromkeys(found))


def write_the_files_that_the_docs_name(source, folder):
    shutil.copytree(source / "examples", folder / "examples")
    shutil.copytree(source / "examples", folder / "archive")
    (folder / "events.jsonl.gz").write_bytes(gzip.compress(json.dumps(simple_run("zipped")).encode()))
    (folder / "settings.yaml").write_text(
        re.findall(r"```yaml\n(.*?)```", (source / "docs/settings.md").read_text(), re.S)[0]
    )
    (folder / "columns.csv").write_text("table_catalog,table_schema,table_name,column_name\nshop,public,orders,id\n")


def test_the_commands_in_the_docs_of_the_release_still_work(upgraded, release, database_url, tmp_path, monkeypatch):
    lineway, commands = upgraded.up.lineway, documented_commands(release / "source")
    assert len(commands) > 80
    write_the_files_that_the_docs_name(release / "source", tmp_path)
    monkeypatch.chdir(tmp_path)
    fetch(database_url, "CREATE TABLE crawled (id int)")
    lineway.configure(tableAliases={"trino.hive": "lake.default"})
    lineway.send(too_wide())
    stand_ins = {
        "crawl URL": f"crawl {database_url} --service dw",
        "postgresql://reader@warehouse/shop": database_url,
        "9f3c51d07a2be846": lineway.get("/dead-letters")["items"][0]["id"],
        " ID": " " + lineway.call("POST", "/tokens", {"name": "spare", "scopes": ["read"]})["id"],
        **STAND_INS,
    }
    for command in commands:
        line = command
        for placeholder, value in stand_ins.items():
            line = line.replace(placeholder, value)
        arguments = [*shlex.split(line), *(["--help"] if NOT_RUN.fullmatch(command) else [])]
        run(lineway, *arguments, status=EXIT_STATUSES.get(command, 0), stdin=json.dumps(simple_run("piped")))
