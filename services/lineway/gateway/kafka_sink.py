"""Publishes events and waits for the broker."""

import asyncio
import random
from collections.abc import Sequence

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaConnectionError, KafkaError, MessageSizeTooLargeError

from lineway.gateway.oversize import fit
from lineway.gateway.sinks import DURABLE_SECONDS
from lineway.openlineage.events import Event
from lineway.runtime.config import KafkaConfig
from lineway.runtime.errors import LinewayError, TooLargeError, UnavailableError
from lineway.runtime.tasks import Worker
from lineway.stream.kafka import Names, new_producer, started
from lineway.stream.messages import HEADERS

_PROBE_SECONDS = 1.0


class KafkaSink:
    def __init__(self, config: KafkaConfig) -> None:
        self._config, self._topic = config, Names(config).events
        self._producer: AIOKafkaProducer | None = None
        self._connected = asyncio.Event()
        self._fatal: KafkaError | None = None

    async def stay_connected(self, worker: Worker) -> None:
        """A producer that has lost its brokers, or whose sender has died, is replaced, not nursed."""
        async with started(new_producer(self._config, int(DURABLE_SECONDS * 1000))) as producer:
            await producer.partitions_for(self._topic)
            self._producer, self._fatal = producer, None
            self._connected.set()
            try:
                while not worker.stopping:
                    worker.beat()
                    await asyncio.sleep(_PROBE_SECONDS)
                    await self._probe(producer)
            finally:
                self._connected.clear()

    async def _probe(self, producer: AIOKafkaProducer) -> None:
        if self._fatal:
            raise self._fatal
        async with asyncio.timeout(4 * DURABLE_SECONDS):
            if not await producer.client.force_metadata_update():
                raise KafkaConnectionError("No broker answers")
            await producer.partitions_for(self._topic)

    async def keep(self, events: Sequence[Event]) -> dict[int, LinewayError]:
        await self._connected.wait()
        producer = self._producer
        assert producer is not None
        refused: dict[int, LinewayError] = {}
        deliveries = {}
        try:
            for index, event in enumerate(events):
                try:
                    body = fit(event.body, self._config.max_event_bytes)
                except TooLargeError as error:
                    refused[index] = error
                else:
                    deliveries[index] = await producer.send(self._topic, body, _key(event), headers=HEADERS)
            for index, delivery in deliveries.items():
                try:
                    await delivery
                except MessageSizeTooLargeError:
                    if not await self._send_alone(producer, events[index]):
                        refused[index] = TooLargeError(
                            "Too large for the broker: set LINEWAY_KAFKA_MAX_EVENT_BYTES to the topic's limit"
                        )
        except KafkaError as error:
            if not error.retriable and producer is self._producer:
                self._fatal = error
            raise UnavailableError(f"Kafka did not take the events ({type(error).__name__}); try again") from None
        finally:
            for delivery in deliveries.values():
                if not delivery.cancel() and not delivery.cancelled():
                    delivery.exception()  # seen, so that asyncio does not log each one
        return refused

    async def _send_alone(self, producer: AIOKafkaProducer, event: Event) -> bool:
        """The broker refuses a whole batch for its size, which may be another event's doing."""
        batch = producer.create_batch()
        body = fit(event.body, self._config.max_event_bytes)
        batch.append(timestamp=None, key=_key(event), value=body, headers=HEADERS)
        batch.close()
        partition = random.choice(list(await producer.partitions_for(self._topic)))
        try:
            await (await producer.send_batch(batch, self._topic, partition=partition))
        except MessageSizeTooLargeError:
            return False
        return True


def _key(event: Event) -> bytes:
    """By the event's own job, which keeps a job's runs on one partition."""
    subject = event.envelope.job or event.envelope.dataset
    assert subject is not None
    return f"{subject.namespace}/{subject.name}".encode()[-256:]
