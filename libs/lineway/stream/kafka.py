"""Kafka clients, and the names of Lineway's topics and groups."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any, TypeVar

from aiokafka import AIOKafkaConsumer, AIOKafkaProducer
from aiokafka.admin import AIOKafkaAdminClient
from aiokafka.errors import KafkaError
from aiokafka.helpers import create_ssl_context

from lineway.base.config import KafkaConfig
from lineway.stream.sasl import sasl_options

KAFKA_ERRORS: tuple[type[BaseException], ...] = (KafkaError, OSError)
_START_SECONDS = 30
_STOP_SECONDS = 3
_stopping: set[asyncio.Task[None]] = set()

Client = TypeVar("Client", AIOKafkaConsumer, AIOKafkaProducer)


class Names:
    def __init__(self, config: KafkaConfig) -> None:
        self.events = f"{config.prefix}.events"
        self.resolved = f"{config.prefix}.resolved"
        self.dead_letters = f"{config.prefix}.dead-letters"
        self.topics = [self.events, self.resolved, self.dead_letters]
        self.changes = f"{config.prefix}.changes"  # Lineway only writes this one.
        self.resolver_group = f"{config.prefix}.resolver"
        self.writer_group = f"{config.prefix}.writer"


def connection_options(config: KafkaConfig) -> dict[str, Any]:
    options: dict[str, Any] = {
        "bootstrap_servers": [server.strip() for server in (config.bootstrap_servers or "").split(",")],
        "client_id": "lineway",
        "security_protocol": config.security_protocol,
    }
    if config.security_protocol.endswith("SSL"):
        options["ssl_context"] = create_ssl_context(
            cafile=config.ssl_ca_file, certfile=config.ssl_cert_file, keyfile=config.ssl_key_file
        )
    if config.security_protocol.startswith("SASL"):
        options |= sasl_options(config)
    return options


def new_producer(config: KafkaConfig, request_timeout_ms: int, compression: str | None) -> AIOKafkaProducer:
    # Idempotence is off: repeats are harmless, and an idempotent producer retries for ever and hangs after a failure.
    return AIOKafkaProducer(
        **connection_options(config),
        acks="all",
        compression_type=compression,
        max_batch_size=int(config.max_event_bytes * 0.9),  # It counts uncompressed bytes, so a full batch always fits.
        max_request_size=1 << 30,  # The client counts uncompressed bytes, so the real limit is left to the broker.
        request_timeout_ms=request_timeout_ms,
    )


@asynccontextmanager
async def started(client: Client) -> AsyncIterator[Client]:
    """Starts and stops a client under deadlines, because both steps wait a long time for a broker that is gone."""
    try:
        async with asyncio.timeout(_START_SECONDS):
            await client.start()
        yield client
    finally:
        # The task is never cancelled, since a cancelled `stop` leaves the heartbeat running and the partitions held.
        stopping = asyncio.create_task(_stop(client))
        _stopping.add(stopping)
        stopping.add_done_callback(_stopping.discard)
        await asyncio.wait([stopping], timeout=_STOP_SECONDS)


async def _stop(client: AIOKafkaConsumer | AIOKafkaProducer) -> None:
    await asyncio.gather(client.stop(), return_exceptions=True)
    # After a failed fetch, `stop` raises CancelledError before it closes the connections.
    connections = client.client if isinstance(client, AIOKafkaProducer) else client._client
    await asyncio.gather(connections.close(), return_exceptions=True)


@asynccontextmanager
async def admin_client(config: KafkaConfig) -> AsyncIterator[AIOKafkaAdminClient]:
    admin = AIOKafkaAdminClient(**connection_options(config))
    try:
        await admin.start()
        yield admin
    finally:
        await admin.close()
