"""The names that moved between Airflow 2.10 and 3.x. Types are checked against the newest spelling."""

from typing import TYPE_CHECKING, Any

from airflow import __version__

AIRFLOW = tuple(int(part) for part in __version__.split(".")[:2])

if TYPE_CHECKING or AIRFLOW >= (3, 0):
    from airflow.sdk import BaseOperator, BaseOperatorLink, Context, Variable
    from airflow.sdk.execution_time.xcom import XCom
else:
    from airflow.models import BaseOperator, Variable
    from airflow.models.baseoperatorlink import BaseOperatorLink
    from airflow.models.xcom import XCom
    from airflow.utils.context import Context

if TYPE_CHECKING or AIRFLOW >= (3, 1):
    from airflow.sdk import BaseHook
    from airflow.sdk.log import mask_secret
else:
    from airflow.hooks.base import BaseHook

    if AIRFLOW >= (3, 0):
        from airflow.sdk.execution_time.secrets_masker import mask_secret
    else:
        from airflow.utils.log.secrets_masker import mask_secret

if TYPE_CHECKING or AIRFLOW >= (3, 2):
    from airflow.sdk.exceptions import AirflowException, AirflowFailException, TaskDeferred
else:
    from airflow.exceptions import AirflowException, AirflowFailException, TaskDeferred

__all__ = [
    "AIRFLOW",
    "AirflowException",
    "AirflowFailException",
    "BaseHook",
    "BaseOperator",
    "BaseOperatorLink",
    "Context",
    "TaskDeferred",
    "Variable",
    "XCom",
    "mask_secret",
    "read_stored_variable",
    "read_variable",
    "state_of",
]


def read_variable(name: str) -> str | None:
    # The default is positional because its keyword changed.
    value: str | None = Variable.get(name, None)
    return value


def read_stored_variable(name: str) -> str | None:
    """Read Airflow's database alone, because `Variable.get` takes a failed lookup for a missing Variable."""
    if TYPE_CHECKING or AIRFLOW >= (3, 1):
        from airflow.sdk.exceptions import AirflowRuntimeError, ErrorType
        from airflow.sdk.execution_time import task_runner
        from airflow.sdk.execution_time.comms import ErrorResponse, GetVariable

        reply: Any
        try:
            reply = task_runner.SUPERVISOR_COMMS.send(GetVariable(key=name))
        except AirflowRuntimeError as error:
            reply = error.error
        if not isinstance(reply, ErrorResponse):
            value: str | None = reply.value
            return value
        if reply.error != ErrorType.VARIABLE_NOT_FOUND:
            raise AirflowRuntimeError(reply)
        return None
    if AIRFLOW >= (3, 0):  # In 3.0, a failed lookup raises.
        return read_variable(name)
    from airflow.secrets.metastore import MetastoreBackend

    return MetastoreBackend().get_variable(key=name)


def state_of(task_instance: Any) -> str | None:
    """Return the task instance's state as Airflow's database has it now."""
    if TYPE_CHECKING or AIRFLOW >= (3, 0):
        from airflow.sdk.execution_time.task_runner import RuntimeTaskInstance

        states = RuntimeTaskInstance.get_task_states(
            dag_id=task_instance.dag_id,
            task_ids=[task_instance.task_id],
            run_ids=[task_instance.run_id],
            map_index=task_instance.map_index,
        )
        return next(iter(states.get(task_instance.run_id, {}).values()), None)
    return task_instance.current_state()
