from types import SimpleNamespace

import asyncpg
import pytest

from lineway.store.database import connect
from lineway.writer import deadline


async def test_a_batch_that_is_merely_slow_gets_through_on_a_later_try(database_url, monkeypatch):
    monkeypatch.setattr(deadline, "SHORTEST_SECONDS", 0.02)
    limit = deadline.Deadline()

    async def write(seconds):
        async with connect(database_url) as connection:
            with limit.enforced(connection, {1}):
                return await connection.fetchval("SELECT true FROM pg_sleep($1)", seconds)

    with pytest.raises(asyncpg.ConnectionDoesNotExistError):
        await write(60)
    for _ in range(8):
        try:
            assert await write(0.1)
            return
        except asyncpg.ConnectionDoesNotExistError:
            continue
    pytest.fail("the deadline never grew")


async def test_an_outage_during_one_batch_does_not_lengthen_the_deadline_of_another(database_url, monkeypatch):
    monkeypatch.setattr(deadline, "SHORTEST_SECONDS", 0.02)
    limit = deadline.Deadline()
    hours = iter(range(0, 20_000, 3600))
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=lambda: next(hours)))
    async with connect(database_url) as connection:
        with pytest.raises(ConnectionError), limit.enforced(connection, {1}):
            raise ConnectionError
        with pytest.raises(asyncpg.ConnectionDoesNotExistError), limit.enforced(connection, {2}):
            await connection.execute("SELECT pg_sleep(20)")
