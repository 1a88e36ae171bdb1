import json

import pytest

from tests.support.events import event


async def test_a_run_that_the_binder_cannot_derive_is_a_dead_letter_and_costs_no_other(graph):
    start = event([f"in{n}" for n in range(501)], [], "START", run="wide")
    complete = event([], [f"out{n}" for n in range(501)], run="wide", hour=1)
    await graph.send(start, *(event(["a"], [f"x{n}"], job=f"job{n}") for n in range(200)), complete)
    assert len(await graph.export("edge", failing=True)) == 200
    ((stage, reason, body),) = await graph.connection.fetch("SELECT stage, reason, body FROM dead_letter")
    assert (stage, json.loads(body)) == ("binder", complete)
    assert "pairs of datasets" in reason
    with pytest.raises(AssertionError, match="dead letters"):  # Every test that expects none relies on this.
        await graph.drain()
