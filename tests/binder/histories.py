"""Hypothesis strategies for the model's histories: what jobs did, and how their events reached Lineway.

A history is a list of steps, each an `Event`, a `Correction` or one of the words in `PAUSES`. Names are few, so that
runs collide. The first choice of each list is the plainest, because Hypothesis shrinks towards it.
"""

import os

import pytest
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from tests.binder.model import DIRECT, Correction, Event, Link, Output

SCALE = int(os.environ.get("LINEWAY_TEST_SCALE", "1"))
# Events gather in one batch until a pause. Each pause does what those before it do, too.
PAUSES = ("send", "drain", "check", "restart")
FAR_AHEAD = 1000


def rounds(count, examples=9):
    """Runs a property in several rounds, each with a seed of its own and no limit that depends on the machine's speed.

    After ten examples Hypothesis mostly varies those that it has tried, so short rounds cover more histories.
    """
    configured = settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        report_multiple_bugs=False,
        suppress_health_check=list(HealthCheck),
        phases=["explicit", "generate", "shrink"],
    )
    return lambda test: pytest.mark.parametrize("_round", range(count * SCALE))(configured(test))


def one_of(*choices):
    """A choice that is repeated is likelier."""
    return st.sampled_from(choices)


def rarely(one_in):
    return one_of(*[False] * (one_in - 1), True)


LIVES = one_of(
    *[("COMPLETE",)] * 3,
    *[("START", "COMPLETE")] * 2,
    ("START", "RUNNING", "COMPLETE"),
    ("COMPLETE", "OTHER"),
    ("START",),
    ("START", "FAIL"),
    ("COMPLETE", "FAIL"),
    ("ABORT", "COMPLETE"),
)


# Each history has a few of these. With all of them at once, hardly any run would supersede another.
TWISTS = st.fixed_dictionaries(
    dict.fromkeys(
        ["jobs", "attempts", "spark", "lives", "outputs", "changes", "indirect", "omissions", "schemas"], rarely(3)
    )
    | dict.fromkeys(["pipelines", "job events", "odd sources", "errors"], rarely(4))
)


def twisted(twist, plain, *others):
    """The choice is `plain` half of the time, and always in a history without the twist."""
    return one_of(*[plain] * len(others), *others) if twist else st.just(plain)


@st.composite
def links(draw, twists, read):
    subtype = draw(twisted(twists["indirect"], "IDENTITY", "JOIN", "JOIN", "FILTER", "TRANSFORMATION"))
    table = draw(one_of(*read * 3, *"c" * (twists["odd sources"] or not read)))
    target = draw(one_of("u", "v") if subtype in DIRECT else one_of("u", "v", None))
    return Link(table, draw(one_of(*"ppq")), target, subtype, subtype in DIRECT and draw(st.booleans()))


@st.composite
def outputs(draw, twists, table, read):
    change = draw(twisted(twists["spark"], None, "OVERWRITE"))
    change = draw(twisted(twists["changes"], change, "ALTER", "RENAME", "DROP"))
    cited = [draw(links(twists, read)) for _ in range(draw(one_of(0, 1, 1, 2, 2, 3)))]
    if change == "RENAME":
        return Output(table, change, () if twists["schemas"] else tuple(cited), draw(one_of("a", "b")))
    # With schemas, none ever lists `v`. So reads never take it for a lost column, which the model does not know about.
    needs_schema = twists["schemas"] and any(link.target == "v" for link in cited)
    schema = ("u", "w") if needs_schema else draw(twisted(twists["schemas"], None, ("u", "w")))
    return Output(table, change, tuple(cited), None, schema)


@st.composite
def runs(draw, twists, number, tick, read):
    """The events of one run, or one job event. Any event may leave out what another one reports."""
    read = draw(twisted(twists["odd sources"], read, read, (), (*read, "x")))
    tables = draw(twisted(twists["outputs"], "x", "xy", "xy", "xy", "y", ""))
    written = tuple(draw(outputs(twists, table, read)) for table in tables)
    job = draw(twisted(twists["jobs"], "load", "clean", "clean", "clean", f"job{number // 2}"))
    attempt = draw(twisted(twists["attempts"], f"run{number}", f"week{number // 4}", f"week{number // 4}", "monday"))
    parent = draw(twisted(twists["pipelines"] or twists["job events"], ("dag", attempt), None))
    spark = twists["spark"] and not draw(rarely(5))
    if twists["job events"] and not parent and draw(st.booleans()):
        return [Event(None, tick, "OTHER", read, written, job, None, spark)]
    omissions = [{"inputs": read[1:]}, {"outputs": written[1:]}, {"parent": None}]
    omissions += [{"outputs": tuple(Output(output.table) for output in written)}]
    events = []
    for kind in draw(LIVES if twists["lives"] else one_of(("COMPLETE",), ("START", "COMPLETE"))):
        event = Event(str(number), tick, kind, read, written, job, parent, spark, twists["errors"] and draw(rarely(4)))
        events.append(event._replace(**draw(twisted(twists["omissions"], {}, *omissions))))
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
def short_run(draw, twists, number, ahead):
    tick = draw(st.integers(0, 20)) + (FAR_AHEAD if ahead and draw(rarely(5)) else 0)
    events = draw(runs(twists, number, tick, tuple(draw(one_of("a", "b", "a", "b", "c", "d", "ab", "bc")))))
    pauses = one_of(*[()] * 6, ("send",), ("drain",), ("drain",), ("check",), ("restart",))
    return draw(arrivals(events, one_of(0, 0, 5, 10, 20, 30, -30), pauses))


@st.composite
def short_histories(draw, corrected=False):
    """A dozen runs overlap freely, in attempts that do too, and their events arrive in any order."""
    twists, ahead = draw(TWISTS), corrected and draw(rarely(3))
    groups = draw(most_of(short_run(twists, number, ahead) for number in range(12)))
    return in_order([*groups, *(draw(st.lists(corrections(50), min_size=1, max_size=3)) if corrected else ())])


@st.composite
def daily_run(draw, twists, number):
    new, old = f"file{number}", f"file{number // 3}"
    read = draw(one_of((new,), (new, "a"), (new, "a"), (new, "b"), (new, old), ("a",), ("b",)))
    events = draw(runs(twists, number, 2 * number + draw(one_of(0, 1, 3)), read))
    pauses = one_of((), (), ("send",), *[("drain",)] * 4, ("check",))
    return draw(arrivals(events, one_of(*[0] * 8, 8, 70), pauses))


@st.composite
def long_histories(draw):
    """Some fifty runs follow each other, most with a source of their own. Most events arrive on time."""
    twists = draw(TWISTS)
    groups = draw(most_of(daily_run(twists, number) for number in range(56)))
    return in_order([*groups, *draw(st.lists(corrections(120), max_size=1))])
