"""Measures the database bytes of warm events that are stored one by one: `python -m tests.bench.single_events`."""

import asyncio
import tempfile
from pathlib import Path

from lineway.admin.chunk_merging import merge_small_chunks
from lineway.ingest.stages import admit, store_events
from lineway.store.migrate import migrate_database
from tests.bench.workloads import Warehouse
from tests.support.graph import open_graph
from tests.support.servers import fresh_database, postgres_server

EVENTS_A_MINUTE = 600


async def bytes_per_event(url, batch_size, merging):
    await migrate_database(url)
    workload = Warehouse()
    async with open_graph(url) as graph:

        async def store(rounds):
            """Returns how many events it stored, and the database's size after them."""
            events = [admit(body) for _, body in workload.next_rounds([0] * rounds).messages]
            for start in range(0, len(events), batch_size):
                await store_events(graph.writer, events[start : start + batch_size])
                if start % EVENTS_A_MINUTE == 0:  # This is when the background workers and autovacuum would run.
                    await graph.drain()
                    if merging:
                        await merge_small_chunks(graph.connection)
                    await graph.connection.execute("VACUUM")
            await graph.drain()
            await graph.connection.execute("VACUUM")
            return len(events), await graph.connection.fetchval("SELECT pg_database_size(current_database())")

        _, before = await store(2)
        events, after = await store(3)
        return (after - before) / events


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, postgres_server(Path(folder) / "postgres") as server:
        for label, batch_size, merging in (("batches", 500, True), ("singly", 1, True), ("never merged", 1, False)):
            with fresh_database(server.url) as url:
                print(f"{label}: {asyncio.run(bytes_per_event(url, batch_size, merging)):.0f} bytes an event")
