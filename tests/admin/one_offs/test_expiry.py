import random
import re
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from lineway.admin.corrections import CorrectionRequest, make_correction
from lineway.admin.one_offs import groups
from lineway.admin.one_offs.expiry import delete_marked, expire_one_offs
from lineway.admin.run_expiry import expire_runs
from tests.support.events import column, dataset, event, fqn, mapped, schema, symlink, table, under

TABLES = ["address", "content", "observation", "binding", "asset", "pipeline", "variant", "asset_use", "edge", "unit"]


def random_id(seed):
    return str(uuid.UUID(int=random.Random(seed).getrandbits(128)))


def script(number, source="source", target="target", job=None, copied="id"):
    """One application copies `source` to a temporary table, and then that to `target`."""
    id = random_id(number)
    job, name = job or f"etl_{id}", f"tmp_{id.replace('-', '_')}"
    folder = dataset("s3://lake", name, schema=schema("id"), symlinks=symlink("hive://metastore", f"scratch.{name}"))
    staged = mapped(folder, {"id": [column(table(source), copied)]})
    written = mapped(table(target), {"id": [column(folder, "id")]})
    options = {"run_facets": under(job, id), "job_facets": {"documentation": {"description": "Copies"}}}
    return [
        event([source], [staged], job=f"{job}.stage", hour=number, **options),
        event([folder], [written], job=f"{job}.publish", hour=number + 0.1, **options),
    ]


def scripts(numbers, **options):
    return [each for number in numbers for each in script(number, **options)]


async def mark(graph):
    await graph.drain()
    await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 1000)
    await expire_one_offs(graph.connection)
    await graph.drain()


async def delete(graph):
    await graph.connection.execute("UPDATE unused_evidence SET marked_at = marked_at - interval '1 hour'")
    while await delete_marked(graph.connection):
        pass
    graph.forget()


async def retain(graph):
    await mark(graph)
    await delete(graph)


async def sizes(graph):
    return {name: await graph.connection.fetchval(f"SELECT count(*) FROM {name}") for name in TABLES}


@pytest.fixture(autouse=True)
def small_pages(monkeypatch):
    monkeypatch.setattr(groups, "_VARIANTS_AT_A_TIME", 5)


@pytest.mark.parametrize("job", [None, "nightly"])
async def test_what_is_left_does_not_grow_with_the_number_of_runs(graph, job):
    await graph.send(*scripts(range(10), job=job))
    await retain(graph)
    after_ten = await sizes(graph)
    await graph.send(*scripts(range(10, 30), job=job))
    await retain(graph)
    assert await sizes(graph) == after_ten
    last = f"tmp_{random_id(29).replace('-', '_')}"
    assert {f"source.id>{last}.id", f"{last}.id>target.id"} <= set(await graph.columns())


async def test_sql_that_names_a_one_off_table_does_not_keep_it(graph):
    def with_their_sql(numbers):
        for number in numbers:
            stage, publish = script(number)
            query = f"INSERT INTO scratch.{stage['outputs'][0]['name']} SELECT 1"
            stage["job"]["facets"] = stage["job"]["facets"] | {"sql": {"query": query}}
            yield from (stage, publish)

    await graph.send(*with_their_sql(range(4)))
    await retain(graph)
    after_four = await sizes(graph)
    await graph.send(*with_their_sql(range(4, 8)))
    await retain(graph)
    assert await sizes(graph) == after_four


async def test_the_first_and_the_last_stay_as_if_no_other_had_run(graph):
    await graph.send(*scripts([0, 8]))
    await retain(graph)
    expected = await graph.export()
    await graph.clear()
    await graph.send(*scripts(range(9)))
    await retain(graph)
    assert await graph.export() == expected


async def test_what_a_deleted_job_said_of_a_lasting_table_stays(graph):
    targets = [table("b", schema=schema(*columns)) for columns in ("x", "xy", "x", "x")]
    await graph.send(*(event(["a"], [each], job=random_id(hour), hour=hour) for hour, each in enumerate(targets)))
    said = "SELECT subject, profile, min(first_seen), max(last_seen) FROM observation GROUP BY 1, 2 ORDER BY 1, 2"
    before = await graph.connection.fetch(said)
    await retain(graph)
    assert (len(await graph.names("pipeline")), await graph.connection.fetch(said)) == (2, before)


@pytest.mark.parametrize("difference", [{"source": "other"}, {"target": "other"}, {"copied": "other"}])
async def test_a_run_that_did_something_else_to_a_lasting_table_stays(graph, difference):
    await graph.send(*scripts([0, 1, 3, 4]), *script(2, **difference))
    await retain(graph)
    assert await graph.names("pipeline") == sorted(f"openlineage.jobs-etl_{random_id(n)}" for n in (0, 2, 4))


async def test_a_path_stays_whole_though_later_runs_stopped_half_way(graph):
    await graph.send(*scripts(range(3)), *(script(number)[0] for number in range(3, 6)))
    await retain(graph)
    assert len([edge for edge in await graph.edges() if edge.endswith(">target")]) == 2


async def test_a_current_edge_does_not_give_way_to_superseded_ones(graph):
    runs = [event(["a"], ["b"], job=random_id(number), hour=number) for number in range(3)]
    await graph.send(*runs, *(event(["c"], ["b"], job=random_id(number), hour=5) for number in (0, 2)))
    await retain(graph)
    assert "a>b" in await graph.edges()


async def test_names_that_only_look_one_off_stay(graph):
    names = [f"t_{random_id(number).replace('-', '')}" for number in range(9)]
    await graph.send(*(event(["a"], [name], hour=hour) for hour, name in enumerate(names)))
    await graph.send(*(event(["a"], [f"customer_123456789012345{n}"], hour=n, job="export") for n in range(4)))
    await graph.send(event(["a"], [names[1]], hour=50))
    await graph.register(fqn(names[2]).replace("postgres://warehouse:5432", "dw"))
    await graph.configure(namespaceToServiceMapping={"postgres://warehouse": "dw"})
    await graph.drain()
    request = CorrectionRequest(kind="suppress-edge", source="dw.dw.public.a", target=f"dw.dw.public.{names[3]}")
    await make_correction(graph.connection, request, "admin")
    await graph.drain()
    await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 1000)
    await graph.send(event([names[4]], job="reads", hour=4))
    await graph.drain()
    await expire_one_offs(graph.connection)
    await graph.drain()
    await delete(graph)
    left = {name.rpartition(".")[2] for name in await graph.names()}
    assert (len(left), set(names) - left) == (11, set(names[5:8]))


@pytest.mark.parametrize("when", ["before the marks", "after the marks", "after the deletion"])
async def test_events_that_are_sent_again_are_whole(graph, when):
    await graph.send(*scripts(range(3)))
    expected = [each for each in await graph.export() if each["record"] != "run"]
    await expire_runs(graph.connection, datetime.now(UTC) + timedelta(hours=1), 1000)
    if when == "before the marks":  # The writer knows these ids, and the binder has yet to see the runs.
        await expire_one_offs(graph.connection)
        await graph.send(*script(1))
        await graph.drain()
    else:
        await (mark if when == "after the marks" else retain)(graph)
        graph.forget()
        await graph.send(*script(1))
    await delete(graph)
    for settings in ({"autoCreateEntities": False}, {}):  # This makes the binder derive every edge again.
        await graph.configure(**settings)
        await graph.drain()
    assert [each for each in await graph.export() if each["record"] != "run"] == expected


@pytest.mark.parametrize(
    ("name", "random"),
    [
        ("job_0B7E6F1C-2A3D-4E5F-8A9B-0C1D2E3F4A5B", True),
        ("20260301_120000_00042_ab3de", True),
        ("stage_9f3c51d07a2be846", True),
        ("sales_20260301120000000", False),
        ("deadbeefdeadbeefdeadbeef", False),
    ],
)
async def test_python_and_postgres_agree_on_what_a_random_id_is(graph, name, random):
    assert bool(re.search(groups.RANDOM_ID, name)) == random
    assert await graph.connection.fetchval("SELECT $1 ~ $2", name, groups.RANDOM_ID) == random
