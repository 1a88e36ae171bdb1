"""An upgrade from one evidence version to the next, whose new rules these tests make up."""

import asyncio
import contextlib
from datetime import timedelta

import pytest

from lineway.admin.corrections import CorrectionRequest, list_corrections, make_correction, undo_correction
from lineway.admin.retention import apply_retention
from lineway.admin.upgrade import events as first_stage
from lineway.admin.upgrade import steps
from lineway.admin.upgrade.renames import pair_up
from lineway.base.errors import LinewayError, NotFoundError
from lineway.base.tasks import Worker
from lineway.query.diagnosis import diagnose
from lineway.query.lookup import find_asset, find_pipeline
from lineway.rules.lineage import datasets, facts, job_names
from lineway.rules.naming.addresses import address_of
from lineway.rules.naming.pipelines import pipeline_candidate, pipeline_id
from lineway.store.database import connect_worker
from lineway.store.evidence_upgrade import begin_upgrade, load_upgrade
from lineway.store.losses import record_loss
from lineway.store.migrate import require_current_tables
from tests.support.events import BEGINNING, WAREHOUSE, at, event, fqn, schema, table
from tests.support.graph import open_graph
from tests.support.poison import refusing
from tests.upgrade.contents import events_of_every_kind


def new_address_of(namespace, name, *more):
    """Under the new rules the schema `old` is `public`, `x__tmp` is `x`, and `junk` is no table."""
    name = name.replace("dw.old.", "dw.public.").removesuffix("__tmp")
    return None if name.endswith(".junk") else address_of(namespace, name, *more)


def new_pipeline_candidate(*arguments):
    """Under the new rules a pipeline's name loses what follows `#`."""
    candidate = pipeline_candidate(*arguments)
    return candidate._replace(name=candidate.name.partition("#")[0])


def moved(name, **facets):
    return table(name, **facets) | {"name": f"dw.old.{name}"}


def old_fqn(name):
    return fqn(name).replace(".public.", ".old.")


class Upgrading:
    """A graph that takes events as the older version did, until `begin` is called."""

    def __init__(self, graph, connection, url, monkeypatch):
        self.graph, self.connection, self.url, self._monkeypatch = graph, connection, url, monkeypatch
        self._version = facts.EVIDENCE_VERSION
        monkeypatch.setattr(facts, "EVIDENCE_VERSION", self._version - 1)
        monkeypatch.setattr(first_stage, "_EVENTS_AT_A_TIME", 5)
        graph.forget()

    async def send_singly(self, *events):
        for each in events:
            await self.graph.send(each)
        await self.graph.drain()

    async def correct(self, kind, **fields):
        await make_correction(self.connection, CorrectionRequest(kind=kind, **fields), "admin")

    async def expire_events(self):
        await self.connection.execute(
            "UPDATE chunk SET arrived = arrived - interval '9 days';"
            "UPDATE run SET first_arrived = first_arrived - interval '9 days'"
        )
        await apply_retention(self.url, timedelta(days=7), None)

    async def begin(self):
        await self.graph.drain()
        self._monkeypatch.setattr(facts, "EVIDENCE_VERSION", self._version)
        self._monkeypatch.setattr(datasets, "address_of", new_address_of)
        self._monkeypatch.setattr(job_names, "pipeline_candidate", new_pipeline_candidate)
        self.graph.forget()
        await self.connection.execute("UPDATE evidence_upgrade SET version = $1", self._version - 1)
        await begin_upgrade(self.connection)

    async def steps(self):
        """Yields the state before each step."""
        while state := await load_upgrade(self.connection):
            yield state
            await self.graph.drain()
            await steps.take_step(self.connection, state)

    async def upgrade(self):
        await self.begin()
        return [state async for state in self.steps()][-1]

    async def evidence(self):
        observations = await self.connection.fetch("SELECT * FROM observation")
        runs = await self.connection.fetch("SELECT key, reports, state, first_time, last_time, pipeline FROM run")
        return sorted(map(tuple, observations)), sorted(map(tuple, runs)), await self.graph.export()

    async def fresh_evidence(self, events):
        await self.graph.clear()
        await self.graph.send(*events)
        return await self.evidence()


@pytest.fixture
async def old(migrated_url, monkeypatch):
    async with open_graph(migrated_url) as graph, connect_worker(migrated_url) as connection:
        yield Upgrading(graph, connection, migrated_url, monkeypatch)
        graph.forget()


def job_event(inputs, outputs, **options):
    return {key: value for key, value in event(inputs, outputs, **options).items() if key not in ("run", "eventType")}


RENAMED = [
    event([moved("a", schema=schema("id")), "junk"], [], "START", run="first", job="load#1"),
    job_event([moved("a")], ["view"], job="view"),
    {"eventTime": at(0), "dataset": moved("lone", schema=schema("id"))},
    *events_of_every_kind(),
    event([], ["b__tmp"], run="first", job="load#1", hour=1),
]


async def test_the_result_is_that_of_a_fresh_ingest_though_steps_repeat_and_events_arrive(old):
    await old.send_singly(*RENAMED)
    await old.begin()
    arrived = []
    async for state in old.steps():
        arrived.append(event([moved("a")], ["live"], "RUNNING", run="first", job="load#1", hour=2 + len(arrived)))
        await old.graph.send(arrived[-1])
        if state.position < state.stop:
            await steps.take_step(old.connection, state)  # It is as if the process died before it saved its progress.
    assert len(arrived) > 20
    assert await old.evidence() == await old.fresh_evidence([*RENAMED, *arrived])


async def test_old_names_lead_to_the_new_ones(old):
    await old.send_singly(*RENAMED[:2], RENAMED[-1])
    await old.begin()
    async for _ in old.steps():
        await old.graph.drain()
        assert await find_asset(old.connection, old_fqn("a"))
        assert await find_pipeline(old.connection, "openlineage.jobs-load#1")
    assert (await find_asset(old.connection, old_fqn("a").upper())).fqn == fqn("a")
    assert (await find_asset(old.connection, fqn("b__tmp"))).fqn == fqn("b")
    assert await find_pipeline(old.connection, "openlineage.jobs-load#1") == pipeline_id("jobs", "load")
    for find, name in ((find_asset, fqn("junk")), (find_pipeline, "elsewhere.jobs-load#1")):
        with pytest.raises(NotFoundError):
            await find(old.connection, name)
    assert await old.connection.fetchval("SELECT count(*) FROM former_name") == 3


async def test_corrections_follow_their_subjects_and_can_be_undone(old):
    await old.send_singly(*(event([moved(f"{job}1")], [moved(f"{job}2")], job=f"{job}#1") for job in "abcde"))
    await old.correct("suppress-edge", source=old_fqn("a1"), target=old_fqn("a2"), pipeline="openlineage.jobs-a#1")
    await old.correct("delete-asset", asset=old_fqn("b2"))
    await old.correct("delete-pipeline", pipeline="openlineage.jobs-c#1")
    await old.correct("retire-pipeline", pipeline="openlineage.jobs-d#1")
    await old.correct("add-edge", source=old_fqn("e2"), target=old_fqn("a1"), columns=[{"source": "x", "target": "y"}])
    corrections = await list_corrections(old.connection)
    await old.upgrade()
    assert (await old.graph.edges(), await old.graph.columns()) == (["e1>e2", "e2>a1"], ["e2.x>a1.y"])
    assert not [name for name in await old.graph.names() if ".old." in name]
    assert await list_corrections(old.connection) == corrections
    for correction in corrections:
        await undo_correction(old.connection, correction.id, "admin")
    assert await old.graph.edges() == [f"{job}1>{job}2" for job in "abcde"]


async def test_deleting_does_not_spread_to_what_a_new_rule_merges_it_with(old):
    await old.send_singly(event(["a"], ["b__tmp"], job="load#1"), event(["c"], ["b"], job="load#2"))
    await old.correct("delete-asset", asset=fqn("b__tmp"))
    await old.correct("delete-pipeline", pipeline="openlineage.jobs-load#1")
    await old.upgrade()
    assert "c>b" in await old.graph.edges()


async def test_what_expired_events_said_stays_and_the_rest_is_redone(old):
    await old.send_singly(
        event([moved("a", schema=schema("id"))], ["b"], job="expired"),
        event(["kept"], [], "START", job="long", run="long"),
        event([table("c", schema=schema("id"))], job="reads"),
        job_event(["x"], ["y"], job="expired_view"),
    )
    await old.expire_events()
    await old.send_singly(
        event([], ["long__tmp"], job="long", run="long", hour=1),
        event([table("c", schema=schema("id"))], job="reads", hour=2),
        event([moved("d", schema=schema("id"))], ["e__tmp"], job="recent", hour=3),
        job_event([moved("d")], ["view"], job="view", hour=4),
    )
    await old.correct("suppress-edge", source=old_fqn("a"), target=fqn("b"))
    await old.upgrade()
    assert await old.graph.edges() == ["d>e", "d>view", "kept>long__tmp", "x>y"]
    assert [name for name in await old.graph.names() if ".old." in name] == [old_fqn("a")]
    seen = await old.connection.fetch(
        "SELECT version, first_seen, last_seen FROM observation WHERE subject = $1 ORDER BY version",
        address_of(WAREHOUSE, "dw.public.c").id,
    )
    assert seen[0]["first_seen"].isoformat() == at(0)
    assert seen[0]["last_seen"] < seen[1]["first_seen"]


async def test_an_event_that_now_fails_keeps_its_old_evidence_and_stops_no_other(old):
    await old.send_singly(event([moved("a")], ["b"], run="cursed"), event([moved("c")], ["d"], job="other", hour=1))
    with refusing(old.url, "cursed"):
        assert (await old.upgrade()).failed == 1
    edges = {(edge["source"], edge["target"]) for edge in await old.graph.export("edge")}
    assert edges == {(old_fqn("a"), fqn("b")), (fqn("c"), fqn("d"))}


async def test_processes_take_turns_and_one_goes_on_where_another_died(old, monkeypatch):
    await old.send_singly(*RENAMED)
    await old.begin()
    taken, take_step = [], steps.take_step

    async def dies_once(connection, state):
        taken.append(state)
        if len(taken) == 3:
            await connection.execute("SELECT pg_terminate_backend(pg_backend_pid())")
        await take_step(connection, state)

    monkeypatch.setattr(steps, "take_step", dies_once)
    monkeypatch.setattr(steps, "_STANDBY_SECONDS", 0.01)
    monkeypatch.setattr(steps, "_POLL_SECONDS", 0.005)
    tasks = [asyncio.create_task(steps.upgrade_in_background(old.url, Worker("", None, ()))) for _ in range(3)]
    while await load_upgrade(old.connection):
        assert not all(task.done() for task in tasks), [task.exception() for task in tasks]
        await old.graph.drain()
        await asyncio.sleep(0.005)
    for task in tasks:
        task.cancel()
        with contextlib.suppress(BaseException):
            await task
    assert len(taken) == len(set(taken)) + 1
    assert await old.evidence() == await old.fresh_evidence(RENAMED)


async def test_no_process_starts_before_the_upgrade_has_begun(old):
    await old.connection.execute("UPDATE evidence_upgrade SET version = 1")
    with pytest.raises(LinewayError, match="`lineway migrate` has not finished"):
        await require_current_tables(old.connection)
    await old.begin()
    await require_current_tables(old.connection)


async def test_no_diagnosis_is_complete_during_an_upgrade_a_backlog_or_a_loss(old):
    async def is_complete(lag=timedelta(seconds=5)):
        return (await diagnose(old.connection, await find_asset(old.connection, fqn("b")), BEGINNING, lag)).complete

    await old.send_singly(event(["a"], ["b"]))
    await old.begin()
    assert {await is_complete() async for _ in old.steps()} == {False}
    assert await is_complete()
    assert not await is_complete(lag=timedelta(hours=1))
    await record_loss(old.connection, 1, "Kafka dropped it", exact=True)
    assert not await is_complete()


async def test_a_new_database_needs_no_upgrade(old):
    await begin_upgrade(old.connection)
    assert await load_upgrade(old.connection) is None


@pytest.mark.parametrize(
    ("gone", "came", "pairs"),
    [
        (["x.a.t", "x.b.t"], ["y.a.t", "y.b.t"], [(0, 0), (1, 1)]),
        (["a.t__dbt_tmp"], ["a.t", "a.u"], [(0, 0)]),
        (["a.t$20260101"], ["a.t"], [(0, 0)]),
        (["a.t"], ["b.t", "c.t"], []),
        (["a.junk"], ["a.t"], []),
    ],
)
def test_an_address_is_paired_only_with_one_that_ends_like_it(gone, came, pairs):
    gone, came = ([address_of(WAREHOUSE, name) for name in names] for names in (gone, came))
    ids = [frozenset(each.id for each in side) for side in (gone, came)]
    found = pair_up(*ids, {each.id: each for each in (*gone, *came)})
    assert set(found) == {(gone[old].id, came[new].id) for old, new in pairs}
