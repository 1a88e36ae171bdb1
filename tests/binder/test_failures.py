"""Work that fails, or whose binder dies or freezes, costs no other work and is never done twice."""

import asyncio
import contextlib
import json
from datetime import timedelta
from types import SimpleNamespace

import asyncpg
import pytest

from lineway.binder import binder, deriving, naming, neighbourhood, pieces, units
from lineway.binder.binder import Binder
from lineway.binder.pieces import Stage
from lineway.store import frozen_sessions
from lineway.store.database import connect_worker
from lineway.store.work import Work, enqueue, lock_naming
from tests.support.events import WAREHOUSE, event, symlink, table

OTHERS = [event(["a"], [f"x{n}"], job=f"job{n}") for n in range(30)]


async def dead_letters(graph):
    rows = await graph.connection.fetch("SELECT stage, reason, body FROM dead_letter")
    assert {row["stage"] for row in rows} <= {"binder"}
    return [(row["reason"], json.loads(row["body"])) for row in rows]


async def edge_count(graph):
    return len(await graph.export("edge", failing=True))


@pytest.fixture
def leases_end_at_once(monkeypatch):
    monkeypatch.setattr(pieces, "LEASE", timedelta(0))


async def test_a_run_that_cannot_be_derived_is_a_dead_letter_and_costs_no_other(graph):
    start = event([f"in{n}" for n in range(501)], [], "START", run="wide")
    complete = event([], [f"out{n}" for n in range(501)], run="wide", hour=1)
    await graph.send(start, *OTHERS, complete)
    assert await edge_count(graph) == len(OTHERS)
    ((reason, body),) = await dead_letters(graph)
    assert body == complete
    assert "pairs of datasets" in reason


async def test_an_error_in_naming_is_a_dead_letter_and_costs_no_edge(graph, monkeypatch):
    identify = neighbourhood.Namer.identify

    def failing(namer, address):
        return 1 / 0 if address.name.endswith("poison") else identify(namer, address)

    monkeypatch.setattr(neighbourhood.Namer, "identify", failing)
    await graph.send(*OTHERS, poison := event(["poison"], ["y"]))
    assert await edge_count(graph) == len(OTHERS) + 1
    ((reason, body),) = await dead_letters(graph)
    assert (reason, body) == ("ZeroDivisionError: division by zero", poison)
    assert await graph.connection.fetchval("SELECT count(*) FROM work") == 0


async def test_work_that_kills_its_binder_is_a_dead_letter_after_three_tries(
    graph, graph_url, monkeypatch, leases_end_at_once
):
    await graph.send(poison := event(["a"], ["y"], job="poison"))
    fatal = await graph.connection.fetchval("SELECT variant FROM run")
    await graph.send(*OTHERS)
    refresh, deaths = deriving.refresh_variants, 0

    async def dying(piece, *more):
        if any(fatal in row.ids for row in piece.rows):
            await piece.connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")
        await refresh(piece, *more)

    monkeypatch.setattr(deriving, "refresh_variants", dying)
    while await graph.connection.fetchval("SELECT count(*) FROM work"):
        async with connect_worker(graph_url) as connection:
            try:
                await Binder(connection).drain()
            except (asyncpg.PostgresError, asyncpg.InterfaceError):
                deaths += 1
    assert deaths == 3
    assert await edge_count(graph) == len(OTHERS)
    ((reason, body),) = await dead_letters(graph)
    assert body == poison
    assert "died" in reason

    monkeypatch.undo()
    await graph.send(poison)
    assert await edge_count(graph) == len(OTHERS) + 1


async def test_the_neighbours_of_work_that_fails_keep_all_of_their_tries(graph, monkeypatch):
    await graph.send(event(["a"], ["y"], job="poison"))
    fatal = await graph.connection.fetchval("SELECT variant FROM run")
    await graph.send(*OTHERS)
    refresh, tries = deriving.refresh_variants, set()

    async def failing(piece, *more):
        tries.update(row.tries for row in piece.rows if row.ids != [fatal])
        assert all(fatal not in row.ids for row in piece.rows)
        await refresh(piece, *more)

    monkeypatch.setattr(deriving, "refresh_variants", failing)
    assert await edge_count(graph) == len(OTHERS)
    assert len(await dead_letters(graph)) == 1
    assert tries == {1}


async def test_a_run_whose_address_is_gone_is_a_dead_letter_and_not_queued_for_ever(graph):
    await graph.send(*OTHERS, orphan := event(["gone"], ["y"]))
    await graph.connection.execute("DELETE FROM address WHERE name LIKE '%gone'")
    assert await edge_count(graph) == len(OTHERS)
    assert await dead_letters(graph) == [("The run names a dataset that is no longer stored", orphan)]


async def test_a_binder_that_cannot_have_the_naming_lock_derives_meanwhile_and_counts_no_try(
    graph, graph_url, monkeypatch
):
    monkeypatch.setattr(pieces, "_BEGIN", pieces._BEGIN.replace("2s", "20ms"))
    await graph.drain()
    await graph.send(event(["a"], ["x"]))
    await graph.binder.run_piece(Stage.NAMING, bulk=False)
    await graph.send(*OTHERS)
    async with connect_worker(graph_url) as other, other.transaction():
        await lock_naming(other)
        for _ in range(5):
            await graph.binder.take_turn(bulk=False)
        assert await graph.connection.fetchval("SELECT count(*) FROM visible_edge") == 1
        assert await graph.connection.fetchval("SELECT max(tries) FROM work") == 0
    assert len(await graph.edges()) == 1 + len(OTHERS)


async def test_an_api_that_falls_silent_in_a_correction_is_ended_once_a_binder_waits_for_it(
    graph, graph_url, monkeypatch
):
    monkeypatch.setattr(frozen_sessions, "SILENCE", timedelta(seconds=0.2))
    monkeypatch.setattr(frozen_sessions, "_LOOK_EVERY_SECONDS", 0.05)
    looks = asyncio.Queue()
    watchdog = SimpleNamespace(stopping=False, beat=lambda: looks.put_nowait(None))
    watching = asyncio.create_task(frozen_sessions.end_frozen_sessions_forever(graph_url, watchdog))
    async with graph.pool.acquire() as api:
        await api.execute("BEGIN")
        await enqueue(api, Work(corrected={1}))
        for _ in range(8):
            await looks.get()
        assert await graph.connection.fetchval("SELECT count(*) FROM pg_locks WHERE pid = $1", api.get_server_pid())
        await graph.send(*OTHERS)
        assert await edge_count(graph) == len(OTHERS)
    watchdog.stopping = True
    await watching
    assert await dead_letters(graph) == []


async def test_sending_an_event_again_derives_what_was_given_up_on(graph, monkeypatch):
    await graph.send(event(["a"], ["x"]))
    await graph.drain()
    with monkeypatch.context() as broken:
        broken.setattr(units, "store_edges", None)
        await graph.configure(autoCreateEntities=False)
        await graph.drain(failing=True)
    assert len(await dead_letters(graph)) == 1
    await graph.connection.execute("DELETE FROM dead_letter")
    await graph.send(event(["a"], ["x"]))
    assert await graph.edges() == []


async def test_a_full_disk_is_no_fault_of_the_work(graph, monkeypatch):
    async def full(piece, rules):
        await piece.connection.execute("DO $$ BEGIN RAISE disk_full; END $$")

    await graph.send(*OTHERS)
    with monkeypatch.context() as broken:
        broken.setattr(binder, "derive", full)
        for _ in range(5):
            with pytest.raises(asyncpg.DiskFullError):
                await graph.binder.drain()
    assert len(await graph.edges()) == len(OTHERS)


async def test_a_binder_that_lost_its_lease_cannot_commit(graph, graph_url, leases_end_at_once):
    await graph.send(*OTHERS)
    async with connect_worker(graph_url) as slow:
        lease = await pieces.take_lease(slow, Stage.NAMING, bulk=False)
        assert await pieces.take_lease(graph.connection, Stage.NAMING, bulk=False)
        assert await pieces.Piece.begin(slow, False, lease.token, lease.ids) is None
    assert await edge_count(graph) == len(OTHERS)


async def test_others_go_on_when_a_binder_freezes_in_the_middle_of_a_copy(
    graph, graph_url, monkeypatch, leases_end_at_once
):
    await graph.send(*OTHERS)
    frozen, thawed = asyncio.Event(), asyncio.Event()

    async def rows():
        frozen.set()
        await thawed.wait()
        yield b""

    async def freezing(piece, *_):
        await piece.connection.copy_to_table("edge", source=rows())

    async with connect_worker(graph_url) as connection:
        with monkeypatch.context() as broken:
            broken.setattr(units, "store_edges", freezing)
            victim = asyncio.create_task(Binder(connection).drain())
            await frozen.wait()
        assert await edge_count(graph) == 0

        monkeypatch.setattr(frozen_sessions, "SILENCE", timedelta(seconds=0.2))
        monkeypatch.setattr(frozen_sessions, "_LOOK_EVERY_SECONDS", 0.05)
        watchdog = SimpleNamespace(stopping=False)
        watchdog.beat = lambda: setattr(watchdog, "stopping", connection.is_closed())
        await frozen_sessions.end_frozen_sessions_forever(graph_url, watchdog)
        thawed.set()
        with contextlib.suppress(asyncpg.PostgresError, asyncpg.InterfaceError, OSError):
            await victim
    await graph.connection.execute("SELECT FROM work FOR UPDATE")  # This waits until the session has rolled back.
    assert await edge_count(graph) == len(OTHERS)
    assert await dead_letters(graph) == []


async def test_a_chain_of_symlinks_is_followed_up_to_its_limit_and_reported_beyond(graph, monkeypatch):
    def chain(name, length):
        links = [table(f"{name}{n}", symlinks=symlink(WAREHOUSE, f"dw.public.{name}{n + 1}")) for n in range(length)]
        return event(links, [f"{name}_out"], job=name)

    monkeypatch.setattr(neighbourhood, "MAX_CHAINED_TABLES", 100)
    monkeypatch.setattr(naming, "ADDRESSES_A_BULK_PIECE", 25)
    await graph.send(chain("short", 90))
    assert await graph.edges() == ["short90>short_out"]
    await graph.send(too_long := chain("long", 400))
    await graph.connection.execute("UPDATE work SET bulk = true")  # A row of over 10,000 addresses goes this way.
    await graph.send(*OTHERS)
    targets = {edge["target"].rpartition(".")[2] for edge in await graph.export("edge", failing=True)}
    assert targets == {"short_out", "long_out", *(f"x{n}" for n in range(30))}
    ((reason, body),) = await dead_letters(graph)
    assert body == too_long
    assert "Symlinks chain" in reason
