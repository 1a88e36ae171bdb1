"""The events of a task and its DAG run, which nobody else sends when Airflow's OpenLineage provider is off."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from typing import Any, Literal

from lineway_airflow.hooks import LinewayHook
from lineway_airflow.lineage.identity import Run

log = logging.getLogger(__name__)

Ending = Literal["COMPLETE", "FAIL", "ABORT"]
PRODUCER = "urn:lineway:airflow"
SPEC = "https://openlineage.io/spec"


@contextmanager
def never_failing(consequence: str) -> Iterator[None]:
    """Lineage is a by-product: whatever goes wrong with it, the job runs."""
    try:
        yield
    except Exception as error:
        log.warning("%s: %s", consequence, error)


@dataclass(frozen=True)
class TaskEvents:
    conn_id: str
    task: Run
    dag: Run

    def start(self) -> None:
        self._send("START", with_dag=True)

    def end(self, ending: Ending, final: bool) -> None:
        """`final` says that the DAG run ends in the same way."""
        self._send(ending, with_dag=final)

    def _send(self, event_type: str, with_dag: bool) -> None:
        dag = {"run": {"runId": self.dag["id"]}, "job": {"namespace": self.dag["namespace"], "name": self.dag["name"]}}
        parent = _facet("1-1-0", "ParentRunFacet", **dag, root=dag)
        events = [_event(event_type, self.task, "TASK", {"parent": parent})]
        if with_dag:
            events.insert(0 if event_type == "START" else 1, _event(event_type, self.dag, "DAG", {}))
        with never_failing(f"Lineway did not get the task's {event_type} event"):
            LinewayHook(self.conn_id).get_conn().send(events)


def _event(event_type: str, run: Run, job_type: str, run_facets: dict[str, Any]) -> dict[str, Any]:
    kind = _facet("2-0-3", "JobTypeJobFacet", processingType="BATCH", integration="AIRFLOW", jobType=job_type)
    return {
        "eventType": event_type,
        "eventTime": datetime.now(timezone.utc).isoformat(),
        "producer": PRODUCER,
        "schemaURL": f"{SPEC}/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": run["id"], "facets": run_facets},
        "job": {"namespace": run["namespace"], "name": run["name"], "facets": {"jobType": kind}},
    }


def _facet(version: str, name: str, **fields: Any) -> dict[str, Any]:
    return {"_producer": PRODUCER, "_schemaURL": f"{SPEC}/facets/{version}/{name}.json#/$defs/{name}", **fields}
