"""The OpenLineage names and run ids of a task and its DAG run."""

import json
import uuid
from typing import Any, TypedDict

from lineway_airflow.compat import Context

ID_NAMESPACE = uuid.UUID("6f1d6a52-0c5e-4b0b-9a57-3d1c8f0e7b24")


class Run(TypedDict):
    namespace: str
    name: str
    id: str


def provider_runs(context: Context) -> tuple[Run, Run] | None:
    """Return the task's run and its root as Airflow's OpenLineage provider reports them, or None if it is off."""
    try:
        from airflow.providers.openlineage import conf
    except ImportError:
        return None
    if conf.is_disabled():
        return None
    from airflow.providers.openlineage.plugins import macros as provider_macros
    from airflow.providers.openlineage.plugins.adapter import OpenLineageAdapter

    macros: Any = provider_macros
    instance, dag_run = context["ti"], context["dag_run"]
    namespace = macros.lineage_job_namespace()
    task = Run(namespace=namespace, name=macros.lineage_job_name(instance), id=macros.lineage_run_id(instance))
    if hasattr(macros, "lineage_root_job_namespace"):
        return task, Run(
            namespace=macros.lineage_root_job_namespace(instance),
            name=macros.lineage_root_job_name(instance),
            id=macros.lineage_root_run_id(instance),
        )
    # The provider in Airflow 2.10.5's image and constraints has no macros for the root.
    date = dag_run.logical_date or dag_run.run_after
    dag_run_id = OpenLineageAdapter.build_dag_run_id(instance.dag_id, date, _clear_number(context))
    return task, Run(namespace=namespace, name=instance.dag_id, id=dag_run_id)


def own_runs(context: Context, namespace: str, try_number: int) -> tuple[Run, Run]:
    """Return the task's run and the DAG's, with ids that are the same in every process, and new for each try."""
    instance = context["ti"]
    dag_run = [namespace, instance.dag_id, instance.run_id]
    task_id = _stable_id(*dag_run, instance.task_id, instance.map_index, try_number)
    return (
        Run(namespace=namespace, name=f"{instance.dag_id}.{instance.task_id}", id=task_id),
        Run(namespace=namespace, name=instance.dag_id, id=_stable_id(*dag_run, _clear_number(context))),
    )


def _clear_number(context: Context) -> int:
    dag_run: Any = context["dag_run"]
    return int(dag_run.clear_number)


def _stable_id(*parts: object) -> str:
    # The Spark listener ignores a parent whose run id is not a UUID.
    return str(uuid.uuid5(ID_NAMESPACE, json.dumps(parts)))
