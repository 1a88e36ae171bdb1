"""The gateway publishes events to Kafka. With no broker set, it resolves and writes them, and runs the binder."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from lineway.base.tasks import Worker
from lineway.binder.loop import binder_workers
from lineway.gateway.embedded_sink import store_forever
from lineway.gateway.kafka_sink import publish_forever
from lineway.gateway.rounds import Rounds
from lineway.gateway.routes import PATHS, Ingest
from lineway.serving.guard import keyring_of
from lineway.serving.process import Process
from lineway.store.database import DATABASE_ERRORS
from lineway.stream.kafka import KAFKA_ERRORS

_ROUND_BUFFER_BYTES = 8 << 20


def _keep_freed_buffers() -> None:
    """Keeps glibc from giving each round's buffers back to the system, which costs five page faults a request.

    It keeps twice as much free memory as the largest block that has been freed: see M_MMAP_THRESHOLD in mallopt(3).
    """
    bytes(_ROUND_BUFFER_BYTES)


@asynccontextmanager
async def gateway_service(process: Process) -> AsyncIterator[None]:
    _keep_freed_buffers()
    config, rounds = process.config, Rounds()
    if config.kafka.bootstrap_servers:
        publishing = partial(publish_forever, config.kafka, rounds)
        process.workers.append(Worker("kafka", publishing, KAFKA_ERRORS, patience=10))
    else:
        process.workers += [
            Worker("writer", partial(store_forever, config.dsn, rounds), DATABASE_ERRORS, patience=10),
            *binder_workers(config.dsn),
        ]
    ingest = Ingest(keyring_of(process), rounds, config.token_events_per_second)
    process.app.include_router(ingest.router())
    for path in PATHS:
        process.shortcuts |= {("POST", path): ingest.send_event, ("POST", f"{path}/batch"): ingest.send_batch}
    yield
