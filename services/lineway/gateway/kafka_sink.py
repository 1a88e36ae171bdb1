"""Makes rounds durable by publishing each to the events topic and waiting for the broker's acknowledgement."""

import asyncio
import zlib
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from aiokafka import AIOKafkaProducer, errors
from aiokafka.errors import KafkaConnectionError, KafkaError, LeaderNotAvailableError, MessageSizeTooLargeError
from aiokafka.producer.message_accumulator import BatchBuilder

from lineway.base.config import KafkaConfig
from lineway.base.errors import TooLargeError
from lineway.base.tasks import Worker
from lineway.gateway.oversize import shrink_to_fit
from lineway.gateway.rounds import DURABLE_SECONDS, Round, Rounds
from lineway.rules.openlineage.events import Event
from lineway.stream.kafka import Names, new_producer, started
from lineway.stream.messages import event_headers

_PROBE_SECONDS = 1.0
_PASSES_TO_SEND = 3  # aiokafka takes this many passes of the event loop to put a batch on the wire.
_OVER_THE_TOPICS_LIMIT = "Too large for the broker: set LINEWAY_KAFKA_MAX_EVENT_BYTES to the topic's limit"
_OTHER_COMPRESSION = ": if the broker lacks zstd, set LINEWAY_KAFKA_COMPRESSION to gzip or none"
_HINTS = {
    errors.KafkaStorageError: ": the broker's disk is full or failing",
    errors.TopicAuthorizationFailedError: ": Lineway's user may not write to the topic",
    errors.UnsupportedForMessageFormatError: _OTHER_COMPRESSION,
    errors.UnknownError: _OTHER_COMPRESSION,  # aiokafka has no class for UNSUPPORTED_COMPRESSION_TYPE.
}

Records = Mapping[int, tuple[bytes, bytes, int]]  # These are keys, values and tokens, by index in the round.


async def publish_forever(config: KafkaConfig, rounds: Rounds, worker: Worker) -> None:
    """Publishes rounds. It raises if the producer loses its brokers or breaks, and the next call makes a new one."""
    compression = None if config.compression == "none" else config.compression
    async with started(new_producer(config, int(DURABLE_SECONDS * 1000), compression)) as producer:
        publisher = _Publisher(producer, Names(config).events, config, rounds)
        await publisher.probe()
        publishing = asyncio.create_task(publisher.serve())
        try:
            while not worker.stopping:
                worker.beat()
                if (await asyncio.wait([publishing], timeout=_PROBE_SECONDS))[0]:
                    return publishing.result()
                await publisher.probe()
        finally:
            publishing.cancel()


class _Publisher(NamedTuple):
    producer: AIOKafkaProducer
    topic: str
    config: KafkaConfig
    rounds: Rounds

    async def probe(self) -> None:
        async with asyncio.timeout(4 * DURABLE_SECONDS):
            if not await self.producer.client.force_metadata_update():
                raise KafkaConnectionError("No broker answers")
            await self.producer.partitions_for(self.topic)

    async def serve(self) -> None:
        while True:
            waiting = await self.rounds.next()
            try:
                await self._publish(self._records(waiting), waiting)
            except KafkaError as error:
                waiting.end(f"Kafka did not take the events ({type(error).__name__}{_HINTS.get(type(error), '')})")
                if not error.retriable:
                    raise
            else:
                self.rounds.finish(waiting)

    def _records(self, waiting: Round) -> Records:
        records = {}
        for index, event in enumerate(waiting.events):
            try:
                body = shrink_to_fit(event.body, self.config.max_event_bytes, self.config.compression)
                records[index] = _key(event), body, event.token
            except TooLargeError as error:
                waiting.refused[index] = error
        return records

    async def _publish(self, records: Records, waiting: Round) -> None:
        deliveries = []
        try:
            for indexes, batch in self._batches(records):
                partition = self._partition(records[indexes[0]][0])
                deliveries.append((indexes, await self.producer.send_batch(batch, self.topic, partition=partition)))
            for _ in range(_PASSES_TO_SEND):
                await asyncio.sleep(0)
            self.rounds.sent()
            for indexes, delivery in deliveries:
                try:
                    await delivery
                except MessageSizeTooLargeError:
                    if len(indexes) == 1:
                        waiting.refused[indexes[0]] = TooLargeError(_OVER_THE_TOPICS_LIMIT)
                        continue
                    for index in indexes:  # The broker refuses a whole batch even if only one event is too large.
                        await self._publish({index: records[index]}, waiting)
        finally:
            for _, delivery in deliveries:
                if not delivery.cancel() and not delivery.cancelled():
                    delivery.exception()  # Reading the error keeps asyncio from logging it.

    def _batches(self, records: Records) -> Iterator[tuple[list[int], BatchBuilder]]:
        """Packs the records into as few Kafka batches as possible, since the broker's cost is mostly per batch."""
        batch, indexes = self.producer.create_batch(), list[int]()
        for index, (key, value, token) in records.items():
            headers = event_headers(token)
            while not batch.append(timestamp=None, key=key, value=value, headers=headers):  # It fits an empty batch.
                yield indexes, batch
                batch, indexes = self.producer.create_batch(), []
            indexes.append(index)
        if indexes:
            yield indexes, batch

    def _partition(self, key: bytes) -> int:
        """Keeps a job on one partition, so that it fills only one resolver's cache. No result depends on the choice."""
        with_leaders = sorted(self.producer.client.cluster.available_partitions_for_topic(self.topic) or ())
        if not with_leaders:
            raise LeaderNotAvailableError
        partition: int = with_leaders[zlib.crc32(key) % len(with_leaders)]
        return partition


def _key(event: Event) -> bytes:
    subject = event.envelope.job or event.envelope.dataset
    assert subject is not None
    return f"{subject.namespace}/{subject.name}".encode()[-256:]
