"""`lineway catalog`: register the tables that exist, from files or live databases."""

import asyncio
import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import click
from rich.text import Text

from lineway.base.errors import LinewayError
from lineway.cli.progress import counting, wait_until_applied
from lineway.cli.settings import fetch_settings
from lineway.cli.terminal import counted, notes, print_table, printable, tell
from lineway.cli.uploads import retrying_for
from lineway.client import Lineway
from lineway.integrations.catalog.cells import Defaults
from lineway.integrations.catalog.importing import read_tables
from lineway.integrations.catalog.tables import ENTRY_PARTS, PackedTables
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.services import Services
from lineway.rules.naming.settings import NamingRules

ROUTE = "/api/v1/catalog"
BATCH_TABLES = 5_000
BATCH_BYTES = 4 << 20
LISTED_LOOK_ALIKES = 10
RETRY_SECONDS = 30
SCHEMES_THAT_NAME_DATABASES = ("postgres", "redshift", "snowflake", "mssql", "bigquery", "trino")
PASSWORD_VARIABLE = "LINEWAY_CRAWL_PASSWORD"

dry_run_option = click.option("--dry-run", is_flag=True, help="List the tables that were read, and register none.")
kind_option = click.option("--kind", type=click.Choice(["table", "topic", "path"]), default="table")


@click.group()
def catalog() -> None:
    """Register existing tables. The catalog completes short names and gives spellings, columns and locations."""


@catalog.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path), required=False)
@click.option("--service", default="", help="For tables whose service the file does not give.")
@click.option("--database", default="", help="For tables whose database the file does not give.")
@click.option("--schema", default="", help="For tables whose schema the file does not give.")
@click.option("--openmetadata", "url", metavar="URL", help="Read this server, with LINEWAY_OPENMETADATA_TOKEN.")
@click.option("--every", type=click.FloatRange(1), metavar="SECONDS", help="With --openmetadata: keep importing.")
@click.option("--no-settings", is_flag=True, help="With --openmetadata: leave its OpenLineage settings out.")
@dry_run_option
def import_(
    file: Path | None, url: str | None, every: float | None, no_settings: bool, dry_run: bool, **defaults: str
) -> None:
    """Register the tables of a CSV, JSON or YAML FILE, such as a dump of information_schema.columns.

    With --openmetadata, register that catalog's services, tables, topics and containers instead.
    """
    if url and not file and not any(defaults.values()):
        from lineway.cli.openmetadata import import_openmetadata

        return asyncio.run(import_openmetadata(url, every, not no_settings, dry_run))
    if not file or url or every or no_settings:
        raise click.UsageError("Give either a FILE or --openmetadata URL, each with its own options")
    with notes.status("Reading"):
        tables, system_tables, lacking_database, look_alikes = read_tables(file, Defaults(**defaults))
    if system_tables:
        tell(f"Left out {counted(system_tables, 'table')} of system schemas such as information_schema")
    for first, second in look_alikes[:LISTED_LOOK_ALIKES]:
        tell(f"{first} and {second} are taken for two tables; if they are one, spell them alike")
    if len(look_alikes) > LISTED_LOOK_ALIKES:
        tell(f"The same goes for {counted(len(look_alikes) - LISTED_LOOK_ALIKES, 'more pair')}")
    if dry_run:
        return _list(tables)
    client = Lineway()
    if lacking_database:
        _check_database_is_optional(client, lacking_database)
    _register(client, tables)
    return wait_until_applied(client)


@catalog.command(epilog=f"To keep the password out of the process list, put it in {PASSWORD_VARIABLE}.")
@click.argument("url")
@click.option("--service", help="The default is the service that the database's address has now.")
@click.option("--schema", "schemas", multiple=True, help="Only this schema; may be repeated.")
@click.option("--namespace", "others", multiple=True, help="Another address that jobs use for it; may be repeated.")
@dry_run_option
def crawl(url: str, service: str | None, schemas: tuple[str, ...], others: tuple[str, ...], dry_run: bool) -> None:
    """Register the tables and views of the database at URL, and record its address with the service.

    URL is like postgresql://user@host/database or mysql://user@host. The password goes only to that database.
    """
    from lineway.integrations.catalog.crawler import Database  # SQLAlchemy is slow to load.

    database, client = Database(url, os.environ.get(PASSWORD_VARIABLE)), Lineway()
    addresses = [database.namespace, *(parse_namespace(other).text for other in others)]
    service = _service_for(client, addresses, service)
    with notes.status("Connecting") as status:
        tables = PackedTables(
            database.tables(service, schemas, lambda schema: status.update(Text(f"Reading {printable(schema)}")))
        )
    if not tables:
        raise LinewayError(f"This user sees no tables at {database.namespace}; check the database and its grants")
    if dry_run:
        return _list(tables)
    began = _register(client, tables, crawled=True)
    if dropped := client.call("POST", f"{ROUTE}/crawls", json={"places": database.places_read, "began": began})[
        "count"
    ]:
        click.echo(f"Marked {counted(dropped, 'table')} as dropped since the last crawl")
    client.call("POST", f"{ROUTE}/services", json={"services": [{"name": service, "namespaces": addresses}]})
    click.echo(printable(f"Datasets of {', '.join(addresses)} now belong to {service}"))
    return wait_until_applied(client)


@catalog.command()
@click.argument("names", nargs=-1, required=True)
@kind_option
def add(names: tuple[str, ...], kind: str) -> None:
    """Register tables or topics by their FQNs, or paths by their URIs. One that is there already stays as it is."""
    client = Lineway()
    reply = client.call("PUT", f"{ROUTE}/{kind}s", params={"keep": ENTRY_PARTS}, json=_entries(names, kind))
    click.echo(f"Registered {counted(reply['count'], kind)}")
    wait_until_applied(client)


@catalog.command()
@click.argument("names", nargs=-1, required=True)
@kind_option
def remove(names: tuple[str, ...], kind: str) -> None:
    """Take entries out of the catalog. The lineage that events gave them stays."""
    client, names = Lineway(), tuple(dict.fromkeys(names))
    removed = sum(
        client.call("POST", f"{ROUTE}/remove", json=_entries(names[start : start + BATCH_TABLES], kind))["count"]
        for start in range(0, len(names), BATCH_TABLES)
    )
    click.echo(f"Removed {counted(removed, kind)}")
    wait_until_applied(client)
    if removed < len(names):
        raise LinewayError(f"Not in the catalog: {len(names) - removed:,} of the names. Names are case-sensitive here.")


@catalog.command()
@click.option("--forget", metavar="SERVICE", help="Drop the addresses recorded for this service; its tables stay.")
def services(forget: str | None) -> None:
    """List the addresses that crawls have recorded."""
    client = Lineway()
    recorded = _recorded_services(client)
    if forget is None:
        print_table(["Service", "Address"], ((name, each) for name in recorded for each in recorded[name]))
    elif recorded.get(forget):
        client.call("PUT", f"{ROUTE}/services", json={"services": [{"name": forget, "namespaces": []}]})
        click.echo(printable(f"Forgot {', '.join(recorded[forget])}"))
        wait_until_applied(client)
    else:
        raise LinewayError(f"No address is recorded for {forget!r}")


def _check_database_is_optional(client: Lineway, services: set[str]) -> None:
    """Refuse tables without a database on a platform whose events name one, since no event would match them."""
    recorded = [(address, name) for name, addresses in _recorded_services(client).items() for address in addresses]
    mapped = fetch_settings(client).namespace_to_service_mapping.items()
    for address, service in [*mapped, *recorded, *((name, name) for name in services)]:
        if service in services and parse_namespace(address).scheme in SCHEMES_THAT_NAME_DATABASES:
            raise LinewayError(f"The file gives no database, which tables of {address} have; name one with --database")


def _service_for(client: Lineway, addresses: list[str], wanted: str | None) -> str:
    """Choose the service for crawled tables. Events match them only in the service that their address leads to."""
    recorded = _recorded_services(client)
    crawled = {address: [name for name in recorded if address in recorded[name]] for address in addresses}
    known = Services(NamingRules(settings=fetch_settings(client), catalog_services=crawled))
    for address in addresses:
        found = known.of(address, "")
        if found.rule != "unmapped" and found.name != (wanted := wanted or found.name):
            by_crawl = found.rule == "catalog address"
            undo = f"catalog services --forget {found.name}" if by_crawl else f"settings map {address} {wanted}"
            raise LinewayError(f"{address} belongs to {found.name}. Use that service, or first run: lineway {undo}")
    return wanted or addresses[0]


def _recorded_services(client: Lineway) -> dict[str, list[str]]:
    return {each["name"]: each["namespaces"] for each in client.get(f"{ROUTE}/services")["services"]}


def _entries(names: Sequence[str], kind: str) -> dict[str, Any]:
    return {f"{kind}s": [{"uri" if kind == "path" else "fqn": name} for name in names]}


def _list(tables: PackedTables) -> None:
    for table in tables:
        columns = ", ".join(f"{column.name} {column.type or ''}".rstrip() for column in table.columns)
        click.echo(printable(f"{table.fqn} ({columns})" + (f" at {table.location}" if table.location else "")))
    click.echo(f"Dry run: {counted(len(tables), 'table')} would be registered")


def _register(client: Lineway, tables: PackedTables, crawled: bool = False) -> str:
    """Returns the server's time of the first batch."""
    retrying, done, began = retrying_for(RETRY_SECONDS), 0, ""
    params = {"keep": tables.absent_parts, "crawled": crawled}
    headers = {"Content-Type": "application/json"}
    put = partial(client.call, "PUT", f"{ROUTE}/tables", params=params, headers=headers)
    with counting("Registering") as show_count:
        for batch in tables.batches(BATCH_TABLES, BATCH_BYTES):
            show_count("table", done, len(tables))
            body = b'{"tables":[%s]}' % b",".join(batch)
            try:
                reply = retrying(put, content=body)
            except LinewayError as error:
                raise LinewayError(f"{error} ({done:,} of {len(tables):,} tables were registered)") from None
            done, began = done + len(batch), began or reply["at"]
    found = f"{counted(done, 'table')} with {counted(tables.columns, 'column')}"
    click.echo(printable(f"Registered {found}, such as {next(iter(tables)).fqn}"))
    return began
