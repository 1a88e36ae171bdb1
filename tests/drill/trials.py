"""A trial damages one column, runs the night again, and notes what really broke or changed."""

import random
from collections import Counter

from tests.drill.engines import run_jobs
from tests.drill.night import NIGHT, jobs_after


def draw(tables, seed):
    """Gives all columns in a random order, each with whether it is to be dropped or else corrupted."""
    chance = random.Random(seed)
    columns = sorted((table, column) for table, rows in tables.items() for column in rows[0])
    chance.shuffle(columns)
    return [(table, column, chance.random() < 0.5) for table, column in columns]


def run_trial(stores, engines, table, column, drop):
    jobs = jobs_after(table)
    stores.restore([each for job in jobs for each in job.writes])
    stores.damage(table, column, drop, engines["spark"])
    failed = run_jobs(engines, jobs)
    changed = differences(stores.tables, stores.read())
    assert table in changed, "the damage did not last"
    del changed[table]
    stale = [each for job in NIGHT if job.name in failed for each in job.writes]
    return {"table": table, "column": column, "drop": drop, "failed": failed, "stale": stale, "changed": changed}


def differences(before, after):
    """Gives each table whose rows differ, with the columns whose values do."""

    def values(rows, *columns):
        return Counter(tuple(str(row.get(column, "(no column)")) for column in columns) for row in rows)

    return {
        table: [column for column in rows[0] if values(rows, column) != values(after.get(table, ()), column)]
        for table, rows in before.items()
        if values(rows, *rows[0]) != values(after.get(table, ()), *rows[0])
    }
