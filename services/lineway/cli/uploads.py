"""Sends events to the batch route, several requests at a time, and keeps count of what became of them."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from tenacity import Retrying, retry_if_exception_type, stop_after_delay, wait_random_exponential

from lineway.base.errors import LinewayError, UnavailableError
from lineway.cli.terminal import tell
from lineway.client import Lineway
from lineway.integrations.files.events import Event, Fault

BATCH_ROUTE = "/api/v1/openlineage/lineage/batch"
BATCH_BYTES = 3 << 20
BATCH_EVENTS = 2_000
FEWEST_EVENTS = 20  # A request holds this many, however busy the server is.
LARGEST_EVENT = (32 << 20) - len(b"[]")
REQUESTS_IN_FLIGHT = 3
LINGER_SECONDS = 1


def retrying_for(seconds: float) -> Retrying:
    """Try again while the server is down or busy, saying so the first time."""

    def before_sleep(state: Any) -> None:
        if state.attempt_number == 1:
            tell(f"{state.outcome.exception()}. Trying again for up to {seconds:g} s.")

    return Retrying(
        retry=retry_if_exception_type(UnavailableError),
        wait=wait_random_exponential(multiplier=0.5, min=0.1, max=4),
        stop=stop_after_delay(seconds),
        before_sleep=before_sleep,
        reraise=True,
    )


class Uploader:
    """Leaving the `with` block waits for every answer. `add` and leaving both raise what stopped the upload."""

    def __init__(self, client: Lineway, retrying: Retrying, on_fault: Callable[[Fault], None]) -> None:
        self.accepted = 0
        self._client, self._retrying, self._on_fault = client, retrying, on_fault
        self._batch: list[Event] = []
        self._batch_bytes = 0
        self._events_a_request = BATCH_EVENTS
        self._batch_lock, self._count_lock = threading.RLock(), threading.Lock()
        self._slots = threading.Semaphore(REQUESTS_IN_FLIGHT)
        self._threads = ThreadPoolExecutor(REQUESTS_IN_FLIGHT + 1)
        self._closed = threading.Event()
        self._error: Exception | None = None

    def __enter__(self) -> Self:
        self._threads.submit(self._flush_regularly)
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        try:
            if kind is None:
                self._flush()
        finally:
            self._closed.set()
            if kind is not None:
                self._error = self._error or LinewayError("Interrupted")
            self._threads.shutdown()
        if kind is None and self._error:
            raise self._error

    def add(self, event: Event) -> None:
        if self._error:
            raise self._error
        if len(event.body) > LARGEST_EVENT:
            return self._on_fault(Fault(event.place, "the event is larger than 32 MiB"))
        with self._batch_lock:
            if self._batch_bytes + len(event.body) > BATCH_BYTES or len(self._batch) == BATCH_EVENTS:
                self._flush()
            self._batch.append(event)
            self._batch_bytes += len(event.body)
        return None

    def _flush_regularly(self) -> None:
        """A pipe such as `tail -f` may never fill a batch."""
        while not self._closed.wait(LINGER_SECONDS):
            self._flush()

    def _flush(self) -> None:
        with self._batch_lock:
            if self._batch and not self._error:
                self._slots.acquire()
                self._threads.submit(self._deliver, self._batch)
                self._batch, self._batch_bytes = [], 0

    def _deliver(self, batch: list[Event]) -> None:
        try:
            self._post_or_split(batch)
        except Exception as error:  # The thread that reads the files raises it again.
            self._error = self._error or error
        finally:
            self._slots.release()

    def _post_or_split(self, batch: list[Event]) -> None:
        """One event can get a whole request refused, and a proxy may take less than the gateway does."""
        try:
            while batch and not self._error:
                self._retrying.copy()(self._post, batch)
        except LinewayError as error:
            if error.status not in (400, 413):
                raise
            if len(batch) == 1:
                self._on_fault(Fault(batch[0].place, str(error)))
            else:
                self._post_or_split(batch[: len(batch) // 2])
                self._post_or_split(batch[len(batch) // 2 :])

    def _post(self, batch: list[Event]) -> None:
        """Send the start of `batch`, and leave in it only what has still to be sent."""
        if self._error:
            return
        events = batch[: self._events_a_request]
        body = b"[%s]" % b",".join([event.body for event in events])
        try:
            reply = self._client.call("POST", BATCH_ROUTE, content=body, headers={"Content-Type": "application/json"})
        except UnavailableError:
            # The gateway gives a request a few seconds, so a slow server would refuse a large one every time.
            self._events_a_request = max(FEWEST_EVENTS, len(events) // 4)
            raise
        with self._count_lock:
            self.accepted += reply["summary"]["successful"]
            self._events_a_request = min(BATCH_EVENTS, self._events_a_request * 11 // 10)
        failures = reply.get("failed_events") or []
        for failure in failures:
            if not failure.get("retriable"):
                self._on_fault(Fault(events[failure["index"]].place, failure["reason"]))
        again = [failure for failure in failures if failure.get("retriable")]
        batch[: len(events)] = [events[failure["index"]] for failure in again]
        if again:
            raise UnavailableError(again[0]["reason"])
