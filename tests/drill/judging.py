"""Compares an answer of impact with what a trial really did."""

from collections import Counter
from typing import NamedTuple

from tests.drill.installation import RESTRICTED, fqn
from tests.drill.night import NIGHT, SPARK_PIPELINE


class Table(NamedTuple):
    columns: set[str]
    downstream: list[str]  # These are the FQNs of all that is built from it.


def describe_tables(admin, rows_by_table):
    def describe(name, rows):
        return Table(set(rows[0]), [each["fqn"] for each in admin.get("/impact", asset=name)["assets"]])

    return {fqn(table): describe(fqn(table), rows) for table, rows in rows_by_table.items()}


def job_of(name):
    """Gives the job of the night that Lineway calls by this name, if there is one."""
    return next((job for job in NIGHT if (name or "").rpartition(".")[2] == (job.reported_as or job.name)), None)


def judge(trial, answer, tables, restricted=False):
    """Gives counts, and the false all-clears. `tables` has the Table of each FQN whose rows were compared."""
    if answer is None:
        return Counter(["questions refused"]), []

    def with_downstream(names):
        return {each for name in map(fqn, names) for each in (name, *tables[name].downstream)}

    listed = {asset["fqn"]: asset for asset in answer["assets"]}
    blamed = [job for spot in answer["blindSpots"] if (job := job_of(spot["job"]))]
    if any(spot["pipeline"] == SPARK_PIPELINE and spot["kind"] == "dropped read" for spot in answer["blindSpots"]):
        blamed += [job for job in NIGHT if job.engine == "spark"]
    covered = with_downstream(table for job in blamed for table in job.writes)
    # A job that drops or empties its table and then fails takes all of that table's columns with it.
    emptied = with_downstream(each for each in trial["stale"] if each in trial["changed"] and fqn(each) in listed)
    hit = {fqn(table): trial["changed"].get(table, []) for table in [*trial["stale"], *trial["changed"]]}
    counts, missed = Counter(), []
    for name, columns in hit.items():
        if restricted and name.startswith(RESTRICTED):
            is_known = any(spot["kind"] == "hidden" for spot in answer["blindSpots"])
        else:
            is_known = name in listed and (listed[name]["otherColumns"] or _columns(listed[name]) >= {*columns})
        if is_known:
            counts["tables hit: listed"] += 1
        elif name in emptied:
            counts["tables hit: after a listed job emptied its table"] += 1
        elif name in covered:
            counts["tables hit: behind a job that a blind spot names"] += 1
        else:
            missed.append(f"{name} {' '.join(columns)}")
    warned = {*blamed, *(job_of(job["name"]) for job in answer["jobs"])}
    missed += [job.name for job in NIGHT if job.name in trial["failed"] and not job.writes and job not in warned]
    return counts + _alarms(trial, answer, hit, tables) + Counter({"false all-clears": bool(missed)}), missed


def _alarms(trial, answer, hit, tables):
    """Listed tables and columns count only if no job failed, since a failure stops a change from spreading."""
    harmless = not (hit or trial["failed"])
    lists = bool(answer["assets"] or answer["jobs"])
    counts = Counter(
        {
            "answers": 1,
            "answers: complete": answer["complete"],
            "harmless trials": harmless,
            "harmless trials: something listed": harmless and lists,
            "harmless trials: only blind spots": harmless and not lists and not answer["complete"],
        }
    )
    for asset in answer["assets"] if not trial["failed"] else ():
        if (name := asset["fqn"]) in tables:
            counts.update({"listed tables": 1, "listed tables: unchanged": name not in hit})
            columns = tables[name].columns if asset["otherColumns"] else _columns(asset)
            counts.update(
                {"listed columns": len(columns), "listed columns: unchanged": len(columns - {*hit.get(name, ())})}
            )
    return counts


def _columns(asset):
    return {column["name"] for column in asset["columns"]}
