"""The gateway: in front of Kafka, or with the other stages embedded where no broker is set."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial

from lineway.auth.guard import keyring_of
from lineway.binder.loop import bind_forever
from lineway.gateway.embedded_sink import EmbeddedSink
from lineway.gateway.kafka_sink import KafkaSink
from lineway.gateway.routes import PATHS, Ingest
from lineway.runtime.serving import Process
from lineway.runtime.tasks import Worker
from lineway.store.database import DATABASE_ERRORS
from lineway.stream.kafka import KAFKA_ERRORS


@asynccontextmanager
async def gateway_service(process: Process) -> AsyncIterator[None]:
    config = process.config
    sink: KafkaSink | EmbeddedSink
    if config.kafka.bootstrap_servers:
        sink = KafkaSink(config.kafka)
        process.workers.append(Worker("kafka", sink.stay_connected, KAFKA_ERRORS, patience=10))
    else:
        sink = EmbeddedSink(config.dsn)
        process.workers += [
            Worker("writer", sink.store_forever, DATABASE_ERRORS, patience=10),
            Worker("binder", partial(bind_forever, config.dsn), DATABASE_ERRORS),
        ]
    ingest = Ingest(keyring_of(process), sink, config.token_events_per_second)
    process.app.include_router(ingest.router())
    for path in PATHS:
        process.shortcuts |= {("POST", path): ingest.send_event, ("POST", f"{path}/batch"): ingest.send_batch}
    yield
