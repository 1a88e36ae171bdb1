"""The stages that turn events into a graph, called directly on real Postgres: no HTTP, and no background work."""

import contextlib
import itertools
import json
import logging
import sys
from logging.handlers import BufferingHandler

import msgspec

from lineway.admin import catalog
from lineway.admin.corrections import CorrectionRequest, make_correction, undo_correction
from lineway.api.database import open_pool
from lineway.api.export import export_lines
from lineway.binder.binder import Binder
from lineway.ingest.stages import admit, store_events
from lineway.query.column_names import find_column
from lineway.query.edges import View
from lineway.query.graph import pipeline_graph
from lineway.query.impact import impact
from lineway.query.lookup import find_asset, find_pipeline
from lineway.query.paging import Page
from lineway.query.walk import DOWN, UP
from lineway.rules.catalog_entries import CatalogTable
from lineway.rules.lineage.memo import memo
from lineway.rules.naming.addresses import address_of
from lineway.rules.naming.settings import LineageSettings
from lineway.store.database import connect_worker
from lineway.store.evidence import EvidenceWriter
from lineway.store.settings import save_settings

_tables_to_empty = {}  # by database URL


class Graph:
    def __init__(self, connection, pool, tables):
        self.connection, self.pool, self._tables = connection, pool, tables
        self.forget()

    def forget(self):
        """Empties every cache, as a restart would."""
        memo.clear()
        address_of.cache_clear()
        self.writer, self.binder = EvidenceWriter(self.connection), Binder(self.connection)

    async def clear(self):
        # One statement empties them all, so that foreign keys cannot dictate an order.
        deletions = ", ".join(f"emptied{n} AS (DELETE FROM {table})" for n, table in enumerate(self._tables))
        await self.connection.execute(f"WITH {deletions} SELECT")
        await self.configure()
        self.forget()

    async def drain(self, *, failing=False):
        """Lets the binder do all queued work. Unless `failing`, any error of the binder fails the test.

        The binder survives its errors, so they show only as a dead letter, a warning or a rollback.
        """
        statements, log = [], BufferingHandler(capacity=sys.maxsize)
        log.setLevel(logging.WARNING)
        logging.getLogger("lineway").addHandler(log)
        try:
            with self.connection.query_logger(lambda logged: statements.append(logged)):
                await self.binder.drain()
        finally:
            logging.getLogger("lineway").removeHandler(log)
        if not failing:
            reasons = [row["reason"] for row in await self.connection.fetch("SELECT reason FROM dead_letter")]
            assert not reasons, f"There are dead letters: {reasons}"
            assert not log.buffer, f"The binder logged: {[log.format(record) for record in log.buffer]}"
            undone = [each.exception or each.query for each in statements if each.exception or "ROLLBACK" in each.query]
            assert not undone, f"The binder met an error: {undone}"

    async def send(self, *events, token=0):
        assert not await store_events(self.writer, [admit(json.dumps(event).encode(), token) for event in events])

    async def configure(self, **settings):
        await save_settings(self.connection, LineageSettings.model_validate(settings))

    async def register(self, *tables):
        await catalog.register(self.connection, [_table(table) for table in tables])

    async def unregister(self, *tables):
        await catalog.unregister(self.connection, [_table(table) for table in tables])

    async def correct(self, **request):
        await self.drain()
        return await make_correction(self.connection, CorrectionRequest(**request), "test")

    async def undo(self, correction):
        await undo_correction(self.connection, correction.id, "test")

    async def export(self, record=None, *, failing=False):
        await self.drain(failing=failing)
        lines = b"".join([part async for part in export_lines(self.pool)]).splitlines()
        return [each for each in map(json.loads, lines) if record in (None, each["record"])]

    async def edges_at(self, times, past=False):
        """For each time, every edge that `GET /api/v1/graph?at=TIME&columns=true` shows, as in its JSON."""
        pipelines = [await find_pipeline(self.connection, name) for name in await self.names("pipeline")]
        found = {time: [] for time in times}
        for time, pipeline in itertools.product(found, pipelines):
            view = View(at=time, past=past, columns=True)
            graph = await pipeline_graph(self.connection, view, pipeline, {UP: 0, DOWN: 0}, Page(0, 10_000))
            found[time] += msgspec.json.decode(msgspec.json.encode(graph.edges))
        return found

    async def impact(self, asset, column=None, depth=10_000, limit=None, *, failing=False, drained=True):
        """What `GET /api/v1/impact` answers, as in its JSON."""
        if drained:
            await self.drain(failing=failing)
        async with self.pool.acquire() as connection:
            start = await find_asset(connection, asset)
            found = column and await find_column(connection, start, column)
            reply = await impact(connection, View(columns=True), start, found, depth, Page.of_edges(None, limit))
        return msgspec.json.decode(msgspec.json.encode(reply))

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


async def _empty_tables(connection):
    rows = await connection.fetch("SELECT relid::regclass::text AS name FROM pg_stat_user_tables")
    return [row["name"] for row in rows if not await connection.fetchval(f"SELECT EXISTS (TABLE {row['name']})")]


@contextlib.asynccontextmanager
async def open_graph(database_url):
    """A database must be new when it is first opened: `Graph.clear` spares the tables that migrations have filled."""
    pool = await open_pool(database_url)
    try:
        async with connect_worker(database_url) as connection:
            await connection.execute("SET synchronous_commit = off")
            if database_url not in _tables_to_empty:
                _tables_to_empty[database_url] = await _empty_tables(connection)
            yield Graph(connection, pool, _tables_to_empty[database_url])
    finally:
        pool.terminate()
