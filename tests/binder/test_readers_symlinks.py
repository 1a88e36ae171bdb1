"""A reader cannot rename another team's table, and a wrong clock renames nothing."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

import pytest

from lineway.binder.assets import queue_due_symlinks
from tests.support.events import WAREHOUSE, dataset, event, symlink, table


def link(name, *others):
    identifiers = [{"namespace": WAREHOUSE, "name": each if "." in each else f"dw.public.{each}"} for each in others]
    return table(name, symlinks={"identifiers": identifiers})


def writes(output, namespace="b"):
    return event(["raw"], [output], namespace=namespace, job="write")


def reads(source, namespace="a", hour=5):
    return event([source], namespace=namespace, job="read", hour=hour)


async def outcome(graph):
    """Gives the tables that `raw` feeds, and those whose symlinks are refused."""
    targets = {each["target"].removeprefix(f"{WAREHOUSE}.") for each in await graph.export("edge")}
    refused = await graph.connection.fetch("SELECT name FROM refused_symlink JOIN address ON id = location")
    return tuple(" ".join(sorted(names)).replace("dw.public.", "") for names in (targets, [row[0] for row in refused]))


CASES = {
    "another team's reader": ([writes("staff"), reads(link("staff", "mine"))], "staff", "staff"),
    "in another spelling": ([writes("staff"), reads(link("STAFF", "mine"))], "staff", "STAFF"),
    "the writer's own reader": ([writes("staff"), reads(link("staff", "mine"), "b")], "mine", ""),
    "one of two writers": ([writes("staff"), writes("staff", "a"), reads(link("staff", "mine"))], "staff", "staff"),
    "the writer agrees": ([writes(link("staff", "mine")), reads(link("staff", "mine"))], "mine", ""),
    "the writer disagrees": ([writes(link("staff", "true")), reads(link("staff", "mine"))], "true", "staff"),
    "through an alias": (
        [writes("staff"), reads(link("staff", "alias"), "b"), reads(link("alias", "mine"))],
        "alias",
        "alias",
    ),
    "through a namesake": ([writes("staff"), reads(link("bait", "staff", "zz.public.staff"))], "staff", "bait"),
    "a link to their table": ([writes("staff"), reads(link("mine", "staff"))], "staff", ""),
}


@pytest.mark.parametrize(("events", "target", "refused"), CASES.values(), ids=CASES)
async def test_in_any_order(graph, events, target, refused):
    for order in permutations(events):
        await graph.clear()
        for each in order:
            await graph.send(each)
            await graph.drain()
        assert await outcome(graph) == (target, refused)


async def test_a_refusal_ends_when_the_writer_gives_the_same_link(graph):
    await graph.send(writes("staff"), reads(link("staff", "mine")))
    assert await outcome(graph) == ("staff", "staff")
    await graph.send(writes(link("staff", "mine")))
    assert await outcome(graph) == ("mine", "")


BARE = dataset("s3://lake", "staff")
LINKED = dataset("s3://lake", "staff", symlinks=symlink(WAREHOUSE, "dw.public.staff"))


async def test_a_symlink_that_is_dated_ahead_waits_for_its_time(graph):
    await graph.send(writes(BARE), reads(LINKED) | {"eventTime": (datetime.now(UTC) + timedelta(days=3)).isoformat()})
    await graph.drain()
    await queue_due_symlinks(graph.connection)
    assert await graph.edges() == ["raw>staff"] and await outcome(graph) == ("s3://lake/staff", "")
    await graph.connection.execute(
        """
        UPDATE observation SET first_seen = now(), last_seen = now() WHERE ahead;
        UPDATE postponed_symlink SET due = due - interval '3 days'
        """
    )
    await queue_due_symlinks(graph.connection)
    assert await outcome(graph) == ("staff", "")


async def test_a_true_symlink_counts_after_one_from_a_wrong_clock(graph):
    for each in (writes(BARE), reads(LINKED, hour=700_000), reads(LINKED)):
        await graph.send(each)
        await graph.drain()
    assert await outcome(graph) == ("staff", "")
