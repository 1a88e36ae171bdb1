"""Reads how Airflow's runs relate: each try and each map index of a task is a run of its own, under one job name."""

from typing import NamedTuple

from msgspec import Struct, field

from lineway.rules.openlineage.facets import Facets, read

_FACETS = frozenset({"airflow", "airflow_mappedTask", "airflowState"})
_GREATEST = 2**31 - 1


class _TaskInstance(Struct):
    try_number: int | None = None
    map_index: int | None = None


class _Airflow(Struct):
    instance: _TaskInstance | None = field(default=None, name="taskInstance")


class _MappedTask(Struct, rename="camel"):
    map_index: int | None = None


class _DagState(Struct, rename="camel"):
    tasks_state: dict[str, str | None] | None = None


class AirflowRun(NamedTuple):
    try_number: int | None = None
    map_index: int | None = None  # Airflow gives -1 for a task that is not mapped, which becomes None.
    task_failed: bool = False  # A DAG's last event says so even of a task that was killed before it could report.


def read_airflow_run(run_facets: Facets) -> AirflowRun | None:
    if _FACETS.isdisjoint(run_facets):
        return None
    instance = (read(run_facets, "airflow", _Airflow) or _Airflow()).instance or _TaskInstance()
    mapped = read(run_facets, "airflow_mappedTask", _MappedTask) or _MappedTask()
    states = (read(run_facets, "airflowState", _DagState) or _DagState()).tasks_state or {}
    index = mapped.map_index if instance.map_index is None else instance.map_index
    return AirflowRun(_within(1, instance.try_number), _within(0, index), "failed" in states.values())


def is_task_of(job_name: str, parent_name: str) -> bool:
    """A task is called `DAG.TASK`, and its parent is its DAG."""
    return job_name.startswith(f"{parent_name}.")


def _within(least: int, number: int | None) -> int | None:
    return number if number is not None and least <= number <= _GREATEST else None
