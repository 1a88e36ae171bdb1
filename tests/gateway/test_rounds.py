import asyncio

import pytest

from lineway.base.errors import TooLargeError, UnavailableError
from lineway.gateway import rounds as module
from lineway.gateway.rounds import Rounds


async def waiting(rounds, *events):
    task = asyncio.create_task(rounds.submit(events))
    await asyncio.sleep(0)
    return task


async def test_each_request_hears_of_its_own_events_and_a_late_one_waits_for_the_next_round():
    rounds, error = Rounds(), TooLargeError("no")
    first, second = await waiting(rounds, "a"), await waiting(rounds, "b", "c")
    taken = await rounds.next()
    late = await waiting(rounds, "d")
    assert taken.events == ["a", "b", "c"]
    taken.refused[2] = error
    taken.end()
    assert (await first, await second, late.done()) == ({}, {1: error}, False)
    (await rounds.next()).end()
    assert await late == {}


async def test_a_round_is_offered_again_until_its_time_is_up_and_then_names_the_cause(monkeypatch):
    monkeypatch.setattr(module, "DURABLE_SECONDS", 0.2)
    rounds = Rounds()
    request = await waiting(rounds, "a")
    taken = await rounds.next()
    taken.last_failure = "disk full"
    assert await rounds.next() is taken
    with pytest.raises(UnavailableError, match="disk full"):
        await request
    after = await waiting(rounds, "b")
    taken.end()  # too late, and no answer for anyone else
    following = await rounds.next()
    assert following.events == ["b"]
    following.end("down")
    with pytest.raises(UnavailableError, match="down"):
        await after


async def test_a_round_much_larger_than_the_last_leaves_some_to_the_next_with_their_own_answers(monkeypatch):
    monkeypatch.setattr(module, "_MOVABLE_SECONDS", 60)
    rounds, error = Rounds(), TooLargeError("no")
    requests = [await waiting(rounds, (number, "a"), (number, "b")) for number in range(10)]
    first = await rounds.next()
    late = await waiting(rounds, "late")
    assert await rounds.next() is first
    assert [number for number, _ in first.events[::2]] == [0, 1, 2, 3, 4]
    first.end()
    assert await asyncio.gather(*requests[:5]) == [{}] * 5
    assert not any(request.done() for request in requests[5:])
    second = await rounds.next()
    second.refused[second.events.index((7, "b"))] = error
    requests[5].cancel()
    second.end()
    assert await asyncio.gather(*requests[6:], late) == [{}, {1: error}, {}, {}, {}]


async def test_a_round_that_has_waited_long_is_taken_whole(monkeypatch):
    monkeypatch.setattr(module, "_MOVABLE_SECONDS", 0)
    rounds = Rounds()
    requests = [await waiting(rounds, number) for number in range(10)]
    (await rounds.next()).end()
    assert await asyncio.gather(*requests) == [{}] * 10


async def test_a_durable_round_is_answered_once_the_next_is_sent_or_at_once_if_none_waits(monkeypatch):
    monkeypatch.setattr(module, "_HELD_SECONDS", 60)
    rounds = Rounds()
    first = await waiting(rounds, "a")
    durable = await rounds.next()
    second = await waiting(rounds, "b")
    rounds.finish(durable)
    following = await rounds.next()
    await asyncio.sleep(0)
    assert (following.events, first.done()) == (["b"], False)
    rounds.sent()
    assert (await first, second.done()) == ({}, False)
    rounds.finish(following)
    await asyncio.sleep(0)
    assert second.result() == {}


async def test_a_durable_round_is_answered_as_stored_although_the_next_is_never_sent():
    rounds, error = Rounds(), TooLargeError("no")
    first = await waiting(rounds, "a", "b")
    durable = await rounds.next()
    second = await waiting(rounds, "c")
    durable.refused[1] = error
    rounds.finish(durable)
    assert (await first, second.done()) == ({1: error}, False)
    (await rounds.next()).end("down")
    with pytest.raises(UnavailableError):
        await second
