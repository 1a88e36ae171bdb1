"""What a platform sent to 0.1.0 over many days, and what it sends while it is upgraded."""

import json
import random
import re
import uuid
from datetime import datetime, timedelta
from functools import cache

from tests.producers.truth import captures, read_capture
from tests.support.events import BEGINNING, by, column, event, lifecycle, mapped, schema, table, under
from tests.support.workload import application
from tests.upgrade.contents import AIRFLOW_DAG, events_of_every_kind, simple_run

OWNER = "team:data"
_EVENTS_A_DAY, _FEWEST_DAYS = 2000, 8
_TASKS_OF_A_DAG = 4
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_COLUMNS = ("id", "region", "total", "day", "note", "updated_at")
_WRITTEN = {"lifecycleStateChange": lifecycle("OVERWRITE"), "ownership": {"owners": [{"name": OWNER}]}}


def history(count, end):
    """Yields about `count` events, a day's at a time. The last day's begin six hours before `end`.

    Of every 100 events, 40 are of Spark applications, 28 of dbt models and 25 of Airflow's SQL tasks, all of which run
    daily. Another 4 are of jobs that run once, and about 3 are real producers' captures.
    """
    days = max(count // _EVENTS_A_DAY, _FEWEST_DAYS)
    percent, rng = count / days / 100, random.Random(0)
    yield events_of_every_kind()
    for day in range(days):
        start = end - timedelta(days=days - 1 - day, hours=6)
        hour, apps = (start - BEGINNING) // timedelta(hours=1), round(10 * percent)
        events = [each for n in range(apps) for each in application(hour * 60 + n, rng, "history", apps)]
        events += [each for n in range(round(14 * percent)) for each in _model(n, hour, day * 3 // days)]
        events += [
            each for n in range(round(2.5 * percent)) for each in _dag(n, hour, failing=(n + days - day) % 25 == 1)
        ]
        events += [each for n in range(round(2 * percent)) for each in _one_off(f"{day}_{n}", n, hour)]
        for n in range(round(percent / 10) or 1):
            events += _captured(captures()[(2 * day + n) * 7 % len(captures())], start)
        yield events


def live_event(number, now):
    """Every fifth is of a new job, whose output shows how fresh the graph is. The others repeat four jobs."""
    job = f"live{number}" if number % 5 == 0 else f"repeated{number % 5}"
    return simple_run(job, hour=(now - BEGINNING) / timedelta(hours=1), run=f"live-{number}")


def _both_ends(inputs, outputs, hour, kind="COMPLETE", **options):
    options = {"run": f"{options['job']}-{hour}"} | options
    return [
        event(inputs, outputs, "START", hour=hour, **options),
        event(inputs, outputs, kind, hour=hour + 0.1, **options),
    ]


def _typed(name, **facets):
    return table(name, schema=schema(*_COLUMNS), **facets)


def _model(number, hour, edition):
    """Only the SQL tells of its lookup table and its filter. Every tenth model changes its raw table twice."""
    parent = f"model{(number - 1) // 2}" if number else "orders"
    raw = f"raw{number + edition * (number % 10 == 0)}"
    query = (
        f"SELECT p.id, r.region, p.total + r.total AS total, p.day, r.note, r.updated_at FROM dw.public.{parent} p "
        f"JOIN dw.public.{raw} r ON r.id = p.id WHERE p.day >= '{BEGINNING + timedelta(hours=hour):%F}' "
        f"AND r.region IN (SELECT l.region FROM dw.public.lookup{number % 7} l)"
    )
    target = mapped(_typed(f"model{number}", **_WRITTEN), {"id": [column(table(parent), "id")]})
    return _both_ends(
        [_typed(parent), _typed(raw)], [target], hour, job=f"model{number}", job_facets=by("DBT", query, "MODEL")
    )


def _dag(number, hour, failing):
    dag, events = f"dag{number}", []
    for step in range(_TASKS_OF_A_DAG):
        source, target = f"{dag}_step{step - 1}" if step else f"model{number}", f"{dag}_step{step}"
        query = f"INSERT INTO dw.public.{target} SELECT * FROM dw.public.{source} WHERE total > {hour}"
        events += _both_ends(
            [_typed(source)],
            [_typed(target, **_WRITTEN)],
            hour + 1 + step / 5,
            "FAIL" if failing and step == _TASKS_OF_A_DAG - 1 else "COMPLETE",
            job=f"{dag}.step{step}",
            job_facets=by("AIRFLOW", query, "TASK"),
            run_facets=under(dag, f"{dag}-{hour}"),
        )
    whole = {"job": dag, "run": f"{dag}-{hour}", "job_facets": AIRFLOW_DAG}
    return [
        event(kind="START", hour=hour + 1, **whole),
        *events,
        event(kind="FAIL" if failing else "COMPLETE", hour=hour + 2, **whole),
    ]


def _one_off(name, number, hour):
    query = (
        f"CREATE TABLE dw.public.scratch{name} AS SELECT id, sum(total) AS total FROM dw.public.raw{number} GROUP BY 1"
    )
    facets = by("AIRFLOW", query, "TASK")
    return _both_ends([_typed(f"raw{number}")], [f"scratch{name}"], hour, job=f"adhoc{name}", job_facets=facets)


def _captured(capture, start):
    """Returns the capture as if it had run at `start`, with run ids of its own."""
    events = json.loads(_UUID.sub(lambda id: str(uuid.uuid5(uuid.UUID(id[0]), str(start))), _text_of(capture)))
    times = [datetime.fromisoformat(each["eventTime"]).astimezone(start.tzinfo) for each in events]
    shift = start - min(times)
    return [each | {"eventTime": (time + shift).isoformat()} for each, time in zip(events, times, strict=True)]


@cache
def _text_of(capture):
    """The release refused an event that has an input without a name."""
    events = read_capture(capture.path)
    return json.dumps([each for each in events if all("name" in source for source in each.get("inputs") or ())])
