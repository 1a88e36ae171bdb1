import random
from datetime import UTC, datetime, timedelta

import pytest

from lineway.rules.lineage.descriptions import Description, dropped_at, summary
from lineway.rules.lineage.evidence import Column, Profile
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schema_history import schema_versions
from lineway.rules.lineage.schemas import columns_ever_named, nearest_schema, schema_at
from tests.support.events import BEGINNING

FAR_AHEAD = 700_000  # hours


def hour(number):
    return BEGINNING + timedelta(hours=number)


def said(role, names=None, job=1, kind="text", **profile):
    columns = None if names is None else [Column(name, kind) for name in names.split()]
    return Description(role, job, None, None, Profile(columns, **profile))


def read(names=None, job=1, **profile):
    return said(Role.READER, names, 100 + job, **profile)


def write(names=None, job=1, **profile):
    return said(Role.WRITER, names, job, **profile)


def overwrite(names, job=1):
    return write(names, job, dropped=False)


def crawl(names, **profile):
    return said(Role.CATALOG, names, 0, dropped=False, **profile)


def hourly(*descriptions):
    return [each._replace(first_seen=hour(n), last_seen=hour(n)) for n, each in enumerate(descriptions)]


def shown(schema):
    return " ".join(column.name for column in schema.columns) + ("" if schema.complete else " ...")


def changes(descriptions):
    return [
        " ".join(
            [f"+{name}" for name in each.added]
            + [f"-{name}" for name in each.removed]
            + [f"?{name}" for name in each.no_longer_seen]
            + [f"~{name}" for name, _, _ in each.retyped]
        )
        for each in schema_versions(descriptions)
        if each.is_change
    ]


CASES = {
    "a reader removes and adds nothing": ([write("a b"), read("a junk")], "a b", []),
    "a writer follows readers": ([read("a old"), write("a b")], "a b", []),
    "readers add up": ([read("a b"), read("a c", job=2)], "a b c ...", []),
    "one reader still lists it": ([read("a b"), read("a b", job=2), read("a")], "a b ...", []),
    "no reader lists it": ([read("a b"), read("a b", job=2), read("a"), read("a", job=2)], "a ...", ["?b"]),
    "a reader sees a new column": ([read("a"), read("a b")], "a b ...", ["+b"]),
    "readers type a column differently": ([read("a"), read("a", job=2, kind="jsonb")], "a ...", []),
    "hidden columns": ([read("a _metadata _metadata.file_path _file _pos")], "a ...", []),
    "columns that only look hidden": ([read("a _pos _deleted")], "a _pos _deleted ...", []),
    "a stored _metadata": ([write("a _metadata")], "a _metadata", []),
    "a column twice": ([write("a a")], "a", []),
    "two columns that differ in case": ([write("a A")], "a A", []),
    "an append": ([overwrite("a b"), write("a c", appended=True)], "a b c", ["+c"]),
    "an append that Spark calls CREATE": ([overwrite("a b"), write("a", appended=True, dropped=False)], "a b", []),
    "another job lists fewer": ([write("a b"), write("a", job=2)], "a b", []),
    "the same job lists fewer": ([write("a b"), write("a")], "a", ["-b"]),
    "another job overwrites": ([write("a b"), overwrite("a", job=2)], "a", ["-b"]),
    "a table is made anew": ([write("a b"), write(dropped=True), write("a", job=2, appended=True)], "a", ["-b"]),
    "a crawl": ([write("a b"), crawl("a")], "a", ["-b"]),
    "a write after a crawl": ([crawl("a"), overwrite("a b")], "a b", ["+b"]),
    "a crawl has its own types and no fields": ([write("s s.x"), crawl("s", kind="jsonb")], "s s.x", []),
    "a crawl finds another type": ([crawl("a"), crawl("a", kind="int")], "a", ["~a"]),
    "a writer traces a further column": ([crawl("a"), write(mapped_columns=["a", "b"])], "a b ...", []),
    "a traced column goes": ([write(mapped_columns=["a", "b"]), write(mapped_columns=["a"])], "a ...", ["-b"]),
    "0.1.0 let any event decide": ([said(Role.UNKNOWN, "a b", 0), said(Role.UNKNOWN, "a", 0)], "a", ["-b"]),
}


@pytest.mark.parametrize(("descriptions", "columns", "changed"), CASES.values(), ids=CASES)
def test_columns_and_their_changes_in_any_order(descriptions, columns, changed):
    descriptions = hourly(*descriptions)
    for seed in range(3):
        random.Random(seed).shuffle(descriptions)
        assert (shown(schema_at(descriptions)), changes(descriptions)) == (columns, changed)


def test_a_schema_is_known_at_any_time():
    descriptions = hourly(read("a"), read("a"), write("a b"), write("a c"))
    assert [shown(schema_at(descriptions, hour(n))) for n in (-1, 1, 2, 3)] == [" ...", "a ...", "a b", "a c"]
    assert [shown(nearest_schema(descriptions, hour(n))) for n in (-1, 1, 2, 9)] == ["a b", "a b", "a b", "a c"]
    assert columns_ever_named(descriptions) == ["a", "b", "c"]


def test_a_reader_describes_only_what_no_one_else_has():
    theirs = read(description="junk", owners=["junk"], tags=[], dropped=True)
    descriptions = hourly(write(owners=["team"]), crawl(None, description="Orders", owners=["dba"]), theirs)
    assert summary(descriptions) == Profile(description="Orders", owners=["team"], tags=[])
    assert dropped_at(descriptions) is None
    assert dropped_at(hourly(write(dropped=True), read(dropped=False))) == hour(0)


def test_what_is_dated_ahead_decides_nothing_until_its_time_comes():
    (true,) = hourly(write("a", owners=["team"]))
    wrong = write("junk", owners=["junk"], dropped=True)._replace(first_seen=hour(FAR_AHEAD), last_seen=hour(FAR_AHEAD))
    assert (shown(schema_at([true, wrong])), changes([true, wrong])) == ("a", [])
    assert (summary([true, wrong]).owners, dropped_at([true, wrong])) == (["team"], None)
    soon = datetime.now(UTC) + timedelta(hours=23)
    assert shown(schema_at([true, wrong._replace(first_seen=soon, last_seen=soon)])) == "junk"
