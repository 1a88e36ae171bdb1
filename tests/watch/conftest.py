import json
from datetime import timedelta
from functools import partial

import pytest

from lineway.api.watch_workers import describe_finding
from lineway.query.diagnosis import diagnose
from lineway.query.lookup import find_asset, find_pipeline
from lineway.store.feed import number_changes, read_changes
from lineway.watch.watcher import Watcher
from lineway.watch.watches import WatchRequest, add_watch
from tests.support.events import BEGINNING, fqn


class Watched:
    """A graph with a watcher whose clock the test sets, in hours as for events. Its messages stay in the queue."""

    def __init__(self, graph, position):
        self.graph, self.send, self.connection, self._position = graph, graph.send, graph.connection, position
        self._watcher = Watcher(self.connection, partial(describe_finding, self.connection))

    async def watch(self, table=None, channel="ops", hour=0, **request):
        await self.graph.drain()
        await self.connection.execute(
            "INSERT INTO channel VALUES ($1, '', '', '', '{}') ON CONFLICT DO NOTHING", channel
        )
        subject = (await find_asset(self.connection, fqn(table))).id if table else 0
        if "pipeline" in request:
            subject = await find_pipeline(self.connection, request["pipeline"])
        request = WatchRequest(channel=channel, asset=table and fqn(table), **request)
        watch = await add_watch(self.connection, request, subject, "test")
        made_at = BEGINNING + timedelta(hours=hour)
        await self.connection.execute("UPDATE watch SET made_at = $2 WHERE id = $1", watch.id, made_at)

    async def told_at(self, hour, lag_hours=0, minutes=3):
        """Lets some minutes pass, and returns the new messages."""
        await self.graph.drain()
        for minute in range(minutes):
            now = BEGINNING + timedelta(hours=hour, minutes=minute)
            await self._watcher.has_work(now)
            await self._watcher.take_turn(now, timedelta(hours=lag_hours), rested=True)
        rows = await self.connection.fetch("DELETE FROM delivery RETURNING message")
        self.messages = [json.loads(row["message"]) for row in rows]
        return [f"{each['type'].removeprefix('problem.')} {each['data']['summary']}" for each in self.messages]

    async def diagnose(self, table, hour):
        await self.graph.drain()
        asset = await find_asset(self.connection, fqn(table))
        return await diagnose(self.connection, asset, BEGINNING + timedelta(hours=hour))

    async def changes(self):
        """Returns the changes since the last call."""
        await self.graph.drain()
        after, self._position = self._position, await number_changes(self.connection)
        return await read_changes(self.connection, after, 10_000)


@pytest.fixture
async def watched(graph):
    return Watched(graph, await number_changes(graph.connection))
