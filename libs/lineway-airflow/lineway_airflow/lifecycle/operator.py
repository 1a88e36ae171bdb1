"""The task that runs a Spark job, whichever service runs it."""

import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from typing import Any

from lineway_airflow.backends.base import Backend
from lineway_airflow.backends.connect import Target, connect
from lineway_airflow.compat import AirflowException, AirflowFailException, BaseOperator, Context, TaskDeferred
from lineway_airflow.lifecycle.attempt import Attempt
from lineway_airflow.lifecycle.trigger import SparkRunTrigger
from lineway_airflow.lifecycle.watch import Outcome, Timing, with_retries
from lineway_airflow.lineage.link import LinewayLink
from lineway_airflow.lineage.task import TaskLineage
from lineway_airflow.override import parse_override


class SparkRunOperator(BaseOperator):
    """Submits a run, waits for it, and cancels it if the task ends first. See docs/airflow.md for the parameters."""

    operator_extra_links = (LinewayLink(),)
    template_fields_renderers = {"config_override": "json"}  # noqa: RUF012

    def __init__(
        self,
        *,
        config_override: Mapping[str, Any] | str | None = None,
        host_verify: bool = True,
        polling_period_seconds: float = 10,
        do_xcom_push: bool = False,
        deferrable: bool = False,
        run_timeout_seconds: float | None = None,
        request_timeout_seconds: float = 30,
        lost_contact_seconds: float = 600,
        lineway_conn_id: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(do_xcom_push=do_xcom_push, **kwargs)
        if isinstance(config_override, str) and config_override.endswith(".json"):
            # Airflow's template_ext would also take every argument that ends in .json for a template file.
            config_override = f"{{% include {config_override!r} %}}"
        self.config_override = {} if config_override is None else config_override
        self.host_verify = host_verify
        self.polling_period_seconds = _seconds(polling_period_seconds, "polling_period_seconds")
        self.deferrable = deferrable
        self.run_timeout_seconds = (
            None if run_timeout_seconds is None else _seconds(run_timeout_seconds, "run_timeout_seconds")
        )
        self.request_timeout_seconds = _seconds(request_timeout_seconds, "request_timeout_seconds")
        self.lost_contact_seconds = _seconds(lost_contact_seconds, "lost_contact_seconds")
        self.lineway_conn_id = lineway_conn_id
        self._attempt: Attempt | None = None

    def _job(self) -> str:
        """Return the job as the DAG names it."""
        raise NotImplementedError

    def _target(self) -> Target:
        raise NotImplementedError

    def _connect(self) -> Backend:
        return connect(self._target())

    def execute(self, context: Context) -> None:
        lineage = TaskLineage(self, context)
        lineage.start()
        with self._trying(context, lineage) as attempt:
            config = parse_override(self.config_override)
            definition = with_retries(attempt.backend.definition, attempt.timing)
            if attempt.receipt:
                lineage.close_earlier_try(attempt.receipt.try_number)
            run_id = attempt.take_over() or attempt.submit(lineage.configure(config, definition))
            if self.do_xcom_push:
                context["ti"].xcom_push(key="job_id", value=self._job())
                context["ti"].xcom_push(key="job_run_id", value=run_id)
            if self.deferrable:
                trigger = SparkRunTrigger(self._target(), run_id, asdict(attempt.timing), lineage.event_arguments())
                self.defer(trigger=trigger, method_name="execute_complete")
            self._conclude(attempt, run_id, attempt.wait(run_id, attempt.timing))

    def execute_complete(self, context: Context, event: dict[str, Any]) -> None:
        with self._trying(context, TaskLineage(self, context)) as attempt:
            self._conclude(attempt, event["run_id"], Outcome(**event["outcome"]))

    def resume_execution(self, next_method: str, next_kwargs: dict[str, Any] | None, context: Context) -> None:
        if next_method != "__fail__":
            super().resume_execution(next_method, next_kwargs, context)
            return
        # The trigger crashed or timed out. Airflow raises that here, and the run must not outlive it.
        with self._trying(context, TaskLineage(self, context)):
            super().resume_execution(next_method, next_kwargs, context)

    def on_kill(self) -> None:
        if self._attempt:
            self._attempt.kill()

    @contextmanager
    def _trying(self, context: Context, lineage: TaskLineage) -> Iterator[Attempt]:
        """However the try ends, short of deferring: leave no run behind, and tell Lineway."""
        self._attempt = None
        try:
            self._attempt = Attempt(self._connect(), context["ti"], self._timing())
            yield self._attempt
        except TaskDeferred:
            raise
        except BaseException as error:  # Airflow's timeouts and terminations do not derive from Exception.
            killed = bool(self._attempt and self._attempt.killed)
            # This comes before the wait for the run to stop, which a killed process may not live through.
            lineage.end("ABORT" if killed else "FAIL", may_retry=not isinstance(error, AirflowFailException))
            if self._attempt:
                self._attempt.abandon()
            raise
        else:
            lineage.end("COMPLETE")
        finally:
            self._attempt = None

    def _conclude(self, attempt: Attempt, run_id: str, outcome: Outcome) -> None:
        if outcome.ended:
            attempt.forget()
        if not outcome.succeeded:
            attempt.log_diagnosis(run_id)
            raise AirflowException(f"Task {self.task_id}: run {run_id} of {self._job()} {outcome.summary}")

    def _timing(self) -> Timing:
        limits = [self.run_timeout_seconds] if self.run_timeout_seconds else []
        if self.deferrable and self.execution_timeout:
            # Airflow 3 does not count deferred time against execution_timeout.
            limits.append(self.execution_timeout.total_seconds())
        deadline = time.time() + min(limits) if limits else None
        return Timing(self.polling_period_seconds, self.lost_contact_seconds, deadline)


def _seconds(value: object, name: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 < value < float("inf"):
        raise AirflowException(f"{name} must be a number of seconds above zero, not {value!r}")
    return value
