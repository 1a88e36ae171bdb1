import asyncpg
import pytest

from lineway.store.database import connect
from lineway.writer import deadline


async def test_a_batch_that_is_merely_slow_gets_through_on_a_later_try(database_url, monkeypatch):
    monkeypatch.setattr(deadline, "SHORTEST_SECONDS", 0.02)
    limit = deadline.Deadline()

    async def write(seconds):
        async with connect(database_url) as connection:
            with limit.enforced(connection, adapt=True):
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
