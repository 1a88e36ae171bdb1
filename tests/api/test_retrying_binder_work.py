"""A retry does the work that failed, which storing the letter's event again need not bring about."""

from types import SimpleNamespace

import pytest

from lineway.api.admin import dead_letters
from lineway.binder import binder, naming, neighbourhood, units
from lineway.store.dead_letters import shown_id
from lineway.store.work import Kind
from tests.support.events import WAREHOUSE, event, fqn, symlink, table

SUCCESS = (True, None)
FAILURE = (False, "ZeroDivisionError: division by zero")


@pytest.fixture
def retry(graph, monkeypatch):
    """Retries the only letter. The binder works while the route waits for it."""
    monkeypatch.setattr(dead_letters, "wait_for_binder", lambda pool: graph.drain(failing=True))
    request = SimpleNamespace(app=SimpleNamespace(state=SimpleNamespace(pool=graph.pool)))

    async def retry_the_letter():
        await graph.drain(failing=True)
        (letter,) = await graph.connection.fetch("SELECT id FROM dead_letter")
        reply = await dead_letters.retry_dead_letter(SimpleNamespace(name="test"), request, shown_id(letter["id"]))
        assert not reply.pending
        return reply.stored, reply.reason

    return retry_the_letter


async def test_every_address_that_a_letter_stands_for_is_named_again(graph, retry, monkeypatch):
    identify, broken = neighbourhood.Namer.identify, {"a", "b"}

    def failing(namer, address):
        return 1 / 0 if address.name.rpartition(".")[2] in broken else identify(namer, address)

    monkeypatch.setattr(neighbourhood.Namer, "identify", failing)
    await graph.send(event(["a", "b"], ["c"]))
    assert await retry() == FAILURE
    broken.remove("a")
    assert await retry() == FAILURE
    broken.clear()
    assert await retry() == SUCCESS
    assert await graph.names() == [fqn("a"), fqn("b"), fqn("c")]
    assert await graph.edges() == ["a>c", "b>c"]


@pytest.mark.parametrize("kind", Kind)
async def test_work_of_every_kind_is_done_again(graph, retry, monkeypatch, kind):
    await graph.send(event(["a"], ["b"]))
    await graph.drain()
    use = await graph.connection.fetchrow(
        "SELECT *, (SELECT min(id) FROM address) AS address FROM asset_use WHERE NOT reads"
    )
    subject = use[{Kind.ADDRESS: "address", Kind.UNIT: "asset"}.get(kind, "variant")]
    work_off, outcomes = binder.Binder._work_off, []

    async def failing(self, stage, piece):
        if subject in piece.dated_ids(kind):
            outcomes.append(1 / divisor)
        await work_off(self, stage, piece)

    monkeypatch.setattr(binder.Binder, "_work_off", failing)
    await graph.connection.execute(
        "INSERT INTO work (accepted_at, kind, ids, pipeline, bulk) VALUES (now(), $1, $2, $3, false)",
        kind,
        [subject],
        use["pipeline"] if kind == Kind.UNIT else None,
    )
    divisor = 0
    assert await retry() == FAILURE
    divisor = 1
    assert await retry() == SUCCESS
    assert outcomes
    assert await graph.edges() == ["a>b"]
    assert not await graph.connection.fetchval("SELECT bool_or(set_aside) FROM variant")


async def test_an_edge_that_could_not_be_removed_is_removed(graph, retry, monkeypatch):
    await graph.send(event(["a"], ["b"]))
    await graph.drain()
    with monkeypatch.context() as broken:
        broken.setattr(units, "store_edges", lambda *_: 1 / 0)
        await graph.connection.execute("""
            WITH gone AS (DELETE FROM asset_use RETURNING *)
            INSERT INTO work (accepted_at, kind, ids, pipeline, bulk)
            SELECT now(), 'unit', ARRAY[asset], pipeline, false FROM gone WHERE NOT reads
        """)
        assert await retry() == FAILURE
    assert await retry() == SUCCESS
    assert await graph.edges() == []


async def test_a_letter_stays_for_symlinks_that_are_not_followed(graph, retry, monkeypatch):
    monkeypatch.setattr(neighbourhood, "MAX_CHAINED_TABLES", 5)
    monkeypatch.setattr(naming, "ADDRESSES_A_BULK_PIECE", 2)
    links = [table(f"t{n}", symlinks=symlink(WAREHOUSE, f"dw.public.t{n + 1}")) for n in range(30)]
    await graph.send(event(links, ["out"]))
    await graph.connection.execute("UPDATE work SET bulk = true")
    for _ in range(2):
        stored, reason = await retry()
        assert not stored
        assert "Symlinks chain" in reason
