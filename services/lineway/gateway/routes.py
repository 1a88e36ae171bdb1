"""The routes that take events. Each checks the token, size and envelope, and answers once the events are durable."""

import msgspec
from fastapi import APIRouter, Request, Response
from prometheus_client import Counter
from token_bucket import Limiter, MemoryStorage

from lineway.auth.callers import Caller
from lineway.auth.keyring import Keyring
from lineway.base.errors import LinewayError, UnavailableError
from lineway.gateway.batches import MAX_BATCH_EVENTS, split_batch
from lineway.gateway.confinement import confine
from lineway.gateway.rounds import Rounds
from lineway.ingest.stages import admit, in_thread_if_large
from lineway.rules.openlineage.events import Event
from lineway.serving.bodies import Allowance, read_body

PATHS = ("/api/v1/openlineage/lineage", "/api/v1/lineage")
_ACCEPTED = Response(b'{"status":"success","message":"The event is stored"}', media_type="application/json")
_ACCEPTED_EVENTS = Counter("lineway_events_accepted", "Events acknowledged by the gateway.")
_REFUSALS = Counter("lineway_ingest_refusals", "Requests, and events of a batch, that were refused.", ["status"])
for _status in (400, 401, 403, 413, 429, 503):
    _REFUSALS.labels(_status)  # Each starts at 0, so that Prometheus sees the first refusal as an increase.


class TooFastError(LinewayError):
    status = 429


class Ingest:
    def __init__(self, keyring: Keyring, rounds: Rounds, events_per_second: int) -> None:
        self.keyring, self.rounds, self._rate = keyring, rounds, events_per_second
        self._limiter = Limiter(events_per_second, max(events_per_second, MAX_BATCH_EVENTS), MemoryStorage())

    def router(self) -> APIRouter:
        router = APIRouter(tags=["ingest"])
        for path in PATHS:
            for suffix, endpoint, schema in (
                ("", self.send_event, {"type": "object"}),
                ("/batch", self.send_batch, {"type": ["array", "object"]}),
            ):
                body = {"required": True, "content": {"application/json": {"schema": schema}}}
                extra = {"requestBody": body, "security": [{"token": []}]}
                router.add_api_route(path + suffix, endpoint, methods=["POST"], openapi_extra=extra)
        return router

    async def send_event(self, request: Request) -> Response:
        """One OpenLineage run, job or dataset event. 200 means that it is durable."""
        with _CountingRefusals(), Allowance() as allowance:
            caller = await self._caller(request)
            self._limit_rate(caller, 1)
            event = await self._admit(caller, await read_body(request, allowance))
            if refused := await self.rounds.submit([event]):
                raise refused[0]
        _ACCEPTED_EVENTS.inc()
        return _ACCEPTED

    async def send_batch(self, request: Request) -> Response:
        """An array of events, or `{"events": [...]}`. Those that are not listed as failed are durable."""
        with _CountingRefusals(), Allowance() as allowance:
            caller = await self._caller(request)
            bodies, wrapped = await split_batch(await read_body(request, allowance))
            self._limit_rate(caller, len(bodies) or 1)
            admitted: dict[int, Event] = {}
            failures: dict[int, LinewayError] = {}
            for index, body in enumerate(bodies):
                try:
                    admitted[index] = await self._admit(caller, bytes(body))
                except LinewayError as error:
                    failures[index] = error
            if admitted:
                indexes = list(admitted)
                refused = await self.rounds.submit(list(admitted.values()))
                failures |= {indexes[position]: error for position, error in refused.items()}
        _ACCEPTED_EVENTS.inc(len(bodies) - len(failures))
        for failure in failures.values():
            _REFUSALS.labels(failure.status).inc()
        reply = {
            "status": "partial_success" if failures else "success",
            "summary": {"received": len(bodies), "successful": len(bodies) - len(failures), "failed": len(failures)},
            "failedEvents" if wrapped else "failed_events": [
                {"index": index, "reason": str(failures[index]), "retriable": False} for index in sorted(failures)
            ],
        }
        return Response(msgspec.json.encode(reply), media_type="application/json")

    async def _caller(self, request: Request) -> Caller:
        caller = await self.keyring.authenticate(request.headers.get("authorization"))
        caller.require("ingest")
        if not self.keyring.ingest_enabled:
            raise UnavailableError("Ingest is switched off: the setting `enabled` is false")
        return caller

    async def _admit(self, caller: Caller, body: bytes) -> Event:
        rules = self.keyring.naming_rules
        return await in_thread_if_large(len(body), lambda: confine(admit(body, caller.token), caller, rules))

    def _limit_rate(self, caller: Caller, events: int) -> None:
        """Counts by the token's name, so that a token and its rotated successor share one budget."""
        if not self._limiter.consume(caller.name or "?", events):
            raise TooFastError(f"The token sends over {self._rate:,} events a second (LINEWAY_TOKEN_EVENTS_PER_SECOND)")


class _CountingRefusals:
    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, trace: object) -> None:
        if isinstance(error, LinewayError):
            _REFUSALS.labels(error.status).inc()
