"""Everything that one try of a task does about lineage."""

import logging
from dataclasses import asdict, replace
from typing import Any

from lineway_airflow.backends.base import JobDefinition
from lineway_airflow.compat import Context, state_of
from lineway_airflow.hooks import Lineway, LinewayHook
from lineway_airflow.lineage.events import Ending, TaskEvents, never_failing
from lineway_airflow.lineage.identity import Run, own_runs, provider_runs
from lineway_airflow.lineage.link import XCOM_KEY, run_page
from lineway_airflow.lineage.spark import with_lineage
from lineway_airflow.override import RunConfig

log = logging.getLogger(__name__)


class TaskLineage:
    """Does nothing when the task has no usable Lineway connection."""

    def __init__(self, operator: Any, context: Context) -> None:
        self._operator = operator
        self._context = context
        self._lineway_and_runs: tuple[Lineway, Run, Run] | None = None
        self._events: TaskEvents | None = None
        if conn_id := operator.lineway_conn_id:
            with never_failing("This run will have no lineage"):
                lineway = LinewayHook(conn_id).get_conn()
                runs = provider_runs(context)
                if runs is None:
                    runs = own_runs(context, lineway.namespace, context["ti"].try_number)
                    self._events = TaskEvents(conn_id, *runs)
                self._lineway_and_runs = (lineway, *runs)

    def start(self) -> None:
        if self._lineway_and_runs:
            lineway, task, _ = self._lineway_and_runs
            page = run_page(lineway.ui_url, task["namespace"], task["id"])
            with never_failing("The task's Lineway button will lead nowhere"):
                self._context["ti"].xcom_push(key=XCOM_KEY, value=page)
            log.info("Lineage: %s", page)
        if self._events:
            self._events.start()

    def configure(self, config: RunConfig, job: JobDefinition | None) -> RunConfig:
        if self._lineway_and_runs is None:
            return config
        if job is None:
            log.warning("This run will have no lineage: the job's settings cannot be read, so adding to them is unsafe")
            return config
        return with_lineage(config, job, *self._lineway_and_runs)

    def close_earlier_try(self, try_number: int) -> None:
        """A try whose worker died could not report its own end."""
        if self._events and try_number < self._context["ti"].try_number:
            earlier, _ = own_runs(self._context, self._events.task["namespace"], try_number)
            replace(self._events, task=earlier).end("ABORT", final=False)

    def end(self, ending: Ending, may_retry: bool = False) -> None:
        if self._events is None:
            return
        instance = self._context["ti"]
        if ending == "COMPLETE":
            final = not any(map(_sends_lineage, self._operator.get_flat_relatives(upstream=False)))
        else:
            final = not may_retry or instance.try_number > instance.max_tries
        if ending == "ABORT":
            with never_failing("The task's state could not be read"):
                # Someone who marks or clears a task has set its state already. After a clear the DAG run goes on.
                if (state := state_of(instance)) != "running":
                    final = state == "failed"
        self._events.end(ending, final)

    def event_arguments(self) -> dict[str, Any] | None:
        return asdict(self._events) if self._events else None


def _sends_lineage(task: Any) -> bool:
    arguments = getattr(task, "partial_kwargs", None) or vars(task)
    return bool(arguments.get("lineway_conn_id"))
