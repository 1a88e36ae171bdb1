"""Names, and so the graph, depend on the set of events and on today's settings and catalog, and on nothing else."""

import pytest
from hypothesis import given, note
from hypothesis import strategies as st

from tests.binder.histories import LIVES, in_order, most_of, one_of, rarely, rounds
from tests.support.events import (
    SPARK_ACTION,
    SPARK_APPLICATION,
    column,
    dataset,
    event,
    lifecycle,
    mapped,
    schema,
    symlink,
    under,
)

HIVE, LAKE = "hive://metastore", "s3://lake"
SETTINGS = [
    {},
    {"namespaceToServiceMapping": {"postgres://main": "pg", "postgres://replica": "pg", HIVE: "lake"}},
    {"namespaceToServiceMapping": {"postgres://*": "pg", "file#east": "east"}, "pathRules": ["s3://lake/out/*"]},
    {"namespaceToServiceMapping": {"postgres://main": "pg", HIVE: "lake"}, "autoCreateEntities": False},
    {"namespaceToServiceMapping": {HIVE: "lake", "trino://": "trino"}, "tableAliases": {"trino.hive": "lake.default"}},
]
CATALOG = [
    {"fqn": "pg.shop.public.A", "columns": [{"name": "X"}, {"name": "y"}, {"name": "Y"}]},
    {"fqn": "pg.shop.sales.b"},
    {"fqn": "pg.shop.other.b"},
    {"fqn": "lake.main.db.t", "location": "s3://lake/wh/t"},
    {"fqn": "lake.main.db.t", "location": "s3://lake/wh/u", "columns": [{"name": "x"}]},
    {"fqn": "lake.main.db.u", "location": "s3://lake/wh/u"},
]


@st.composite
def datasets(draw):
    name, path, part = f"db.{draw(one_of(*'tu'))}", f"wh/{draw(one_of(*'tu'))}", draw(st.integers(0, 9))
    host, columns = draw(one_of("postgres://main", "postgres://replica")), draw(one_of("xy", "yz", "zx"))
    kinds = [
        [dataset(host, spelling) for spelling in ("shop.public.a", "SHOP.A", "shop.b", "b")],
        [dataset("postgres://main", f"shop.public.{each}", schema=schema(*columns)) for each in "abc"],
        [dataset(LAKE, f"{path}/dt={part}")],
        [dataset(LAKE, path, symlinks=symlink(namespace, name)) for namespace in (HIVE, "s3://lake/wh")],
        [dataset(LAKE, path, symlinks=facet) for facet in (None, {"_deleted": True})],
        [dataset(HIVE, name, symlinks=f) for f in (None, symlink(LAKE, path, "LOCATION"), symlink(HIVE, "db.t"))],
        [dataset("trino://query", f"hive.{name}")],
        [dataset(LAKE, f"out/{part}", symlinks=facet) for facet in (None, None, symlink(HIVE, name))],
        [dataset("file", "/tmp/scratch")],
    ]
    return draw(one_of(*kinds[draw(st.integers(0, len(kinds) - 1))]))


@st.composite
def as_written(draw, output, inputs):
    if change := draw(one_of(*[None] * 10, *["OVERWRITE"] * 4, "DROP")):
        output = output | {"facets": output["facets"] | {"lifecycleStateChange": lifecycle(change)}}
    cited = one_of(*inputs) | datasets() if inputs else datasets()
    sources = st.builds(column, cited, one_of(*"xXy"), one_of("IDENTITY", "JOIN")).map(lambda source: [source])
    columns = draw(st.dictionaries(one_of(*"xyY"), sources, max_size=2))
    return mapped(output, columns) if columns else output


@st.composite
def arrivals_of_run(draw, number):
    """Each is (when it arrives, its steps). A step is the name of a method of `Graph`, and its argument."""
    namespace, hour = draw(one_of("east", "east", "west")), draw(st.integers(0, 29))
    application = f"application-{hour // 8}"
    parents = [under("app", application, namespace=namespace), under("app", application, "dag", "d", namespace)]
    parent, job_facets = draw(one_of({}, *parents)), draw(one_of({}, {}, SPARK_ACTION))
    options = {"run": str(number), "job": draw(one_of("load", "clean")), "job_facets": job_facets}
    inputs = draw(st.lists(datasets(), max_size=3))
    outputs = [draw(datasets()) for _ in range(draw(one_of(1, 1, 1, 2, 0)))]
    events = []
    for kind in draw(LIVES):
        read, written = inputs[draw(rarely(4)) :], [draw(as_written(output, inputs)) for output in outputs]
        run_facets = {} if draw(rarely(10)) else parent
        made = event(read, written, kind, hour=hour, namespace=namespace, run_facets=run_facets, **options)
        events.append(made | {"run": None} if draw(rarely(20)) else made)
        hour += draw(st.integers(0, 2))
    if draw(rarely(5)):
        events.append(event(hour=hour, run=application, job="app", namespace=namespace, job_facets=SPARK_APPLICATION))
    pauses = one_of([], [], [("drain", None)], [("drain", None)], [("drain", None), ("forget", None)])
    return [
        (draw(st.integers(0, 50)), [("send", each), *draw(pauses)])
        for each in events
        for _ in range(1 + draw(rarely(6)))
    ]


DETOURS = st.tuples(one_of("configure"), one_of(*SETTINGS)) | st.tuples(
    one_of("register", "register", "unregister"), one_of(*CATALOG)
)


@st.composite
def histories(draw):
    """Settings and the catalog change among the events, until the step `settle` gives them their final values."""
    settled = draw(st.integers(0, 51))
    detours = draw(st.lists(st.tuples(st.integers(0, settled), DETOURS.map(lambda step: [step])), max_size=6))
    runs = draw(most_of(arrivals_of_run(number) for number in range(14)))
    return in_order([*runs, detours, [(settled, [("settle", None)])]])


@pytest.mark.slow
@rounds(2)
@given(histories(), one_of(*SETTINGS), st.lists(one_of(*CATALOG), max_size=5))
async def test_order_repetition_caches_and_past_settings_leave_no_trace(graph, _round, steps, settings, tables):
    async def settle():
        await graph.unregister(*CATALOG)
        await graph.register(*tables)
        await graph.configure(**settings)

    note("\n".join([f"{settings=}, {tables=}, steps:", *(f"{step!r}," for step in steps)]))
    await graph.clear()
    await settle()
    events = {repr(argument): argument for action, argument in steps if action == "send"}
    await graph.send(*(events[key] for key in sorted(events)))
    expected = await graph.export()

    await graph.clear()
    for action, argument in steps:
        match action:
            case "settle":
                await settle()
            case "forget":
                graph.forget()
            case "drain":
                await graph.drain()
            case "configure":
                await graph.configure(**argument)
            case _:
                await getattr(graph, action)(argument)
    assert await graph.export() == expected
