import json

import pytest

from lineway.admin.tags import tracking
from lineway.admin.tags.people import TagRequest, put_tag, remove_tag
from lineway.admin.tags.tracking import begin_tracking, track_origins, track_watched_tags
from lineway.query.lookup import find_asset
from lineway.store.feed import number_changes, read_changes
from lineway.watch.watches import WatchRequest, add_watch
from tests.cli.commands import run
from tests.query.test_tags import OVERWRITE, copy, labelled, places
from tests.support.events import WAREHOUSE, dataset, event, fqn, table
from tests.support.receiver import Receiver
from tests.support.running import eventually

SOURCE = labelled("source", "pii")


async def watch(graph):
    await graph.drain()
    await graph.connection.execute("INSERT INTO channel VALUES ('privacy', '', '', '', '{}')")
    await add_watch(graph.connection, WatchRequest(channel="privacy", tag="PII"), 0, "test")
    await begin_tracking(graph.connection, "pii")


async def told(graph, *events):
    """Returns the places in each new message."""
    if events:
        await graph.send(*events)
    await graph.drain()
    await track_watched_tags(graph.connection)
    rows = await graph.connection.fetch("DELETE FROM delivery RETURNING message")
    return [places(json.loads(row["message"])["data"]["columns"]) for row in rows]


async def test_a_watch_is_told_once_of_each_new_place_and_again_if_masking_is_undone(graph):
    first, second = copy(SOURCE, "a", mail="email"), copy("a", "b", contact="mail")
    await graph.send(first)
    await watch(graph)
    assert await told(graph) == []
    assert await told(graph, second, copy("b", "c", to="contact")) == [["b.contact", "c.to"]]
    assert await told(graph, first, second, copy("a", "b", hour=1, contact="mail")) == []
    assert await told(graph, copy("a", "b", hour=2, masking=True, contact="mail")) == []
    assert await told(graph, copy("a", "b", hour=3, contact="mail")) == [["b.contact", "c.to"]]


async def test_a_run_without_column_lineage_does_not_make_the_next_one_news(graph):
    await graph.send(copy(SOURCE, "a", mail="email"), copy("a", "b", contact="mail"))
    await watch(graph)
    assert await told(graph, event([SOURCE], [table("a", **OVERWRITE)], job="load_a", hour=1)) == []
    assert await told(graph, copy(SOURCE, "a", hour=2, mail="email")) == []


async def test_a_watch_hears_once_that_its_tag_is_in_too_many_places(graph, monkeypatch):
    await graph.send(copy(SOURCE, "a", mail="email"))
    await watch(graph)
    with monkeypatch.context() as patch:
        patch.setattr(tracking, "MAX_OFFSET", 3)
        for target in "bc":
            await graph.send(copy("a", target, contact="mail"))
            await graph.drain()
            await track_watched_tags(graph.connection)
    rows = await graph.connection.fetch("DELETE FROM delivery RETURNING message ->> 'type'")
    assert [kind for (kind,) in rows] == ["tag.too-wide"]
    assert await told(graph, copy("a", "d", contact="mail")) == [["b.contact", "c.contact", "d.contact"]]


async def test_a_merge_and_an_upgrade_are_no_news(graph):
    twin = dataset("postgres://twin:5432", "dw.public.a")
    await graph.send(event([twin], job="read_twin"), copy(SOURCE, "a", mail="email"))
    await watch(graph)
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "dw", twin["namespace"]: "dw"})
    assert await told(graph) == []
    await graph.connection.execute("UPDATE evidence_upgrade SET started_at = now()")
    assert await told(graph, copy("a", "b", contact="mail")) == []
    assert await told(graph, copy("a", "c", contact="mail")) == [["dw.dw.public.c.contact"]]


async def test_the_feed_has_each_change_of_an_own_tag_once(graph):
    connection = graph.connection
    start = await number_changes(connection)
    for sent in (SOURCE, SOURCE, table("source", tags={"tags": []})):
        await graph.send(event([sent], hour=int(sent is not SOURCE)))
        await graph.drain()
        await track_origins(connection)
    asset = await find_asset(connection, fqn("source"))
    for stop in (False, False, True):
        await put_tag(connection, asset, TagRequest(asset=asset.fqn, tag="gold", stop=stop), "test")
        await track_origins(connection)
    await remove_tag(connection, asset, None, "gold", "test")
    await number_changes(connection)
    assert [(each["type"], each["tag"], each["column"]) for each in await read_changes(connection, start, 100)] == [
        *((kind, "pii", "email") for kind in ("tag.added", "tag.removed")),
        *((kind, "gold", None) for kind in ("tag.added", "tag.removed", "tag-stop.added", "tag-stop.removed")),
    ]


@pytest.mark.slow
def test_a_receiver_gets_one_message_through_a_rebuild_and_no_hidden_name(lineway):
    lineway.send(copy(SOURCE, "a", mail="email"), copy("secret", "b", contact="kept"))
    lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": fqn("secret"), "groups": ["hr"]}]})
    with Receiver() as receiver:
        lineway.call("POST", "/channels", {"name": "privacy", "url": receiver.url})
        run(lineway, "watch", "add", "pii", "--tag", "--channel", "privacy")
        lineway.send(copy("a", "secret", kept="mail"))
        eventually(receiver.messages)
        run(lineway, "replay", "--rebuild")
        lineway.send(copy("a", "c", to="mail"))
        eventually(lambda: len(receiver.messages()) > 1)
        first, second = (each["data"] for each in receiver.messages())
    assert (first["count"], first["columns"]) == (2, [{"asset": fqn("b"), "column": "contact", "via": None}])
    assert "secret" not in json.dumps(first)
    assert second["lines"] == [f"- {fqn('c')}.to, from {fqn('a')}.mail"]
