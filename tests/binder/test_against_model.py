"""Lineway's edges equal the model's, now and at past times, however the events arrive."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import currently_in_test_context, example, given, note

from lineway.admin.run_expiry import expire_runs
from lineway.base.errors import NotFoundError
from lineway.binder import job_edges
from tests.binder import model
from tests.binder.histories import PAUSES, long_histories, one_of, rounds, short_histories
from tests.binder.model import Correction, Event, Link, Output
from tests.support.events import SPARK_ACTION, column, event, fqn, lifecycle, mapped, schema, table, under

TICK = timedelta(days=1) / model.DAY
AFTER_ALL = 200.5
FAILED = {"extractionError": {"totalTasks": 1, "failedTasks": 1}}
PIPELINE = "openlineage.jobs-"


class Trial:
    """Takes Lineway and the model through the same steps.

    Ticks are laid around the real time, which falls at `now`, between two of them. A correction, which Lineway dates
    by its own clock, can so come in the middle of a history.
    """

    def __init__(self, graph, now=AFTER_ALL):
        self.graph, self.now, self.start = graph, now, datetime.now(UTC) - now * TICK
        self.sent, self.batch, self.corrections = [], [], {}

    async def play(self, steps):
        if currently_in_test_context():
            note("\n".join([f"now={self.now}, steps:", *(f"{step!r}," for step in steps)]))
        await self.graph.clear()
        for step in [*steps, "check"]:
            if isinstance(step, Event):
                self.batch.append(step)
            elif isinstance(step, Correction):
                await self.pause("send")
                await self.correct(step)
            else:
                await self.pause(step)

    async def pause(self, word):
        included = PAUSES[: PAUSES.index(word) + 1]
        if self.batch:
            await self.graph.send(*map(self.as_json, self.batch))
            self.sent, self.batch = self.sent + self.batch, []
        if "check" in included:
            await self.check_present()
        elif "drain" in included:
            await self.graph.drain()
        if "restart" in included:
            self.graph.forget()

    async def correct(self, correction):
        if correction in self.corrections:
            await self.graph.undo(self.corrections.pop(correction))
            return
        kind, subject = correction
        source, _, target = subject.partition(">")
        request = {
            "job": {"namespace": "jobs", "job": subject},
            "pipeline": {"pipeline": PIPELINE + subject},
            "asset": {"asset": fqn(subject)},
            "edge": {"source": fqn(source), "target": fqn(target)},
        }[kind.partition("-")[2]]
        with contextlib.suppress(NotFoundError):  # No event may have named the subject yet.
            self.corrections[correction] = await self.graph.correct(kind=kind, **request)

    async def check_present(self):
        self.compare(await self.graph.export("edge"), model.edges(self.sent, set(self.corrections), self.now), "now")

    async def check_past(self, ticks):
        """Every other read asks for superseded edges too."""
        history = self.sent, set(self.corrections), self.now
        times = {self.start + tick * TICK: tick for tick in ticks}
        for past in (False, True):
            for time, found in (await self.graph.edges_at(list(times)[past::2], past)).items():
                expected = model.edges(*history, at=times[time])
                shown = {key: edge for key, edge in expected.items() if past or edge["supersededAt"] is None}
                self.compare(found, shown, f"at tick {times[time]}")

    def compare(self, records, expected, when):
        found = {
            (
                *(edge[end].rpartition(".")[2] for end in ("source", "target")),
                edge["pipeline"].removeprefix(PIPELINE),
            ): edge
            for edge in records
        }
        assert sorted(found) == sorted(expected), f"The edges differ {when}"
        assert len(found) == len(records), f"An edge is listed twice {when}"
        for key, edge in found.items():
            wanted = expected[key]
            for name in ("firstSeen", "lastSeen", "supersededAt"):
                assert self.tick_of(edge[name]) == wanted[name], f"{name} of {key} differs {when}"
            assert edge["current"] == (wanted["supersededAt"] is None), f"current of {key} differs {when}"
            assert edge["basis"] == wanted["basis"], f"The basis of {key} differs {when}"
            columns = [((c["source"], c["target"], c["type"]), c) for c in edge["columns"] if c.get("current", True)]
            assert sorted((name for name, _ in columns), key=str) == sorted(wanted["columns"], key=str), (
                f"The columns of {key} differ {when}"
            )
            for name, each in columns:
                description = (tuple(each["subtypes"]), each["masking"])
                assert description in wanted["columns"][name], f"{name} of {key} differs {when}"

    def tick_of(self, text):
        """A time between two ticks is that of a correction."""
        if text is None:
            return None
        tick, rest = divmod(datetime.fromisoformat(text) - self.start, TICK)
        return tick + 0.5 if rest else tick

    def as_json(self, given):
        made = event(
            given.inputs,
            map(output_as_json, given.outputs),
            given.kind,
            run=given.run,
            job=given.job,
            run_facets=(under(*given.parent) if given.parent else {}) | (FAILED if given.failed_extraction else {}),
            job_facets=SPARK_ACTION if given.spark else {},
        ) | {"eventTime": (self.start + given.tick * TICK).isoformat()}
        return made if given.run else {key: made[key] for key in made if key not in ("run", "eventType")}


def output_as_json(output):
    previous = {"previousIdentifier": table(output.previous)} if output.previous else {}
    facets = {"lifecycleStateChange": lifecycle(output.change, **previous)} if output.change else {}
    facets |= {"schema": schema(*output.schema)} if output.schema else {}
    cited = model.grouped((k.target, column(table(k.table), k.source, k.subtype, k.masking)) for k in output.links)
    whole_table = cited.pop(None, ())
    return mapped(table(output.table, **facets), cited, whole_table) if output.links else table(output.table, **facets)


def copy(tick, source, target_column):
    output = Output("x", links=(Link(source, "p", target_column),))
    return [Event(str(tick), tick, inputs=(source,), outputs=(output,)), "drain"]


@pytest.fixture
def every_other_round_revises(_round, monkeypatch):
    """Only long or wide histories are revised from stored job edges, unless the limit is lowered."""
    if _round % 2:
        monkeypatch.setattr(job_edges, "MAX_PLAIN_WRITES", 0)


@pytest.mark.usefixtures("every_other_round_revises")
@rounds(5)
@given(short_histories())
async def test_edges_follow_the_rules_now_and_in_the_past(graph, _round, steps):
    trial = Trial(graph)
    await trial.play(steps)
    await trial.check_past(range(24))


@pytest.mark.usefixtures("every_other_round_revises")
@rounds(4)
@given(short_histories(corrected=True), one_of(AFTER_ALL, 5.5, 10.5, 15.5))
async def test_corrections_and_events_dated_ahead_follow_the_rules(graph, _round, steps, now):
    trial = Trial(graph, now)
    await trial.play(steps)
    await trial.check_past(range(0, 24, 3))


def write(tick, source, column=None, job="load", masking=False, run=True):
    links = (Link(source, "p", column, masking=masking),) if column else ()
    outputs = (Output("x", links=links),)
    parent = ("dag", f"dag{tick}") if run else None
    return Event(f"{job}{tick}" if run else None, tick, "COMPLETE", tuple(source), outputs, job, parent)


def deleted(table):
    return Correction("delete-asset", table)


# In each of these histories, the time is now 5.5, and that is when the corrections are made.
HISTORIES = {
    "a deleted source has still replaced a column": [
        write(0, "a", "u"),
        write(1, "b", "u"),
        write(2, "a"),
        deleted("b"),
    ],
    "a run brings back no deleted run": [write(0, "ab"), deleted("a"), "check", write(10, "ab")],
    "a late run is the first since a deletion": [
        *(write(0, "a"), deleted("x"), write(10, "a"), write(12, "a"), "check", write(8, "a"))
    ],
    "a job is retired before another takes over": [
        *(write(0, "a"), Correction("retire-job", "load"), write(10, "a", job="clean"))
    ],
    "a job copies in the clear until a run dated ahead": [
        *(write(0, "a", "u"), write(1000, "b", "u"), write(1, "a", "u", job="clean", masking=True))
    ],
    "an edge never changes": [write(0, "a"), write(10, "a")],
    "a later job gives a stronger basis": [write(0, "ab"), write(10, "a", job="clean")],
    "a job event is repeated": [
        *(write(0, "a", run=False), write(3, "b")._replace(parent=None), write(10, "a", run=False))
    ],
}


@pytest.mark.parametrize("name", HISTORIES)
async def test_histories_that_are_seldom_drawn_follow_the_rules(graph, name):
    trial = Trial(graph, 5.5)
    await trial.play(HISTORIES[name])
    await trial.check_past([4, 5, 7, 9, 11])


async def test_an_edge_whose_runs_have_expired_is_first_seen_at_the_deletion_that_it_outlasted(graph):
    trial = Trial(graph, 5.5)
    await trial.play([write(0, "a"), deleted("a"), write(10, "a")])
    await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 4)
    await graph.correct(kind="retire-job", namespace="jobs", job="load")  # This has the edge derived again.
    assert [trial.tick_of(edge["firstSeen"]) for edge in await graph.export("edge")] == [5.5]


@pytest.mark.slow
@rounds(2, examples=4)
@given(long_histories(), one_of(AFTER_ALL, 30.5, 80.5))
@example(
    # An edge that comes back must find what replaced its columns meanwhile.
    steps=[
        *(step for tick in range(50) for step in copy(tick, f"file{tick}", "w")[:1]),
        *(step for tick, pair in enumerate(["au", "bv", "cu", "dv", "av"], 50) for step in copy(tick, *pair)),
    ],
    now=AFTER_ALL,
)
async def test_long_histories_follow_the_rules(graph, _round, steps, now):
    trial = Trial(graph, now)
    await trial.play(steps)
    await trial.check_past(range(4, 120, 12))


@rounds(1)
@given(short_histories())
async def test_edges_outlast_the_runs_that_retention_removes(graph, _round, steps):
    trial = Trial(graph)
    await trial.play(steps)
    while await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 4):
        pass
    for settings in ({"autoCreateEntities": False}, {}):  # This makes the binder derive every edge again.
        await graph.configure(**settings)
        await graph.drain()
    assert await graph.export("run") == []
    await trial.check_present()
