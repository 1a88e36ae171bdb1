import asyncio

import pytest

from lineway.base import tasks
from lineway.base.tasks import Worker


async def hang_through_one_cancellation():
    try:
        await asyncio.Event().wait()
    finally:
        await asyncio.Event().wait()  # as a rollback does on a silent server


async def leak_a_cancellation():
    raise asyncio.CancelledError


async def lose_the_connection():
    raise ConnectionResetError


@pytest.mark.parametrize("mishap", [hang_through_one_cancellation, leak_a_cancellation, lose_the_connection])
async def test_a_session_is_started_again_and_is_not_ready_meanwhile(mishap, monkeypatch):
    monkeypatch.setattr(tasks, "STUCK_SECONDS", 0.05)
    monkeypatch.setattr(tasks, "_CANCEL_SECONDS", 0.01)
    problems = []

    async def session(worker):
        problems.append(worker.problem)
        worker.beat()
        if len(problems) == 1:
            await mishap()

    worker = Worker("test", session, (OSError,))
    await worker.start()
    assert [bool(problem) for problem in (*problems, worker.problem)] == [True, True, False]


async def test_a_bug_is_raised():
    async def session(worker):
        raise KeyError

    with pytest.raises(KeyError):
        await Worker("test", session, (OSError,)).start()
