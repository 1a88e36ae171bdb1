"""Reads how Airflow's runs relate: each try and each map index of a task is a run of its own, under one job name."""

from msgspec import Struct, field

from lineway.rules.openlineage.facets import Facets, read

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


def try_and_map_index(run_facets: Facets) -> tuple[int | None, int | None]:
    """Airflow's map index for a task that is not mapped is -1, which becomes None."""
    instance = (read(run_facets, "airflow", _Airflow) or _Airflow()).instance or _TaskInstance()
    mapped = read(run_facets, "airflow_mappedTask", _MappedTask) or _MappedTask()
    index = mapped.map_index if instance.map_index is None else instance.map_index
    return _within(1, instance.try_number), _within(0, index)


def has_failed_task(run_facets: Facets) -> bool:
    """A DAG's last event lists the state of each task, even of one that was killed before it could report."""
    state = read(run_facets, "airflowState", _DagState)
    return bool(state and state.tasks_state and "failed" in state.tasks_state.values())


def is_task_of(job_name: str, parent_name: str) -> bool:
    """A task is called `DAG.TASK`, and its parent is its DAG."""
    return job_name.startswith(f"{parent_name}.")


def _within(least: int, number: int | None) -> int | None:
    return number if number is not None and least <= number <= _GREATEST else None
