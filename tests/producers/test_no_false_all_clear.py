"""On every capture, impact lists each true dependency or names a blind spot, and Changes shows no false change."""

from collections import defaultdict
from datetime import UTC, datetime
from fnmatch import fnmatchcase

import pytest

from lineway.base.errors import NotFoundError
from lineway.query.changes import Period, edge_changes
from lineway.query.schemas import schema_changes
from tests.producers.truth import captures
from tests.support.events import dataset, event, schema

# Each key is a pattern for captures, and each item one for `TABLE.COLUMN>TARGET`, where a mere read has no target.
# Impact either cannot be asked about these, or leaves the target out. An entry that matches nothing fails the test.
UNKNOWABLE = {
    # No event names this join key of a query that Spark hands to the database, so impact refuses the question.
    "*/jdbc_postgres": ["public.refunds.payment_id>billing.refunded"],
    # The listener sends nothing for a stream's source on Spark 2.4.
    "spark-2.4-*/streaming": ["web.clicks.*"],
    # dbt's artifacts do not hold the MERGE by which a snapshot reads its own table.
    "dbt-artifacts*": ["history.rider_history.*>"],
}
# These engines trace every column of these jobs, so a column that they do not use must be clear.
WHOLLY_TRACED = ["spark-[34]*/failing", "spark-[34]*/hive", "spark-[34]*/join_aggregate", "spark-[34]*/rename"]


def tables_looked_up(capture, events):
    """Flink never names the table of its lookup join, so it can be asked about only once its writer has reported it."""
    if not capture.name.startswith("flink"):
        return []
    (server,) = {
        each["namespace"] for one in events for each in one.get("outputs", ()) if "postgres" in each["namespace"]
    }
    stations = dataset(server, "warehouse.raw.stations", schema=schema("station_id", "city"))
    return [event([], [stations], job="fill")]


@pytest.mark.parametrize("capture", captures(), ids=lambda capture: capture.name)
async def test_no_dependency_is_cleared_and_no_change_is_invented(graph, capture):
    events, truth = capture.load()
    await graph.send(*events, *tables_looked_up(capture, events))
    assets = defaultdict(list)
    for fqn in await graph.names():
        assets[truth.table_of(fqn)].append(fqn)

    async def impacts(table, column):
        try:
            return [await graph.impact(fqn, column, drained=False) for fqn in assets[table]]
        except NotFoundError:
            return []

    def warns(impact, target):
        listed = target in {truth.table_of(each["fqn"]) for each in impact["assets"]} if target else impact["jobs"]
        return listed or not impact["complete"]

    missed = []
    for table, column, target in {each[:3] for each in truth.dependencies} | {(*each, "") for each in truth.reads}:
        answers = await impacts(table, column)
        if not answers or not all(warns(each, target) for each in answers):
            missed.append(f"{table}.{column}>{target}")
    excuses = [each for name, patterns in UNKNOWABLE.items() if fnmatchcase(capture.name, name) for each in patterns]
    assert [each for each in missed if not any(fnmatchcase(each, excuse) for excuse in excuses)] == []
    assert [excuse for excuse in excuses if not any(fnmatchcase(each, excuse) for each in missed)] == []

    for table, column in truth.unused if any(fnmatchcase(capture.name, each) for each in WHOLLY_TRACED) else ():
        (impact,) = await impacts(table, column)
        assert (impact["assets"], impact["jobs"], impact["blindSpots"]) == ([], [], []), (table, column)

    always = Period(datetime(2000, 1, 1, tzinfo=UTC), datetime.now(UTC))
    changed = (await schema_changes(graph.connection, always, 100, None)).changes
    assert [each for each in changed if truth.table_of(each.fqn) not in truth.gone] == []
    times = sorted({datetime.fromisoformat(each["eventTime"]) for each in events})
    for start in times[:: len(times) // 4 or 1]:
        changed = (await edge_changes(graph.connection, always._replace(start=start), 1000, None)).changes
        assert [each for each in changed if each.change == "removed" or each.removed_columns] == []
