import contextlib

import asyncpg

from lineway.api.export import MAX_EXPORTS, MAX_EXPORTS_OF_A_CALLER
from tests.support.events import event
from tests.support.running import eventually


async def test_exports_that_wait_leave_other_routes_room_and_end_with_their_clients(api):
    api.send(event(["a"], ["b"]))
    http = api.lineway.http
    other = {"Authorization": f"Bearer {api.lineway.new_token('read')}"}
    blocker = await asyncpg.connect(api.lineway.config.dsn)
    await blocker.execute("BEGIN; LOCK run")
    with contextlib.ExitStack() as clients:

        def start(**options):
            return clients.enter_context(http.stream("GET", "/api/v1/export", **options)).status_code

        assert [start() for _ in range(MAX_EXPORTS)] == [200] * MAX_EXPORTS_OF_A_CALLER + [503]
        assert [start(headers=other) for _ in range(2)] == [200, 503]
        assert len(api.graph("a")["edges"]) == 1
    await blocker.close()
    for _ in range(3):
        assert eventually(lambda: http.get("/api/v1/export").text.count('"record":"edge"')) == 1
