"""One try of a task on a worker: take over or end the previous try's run, submit, wait, cancel."""

import logging
import time
import uuid
from contextlib import suppress
from dataclasses import replace
from typing import Any

from lineway_airflow.backends.base import Backend, CannotTell, Phase
from lineway_airflow.compat import AirflowException, AirflowFailException
from lineway_airflow.lifecycle.receipt import Receipt, ReceiptStore
from lineway_airflow.lifecycle.watch import Outcome, Timing, Watcher, cancel, with_retries
from lineway_airflow.override import InvalidOverride, RunConfig
from lineway_airflow.web import ServiceError, without_tokens

log = logging.getLogger(__name__)

LOOKS_FOR_A_LOST_RUN = 3
LOOKS_AT_A_CANCELLED_RUN = 10
LOG_LINES = 100
KILL_CHECK_SECONDS = 0.2


class Killed(AirflowException):
    """Airflow 3 calls `on_kill` and lets the task go on, so the task has to stop itself."""


class Attempt:
    def __init__(self, backend: Backend, task_instance: Any, timing: Timing) -> None:
        self.backend = backend
        self.timing = timing
        self.killed = False
        self._task_instance = task_instance
        self._receipts = ReceiptStore(task_instance)
        self.receipt = self._receipts.read()
        self._cancelled: str | None = None

    def take_over(self) -> str | None:
        """Return the previous try's run if it can stand for this try. Otherwise return None once that run is over."""
        if self.receipt is None:
            return None
        run_id = self.receipt.run_id or self._recover(self.receipt)
        if run_id is None:
            return None
        phase = with_retries(lambda: self.backend.status(run_id), self.timing).phase
        long_gone = phase is Phase.MISSING and time.time() - self.receipt.submitted_at > self.timing.patience
        if phase is Phase.FAILED or long_gone:
            return None
        # A DAG run that was deleted and made again has the same id, and counts its tries from the start.
        instance = self._task_instance
        cleared = self.receipt.max_tries != instance.max_tries or self.receipt.try_number >= instance.try_number
        if not cleared and phase is not Phase.STOPPING:
            log.info("Taking over run %s from try %s instead of starting another", run_id, self.receipt.try_number)
            return run_id
        if phase is not Phase.SUCCEEDED:
            log.info("Run %s of try %s has to end before another starts", run_id, self.receipt.try_number)
            self._cancel(run_id)
            if not self.wait(run_id, replace(self.timing, deadline=time.time() + self.timing.patience)).ended:
                raise AirflowException(f"Run {run_id} of an earlier try has not ended, so no other was started")
        return None

    def submit(self, config: RunConfig) -> str:
        self._stop_if_killed()
        receipt = Receipt(uuid.uuid4().hex, time.time(), self._task_instance.try_number, self._task_instance.max_tries)
        self.receipt = receipt
        self._receipts.write(receipt)
        try:
            run_id = with_retries(
                lambda: self.backend.submit(config, receipt.marker),
                self.timing,
                lambda error: error.transient and not error.may_have_acted,
            )
        except (ServiceError, InvalidOverride) as error:
            if not (isinstance(error, ServiceError) and error.may_have_acted):
                self.forget()
                raise
            log.warning("The submission got no clear answer; looking for its run. %s", error)
            if (found := self._recover(receipt)) is None:
                raise
            return found
        self._note_run(receipt, run_id)
        log.info("Submitted run %s", run_id)
        self._stop_if_killed()
        return run_id

    def wait(self, run_id: str, timing: Timing) -> Outcome:
        watcher = Watcher(self.backend, run_id, timing)
        while (outcome := watcher.check()) is None:
            self._sleep(watcher.pause)
        self._stop_if_killed()
        return outcome

    def kill(self) -> None:
        """Runs in a signal handler, so it must not call Airflow."""
        self.killed = True
        if self.receipt and self.receipt.run_id:
            self._cancel(self.receipt.run_id)

    def abandon(self) -> None:
        """Cancel the run. Unless it is then seen to stop, the receipt stays for the next try to check."""
        if self.receipt is None:
            return
        with suppress(ServiceError, CannotTell):
            if run_id := self.receipt.run_id or self.backend.find(self.receipt.marker):
                self._cancel(run_id)
                if self._stops_soon(run_id):
                    self.forget()

    def forget(self) -> None:
        self.receipt = None
        try:
            self._receipts.discard()
        except Exception as error:  # This is no reason to fail a finished job.
            log.warning("The Variable that names this run could not be removed: %s", error)

    def log_diagnosis(self, run_id: str) -> None:
        try:
            if error := self.backend.status(run_id).error:
                log.error("The driver's error: %s", _printable(error))
            if lines := self.backend.log_tail(run_id, LOG_LINES):
                log.info("The driver's last log lines:\n%s", _printable("\n".join(lines)))
        except Exception as error:  # The run's own failure is the one to raise.
            log.warning("The driver's log could not be read: %s", error)

    def _recover(self, receipt: Receipt) -> str | None:
        """Find the run of a submission whose answer was lost. A new run can take a while to be listed."""
        for _ in range(LOOKS_FOR_A_LOST_RUN):
            try:
                run_id = with_retries(lambda: self.backend.find(receipt.marker), self.timing)
            except CannotTell as reason:
                self.forget()
                raise AirflowFailException(
                    f"A submission got no clear answer and may have started a run: {reason}. The task will not "
                    "retry, lest the job run twice. Check the cluster, then clear the task."
                ) from None
            if run_id:
                self._note_run(receipt, run_id)
                return run_id
            self._sleep(self.timing.period)
        return None

    def _cancel(self, run_id: str) -> None:
        if run_id != self._cancelled:
            cancel(self.backend, run_id, self.timing)
            self._cancelled = run_id

    def _stops_soon(self, run_id: str) -> bool:
        for _ in range(LOOKS_AT_A_CANCELLED_RUN):
            phase = self.backend.status(run_id).phase
            if phase in (Phase.FAILED, Phase.SUCCEEDED):
                return phase is Phase.FAILED
            time.sleep(min(self.timing.period, 1))
        return False

    def _note_run(self, receipt: Receipt, run_id: str) -> None:
        self.receipt = replace(receipt, run_id=run_id)
        try:
            self._receipts.write(self.receipt)
        except Exception as error:  # The receipt from before the submission already prevents a second run.
            log.warning("The run's id could not be saved for a retry: %s", error)

    def _sleep(self, seconds: float) -> None:
        # A threading.Event would not do: setting one from a signal handler can deadlock the thread that waits on it.
        end = time.monotonic() + seconds
        while not self.killed and (left := end - time.monotonic()) > 0:
            time.sleep(min(left, KILL_CHECK_SECONDS))
        self._stop_if_killed()

    def _stop_if_killed(self) -> None:
        if self.killed:
            raise Killed("The task was killed")


def _printable(text: str) -> str:
    """Indent the text and drop control characters, so that a driver's output cannot pass for Airflow's own."""
    lines = without_tokens(text).splitlines()
    return "\n".join("  | " + "".join(c if c.isprintable() or c == "\t" else "?" for c in line) for line in lines)
