"""Lineway's edges equal the model's, now and at past times, however the events arrive."""

import contextlib
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import example, given, note

from lineway.admin.run_expiry import expire_runs
from lineway.base.errors import NotFoundError
from lineway.binder import job_edges
from tests.binder import known_faults, model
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
        history = self.sent, set(self.corrections), self.now
        ignored = known_faults.wrong_fields(*history, in_the_past=False)
        self.compare(await self.graph.export("edge"), model.edges(*history), "now", ignored)

    async def check_past(self, ticks):
        """Every other read asks for superseded edges too."""
        history = self.sent, set(self.corrections), self.now
        ignored = known_faults.wrong_fields(*history, in_the_past=True)
        times = {self.start + tick * TICK: tick for tick in ticks if not known_faults.wrong_at(tick, *history)}
        for past in (False, True):
            for time, found in (await self.graph.edges_at(list(times)[past::2], past)).items():
                expected = model.edges(*history, at=times[time])
                shown = {key: edge for key, edge in expected.items() if past or edge["supersededAt"] is None}
                self.compare(found, shown, f"at tick {times[time]}", ignored)

    def compare(self, records, expected, when, ignored):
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
            for name in sorted({"supersededAt", "firstSeen", "lastSeen"} - ignored):
                assert self.tick_of(edge[name]) == wanted[name], f"{name} of {key} differs {when}"
            assert edge["current"] == (wanted["supersededAt"] is None), f"current of {key} differs {when}"
            assert "basis" in ignored or edge["basis"] == wanted["basis"], f"The basis of {key} differs {when}"
            if "columns" in ignored:
                continue
            columns = [((c["source"], c["target"], c["type"]), c) for c in edge["columns"] if c.get("current", True)]
            assert sorted((name for name, _ in columns), key=str) == sorted(wanted["columns"], key=str), (
                f"The columns of {key} differ {when}"
            )
            for name, each in columns if "masking" not in ignored else ():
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
