"""Following a run to its end, and stopping it. The caller does the sleeping, so workers and triggers share this."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import tenacity

from lineway_airflow.backends.base import Backend, Phase
from lineway_airflow.web import ServiceError

T = TypeVar("T")
log = logging.getLogger(__name__)

ATTEMPTS = 5


@dataclass(frozen=True)
class Timing:
    period: float
    # A run may stay unreachable, missing or in an unknown state for this many seconds.
    patience: float
    # This is in seconds since the epoch, so that it holds across triggerer restarts.
    deadline: float | None = None


@dataclass(frozen=True)
class Outcome:
    succeeded: bool
    # This is false when the run may still be going.
    ended: bool
    summary: str


class Watcher:
    def __init__(self, backend: Backend, run_id: str, timing: Timing) -> None:
        self._backend = backend
        self._run_id = run_id
        self._timing = timing
        self._last_news = ""
        self._last_clear_answer = time.monotonic()
        self._retry_after = 0.0

    @property
    def pause(self) -> float:
        """Return the seconds to sleep before the next check."""
        pause = max(self._timing.period, self._retry_after)
        return pause if self._timing.deadline is None else max(0, min(pause, self._timing.deadline - time.time()))

    def check(self) -> Outcome | None:
        """Poll once. None means that the run is still worth waiting for."""
        outcome = self._poll()
        if outcome is None and self._timing.deadline is not None and time.time() >= self._timing.deadline:
            return Outcome(False, False, "ran past its timeout")
        return outcome

    def _poll(self) -> Outcome | None:
        self._retry_after = 0
        try:
            status = self._backend.status(self._run_id)
        except ServiceError as error:
            if not error.transient:
                return Outcome(False, False, f"cannot be followed: {error}")
            self._retry_after = error.retry_after
            return self._tolerate(f"cannot be reached ({error})")
        if status.phase is Phase.MISSING:
            return self._tolerate("is not found", ended=True)
        if status.phase is Phase.UNCLEAR:
            return self._tolerate(f"is in the unknown state {status.state!r}")
        self._last_clear_answer = time.monotonic()
        self._tell(logging.INFO, f"is {status.state}")
        if status.phase in (Phase.SUCCEEDED, Phase.FAILED):
            return Outcome(status.phase is Phase.SUCCEEDED, True, f"ended in state {status.state}")
        return None

    def _tolerate(self, trouble: str, ended: bool = False) -> Outcome | None:
        if time.monotonic() - self._last_clear_answer > self._timing.patience:
            return Outcome(False, ended, f"{trouble}, after {self._timing.patience:g} s without a known state")
        self._tell(logging.WARNING, f"{trouble}; still polling")
        return None

    def _tell(self, level: int, news: str) -> None:
        if news != self._last_news:
            log.log(level, "Run %s %s", self._run_id, news)
        self._last_news = news


def with_retries(
    call: Callable[[], T], timing: Timing, when: Callable[[ServiceError], bool] = lambda error: error.transient
) -> T:
    """Repeat a call a few times, with growing pauses or the one that the service asks for."""
    backoff = tenacity.wait_exponential(multiplier=min(timing.period, 1))

    def wait(state: tenacity.RetryCallState) -> float:
        error = state.outcome.exception() if state.outcome else None
        return max(backoff(state), error.retry_after if isinstance(error, ServiceError) else 0)

    retry = tenacity.retry_if_exception(lambda error: isinstance(error, ServiceError) and when(error))
    return tenacity.Retrying(retry=retry, wait=wait, stop=tenacity.stop_after_attempt(ATTEMPTS), reraise=True)(call)


def cancel(backend: Backend, run_id: str, timing: Timing) -> None:
    """Logs a failure instead of raising it, because the task is already ending for another reason."""
    try:
        # A run that was just submitted may not be found yet.
        with_retries(lambda: backend.cancel(run_id), timing, lambda error: error.transient or error.status == 404)
    except ServiceError as error:
        log.error("Run %s could not be cancelled and may still be going: %s", run_id, error)
    else:
        log.info("Asked for run %s to be cancelled", run_id)
