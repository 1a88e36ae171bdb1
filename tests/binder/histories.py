"""Hypothesis strategies for the model's histories: what jobs did, and how their events reached Lineway.

A history is a list of steps, each an `Event`, a `Correction` or one of the words in `PAUSES`. Names are few, so that
runs collide. The first choice of each list is the plainest, because Hypothesis shrinks towards it.
"""

import os

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from tests.binder.model import DIRECT, Correction, Event, Link, Output

SCALE = float(os.environ.get("LINEWAY_TEST_SCALE", "1"))
# Events gather in one batch until a pause. Each pause does what those before it do, too.
PAUSES = ("send", "drain", "check", "restart")
FAR_AHEAD = 1000


def examples(count):
    """The settings of a property: the same examples every time, and no limit that depends on the machine's speed."""
    return settings(
        max_examples=max(1, round(count * SCALE)),
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=["explicit", "generate", "shrink"],
    )


def one_of(*choices):
    """A choice that is repeated is likelier."""
    return st.sampled_from(choices)


def rarely(one_in):
    return one_of(*[False] * (one_in - 1), True)


LIVES = one_of(
    *[("COMPLETE",)] * 4,
    *[("START", "COMPLETE")] * 5,
    ("START", "RUNNING", "COMPLETE"),
    ("COMPLETE", "OTHER"),
    ("START",),
    ("START", "FAIL"),
    ("COMPLETE", "FAIL"),
    ("ABORT", "COMPLETE"),
)


@st.composite
def links(draw, tables):
    subtype = draw(one_of("IDENTITY", "IDENTITY", "TRANSFORMATION", "JOIN", "FILTER"))
    target = draw(one_of("u", "v") if subtype in DIRECT else one_of("u", "v", None))
    return Link(draw(one_of(*tables)), draw(one_of(*"ppq")), target, subtype, subtype in DIRECT and draw(st.booleans()))


@st.composite
def outputs(draw, table, read):
    change = draw(one_of(*[None] * 6, *["OVERWRITE"] * 6, "ALTER", "RENAME", "DROP"))
    cited = draw(st.lists(links([*read * 4, "c"]), max_size=3))
    return Output(table, change, tuple(cited), draw(one_of("a", "b")) if change == "RENAME" else None)


@st.composite
def runs(draw, name, tick, read, parents, jobs):
    """The events of one run, or one job event. Any event may leave out what another one reports."""
    written = [draw(outputs(table, read)) for table in draw(one_of(*["x"] * 6, "xy", "xy", "y", ""))]
    job, parent, spark = draw(jobs), draw(parents), draw(rarely(4))
    if draw(rarely(12)):
        return [Event(None, tick, "OTHER", read, tuple(written), job, None, spark)]
    events = []
    for kind in draw(LIVES):
        event = Event(name, tick, kind, read, tuple(written), job, parent, spark)
        omissions = [{"inputs": read[1:]}, {"outputs": event.outputs[1:]}, {"parent": None}]
        omissions += [{"outputs": tuple(Output(output.table) for output in written)}] * 2
        events.append(event._replace(**draw(one_of(*[{}] * 10, *omissions))))
        tick += draw(one_of(0, 0, 1, 1, 2, 9))
    return events


@st.composite
def arrivals(draw, events, delays, pauses):
    """Each is (when it arrives, its steps). Some events arrive twice."""
    return [(event.tick + draw(delays), [event, *draw(pauses)]) for event in events for _ in range(1 + draw(rarely(8)))]


def in_order(groups):
    return [step for _, steps in sorted((a for group in groups for a in group), key=lambda a: a[0]) for step in steps]


def corrections(last_tick):
    """A correction that comes a second time is undone."""
    subjects = {
        "retire-job": ["load", "clean"],
        "retire-pipeline": ["dag", "load"],
        "delete-asset": ["a", "b", "x"],
        "delete-pipeline": ["dag", "load"],
        "suppress-edge": ["a>x"],
    }
    chosen = one_of(*(Correction(kind, subject) for kind in subjects for subject in subjects[kind]))
    times = st.lists(st.integers(0, last_tick), min_size=1, max_size=2)
    return st.builds(lambda correction, ticks: [(last_tick - tick, [correction]) for tick in ticks], chosen, times)


def most_of(strategies):
    """Nearly all of them give their arrivals. Unlike a list with a least size, this still shrinks to nothing."""
    return st.tuples(
        *(one_of(False, *[True] * 9).flatmap(lambda kept, s=s: s if kept else st.just([])) for s in strategies)
    )


@st.composite
def short_run(draw, number, ahead):
    tick = draw(st.integers(0, 20)) + (FAR_AHEAD if ahead and draw(rarely(10)) else 0)
    read = tuple(draw(one_of("a", "b", "a", "b", "c", "ab", "ab", "bc", "ax", "")))
    parents = one_of(*[("dag", f"run{number}")] * 4, ("dag", "monday"), ("dag", "monday"), ("dag", "tuesday"), None)
    events = draw(runs(str(number), tick, read, parents, one_of("load", "load", "load", "clean")))
    pauses = one_of(*[()] * 6, ("send",), ("drain",), ("drain",), ("check",), ("restart",))
    return draw(arrivals(events, one_of(0, 0, 5, 10, 20, 30, -30), pauses))


@st.composite
def short_histories(draw, corrected=False):
    """A dozen runs of two jobs overlap freely, in attempts that do too, and their events arrive in any order."""
    groups = draw(most_of(short_run(number, ahead=corrected) for number in range(12)))
    return in_order([*groups, *(draw(st.lists(corrections(50), min_size=1, max_size=3)) if corrected else ())])


@st.composite
def daily_run(draw, number):
    read = (f"file{number}", *draw(one_of((), ("a",), ("a",), ("b",), (f"file{number // 3}",))))
    parents = one_of(("dag", f"run{number}"), ("dag", f"run{number}"), ("dag", f"week{number // 4}"))
    jobs = one_of(*["load"] * 8, "clean", f"job{number // 2}")
    events = draw(runs(str(number), 2 * number + draw(one_of(0, 1, 3)), read[draw(rarely(5)) :], parents, jobs))
    pauses = one_of((), (), ("send",), *[("drain",)] * 4, ("check",))
    return draw(arrivals(events, one_of(*[0] * 8, 8, 70), pauses))


@st.composite
def long_histories(draw):
    """Some fifty runs follow each other, most with a source of their own. Most events arrive on time."""
    groups = draw(most_of(daily_run(number) for number in range(56)))
    return in_order([*groups, *draw(st.lists(corrections(120), max_size=1))])
