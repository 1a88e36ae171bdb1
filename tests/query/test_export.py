import contextlib

import asyncpg

from lineway.api.export import MAX_EXPORTS
from tests.support.events import event
from tests.support.running import eventually


async def test_exports_that_wait_leave_other_routes_room_and_end_with_their_clients(api):
    api.send(event(["a"], ["b"]))
    http = api.lineway.http
    blocker = await asyncpg.connect(api.lineway.config.dsn)
    await blocker.execute("BEGIN; LOCK run")
    with contextlib.ExitStack() as clients:
        replies = [clients.enter_context(http.stream("GET", "/api/v1/export")) for _ in range(MAX_EXPORTS)]
        assert {reply.status_code for reply in replies} == {200}
        assert http.get("/api/v1/export").status_code == 503
        assert len(api.graph("a")["edges"]) == 1
    await blocker.close()
    for _ in range(3):
        assert eventually(lambda: http.get("/api/v1/export").text.count('"record":"edge"')) == 1
