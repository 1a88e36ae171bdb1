"""The stages that turn events into a graph, called directly on real Postgres: no HTTP, and no background work."""

import contextlib
import json

from lineway.admin import catalog
from lineway.api.database import open_pool
from lineway.api.export import export_lines
from lineway.binder.passes import Binder
from lineway.ingest.stages import admit, store_events
from lineway.rules.catalog_entries import CatalogTable
from lineway.rules.lineage.memo import memo
from lineway.rules.naming.addresses import address_of
from lineway.rules.naming.settings import LineageSettings
from lineway.store.database import connect_worker
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import save_settings

_DATA_TABLES = (
    "address content query observation run chunk dead_letter column_name catalog_service correction work binding asset "
    "pipeline variant asset_use contest edge long_write long_feed long_edge"
)


class Graph:
    def __init__(self, connection, pool):
        self.connection, self.pool = connection, pool
        self.forget()

    def forget(self):
        """Empties every cache."""
        memo.clear()
        address_of.cache_clear()
        self.writer, self.binder = EvidenceWriter(self.connection), Binder(self.connection)

    async def clear(self):
        await self.connection.execute("".join(f"DELETE FROM {table};" for table in _DATA_TABLES.split()))
        await self.configure()
        self.forget()

    async def send(self, *events):
        assert not await store_events(self.writer, [admit(json.dumps(event).encode()) for event in events])

    async def configure(self, **settings):
        await save_settings(self.connection, LineageSettings.model_validate(settings))

    async def register(self, *tables):
        await catalog.register(self.connection, [_table(table) for table in tables])

    async def unregister(self, *tables):
        await catalog.unregister(self.connection, [_table(table) for table in tables])

    async def export(self, record=None):
        await self.binder.drain()
        lines = b"".join([part async for part in export_lines(self.pool)]).splitlines()
        return [each for each in map(json.loads, lines) if record in (None, each["record"])]

    async def names(self, record="asset"):
        return sorted(each["fqn"] for each in await self.export(record))

    async def edges(self, current=True):
        """As `source>target`, each by the last part of its name."""
        edges = await self.export("edge")
        return sorted(f"{_short(e['source'])}>{_short(e['target'])}" for e in edges if e["current"] == current)

    async def columns(self):
        """As `table.column>table.column`, with `~` for an indirect edge and `*` for the whole table."""
        return sorted(
            f"{_short(e['source'])}.{c['source']}{'>' if c['type'] == 'DIRECT' else '~'}"
            f"{_short(e['target'])}.{c['target'] or '*'}"
            for e in await self.export("edge")
            for c in e["columns"]
        )


def _table(table):
    return CatalogTable.model_validate({"fqn": table} if isinstance(table, str) else table)


def _short(name):
    return name.replace("/", ".").rpartition(".")[2]


@contextlib.asynccontextmanager
async def open_graph(database_url):
    pool = await open_pool(database_url)
    try:
        async with connect_worker(database_url) as connection:
            await connection.execute("SET synchronous_commit = off")
            yield Graph(connection, pool)
    finally:
        pool.terminate()
