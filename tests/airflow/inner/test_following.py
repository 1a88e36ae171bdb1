"""From submission to the end of a run, on a worker and in a trigger."""

from datetime import timedelta

import pytest

from lineway_airflow.backends.connect import connect
from lineway_airflow.lifecycle.watch import Timing, Watcher
from lineway_airflow.override import RunConfig
from tests.airflow.inner.harness import receipts
from tests.airflow.iomete_stand_in import Fault

both_modes = pytest.mark.parametrize("deferrable", [False, True], ids=["worker", "deferred"])


@pytest.fixture
def watch(operator, iomete):
    def start(*states, patience=60):
        iomete.scripts = [states]
        backend = connect(operator()._target())
        return Watcher(backend, backend.submit(RunConfig(), "marker"), Timing(0.01, patience))

    return start


@both_modes
def test_polls_survive_every_passing_fault(run, iomete, deferrable):
    iomete.scripts = [["ENQUEUED", "SUBMITTED", "", "PENDING_RERUN", "RUNNING", "SUCCEEDING", "COMPLETED"]]
    iomete.faults["job_by_name"] = [Fault(503)]
    iomete.faults["poll"] = [Fault(404), Fault(429), Fault(500), Fault(503), Fault(), Fault(200), Fault(stall=60)]
    assert run(deferrable=deferrable, request_timeout_seconds=2).state == "success"
    assert [run.states for run in iomete.runs] == [["COMPLETED"]]
    assert not iomete.faults["poll"]
    assert "cancel" not in iomete.calls
    assert receipts() == []


@pytest.mark.parametrize("state", ["COMPLETED", "FAILED", "ABORTED", "SUBMISSION_FAILED"])
def test_only_final_states_end_the_wait(watch, state):
    watcher = watch("ENQUEUED", "SUBMITTED", "RUNNING", "ABORTING", state)
    assert [watcher.check() for _ in range(4)] == [None] * 4
    outcome = watcher.check()
    assert (outcome.succeeded, outcome.ended) == (state == "COMPLETED", True)


def test_retry_after_sets_the_next_pause(watch, iomete):
    watcher = watch("RUNNING")
    iomete.faults["poll"] = [Fault(429, headers={"Retry-After": "7"})]
    assert (watcher.check(), watcher.pause) == (None, 7)
    assert (watcher.check(), watcher.pause) == (None, 0.01)


@pytest.mark.parametrize(("status", "ended", "summary"), [(404, True, "not found"), (502, False, "answered 502")])
def test_patience_runs_out(watch, iomete, status, ended, summary):
    iomete.faults["poll"] = [Fault(status)]
    outcome = watch("RUNNING", patience=0).check()
    assert (outcome.succeeded, outcome.ended) == (False, ended)
    assert summary in outcome.summary


@both_modes
def test_a_failed_run_fails_the_task(run, iomete, deferrable):
    iomete.scripts = [["RUNNING", "FAILED"]]
    iomete.faults["logs"] = [Fault(500)]
    result = run(deferrable=deferrable)
    assert result.state == "failed"
    assert result.error == f"Task spark: run {iomete.runs[0].id} of refresh-stock ended in state FAILED"
    assert receipts() == []


@both_modes
@pytest.mark.parametrize(
    ("state", "limit", "message"),
    [
        ("RUNNING", {"run_timeout_seconds": 0.2}, "ran past its timeout"),
        ("INVALIDATING", {"lost_contact_seconds": 0.2}, "unknown state 'INVALIDATING'"),
        ("RUNNING", {"execution_timeout": timedelta(seconds=5)}, "imeout"),
    ],
    ids=["run_timeout", "lost_contact", "execution_timeout"],
)
def test_a_task_that_gives_up_cancels_its_run(run, iomete, deferrable, state, limit, message):
    iomete.scripts = [[state]]
    iomete.faults["cancel"] = [Fault(503), Fault(404)]
    result = run(deferrable=deferrable, **limit)
    assert result.state == "failed"
    assert message in result.error
    assert [run.state for run in iomete.runs] == ["ABORTED"]
    assert receipts() == []


def test_a_name_is_escaped_and_the_jobs_tags_are_kept(run, iomete):
    job = iomete.add_job("../eu stock/#1", tags=[{"key": "team", "value": "supply"}])
    assert run(job_id="../eu stock/#1").state == "success"
    [submitted] = iomete.runs
    assert submitted.job_id == job
    assert [tag["key"] for tag in submitted.request["resourceTags"]] == ["team", "airflow-submission"]


def test_a_job_that_cannot_be_read_is_submitted_by_its_name(run, iomete):
    iomete.faults["job_by_name"] = [Fault(403)]
    assert run().state == "success"
    assert iomete.runs[0].request == {}


def test_an_unknown_job_fails_at_once(run, iomete):
    assert "/jobs/no-such-job/runs answered 404" in run(job_id="no-such-job").error
    assert iomete.calls == ["job_by_name", "submit"]
    assert receipts() == []
