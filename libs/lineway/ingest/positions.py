"""Compares the positions in Postgres with the topics, and repairs them where Kafka has dropped messages.

| Kafka | Lineway |
|---|---|
| forgot or reset a group's offsets | goes on from the positions in Postgres |
| dropped facts unread, or their topic was recreated | resolves the events again, from the last stored checkpoint |
| dropped events unread, or their topic was recreated | records a loss, and goes on with what is there |

Workers do this before they start reading, and the API whenever it reports the status.
"""

import asyncio
from collections.abc import Collection
from dataclasses import dataclass

import structlog
from aiokafka import TopicPartition
from aiokafka.errors import GroupCoordinatorNotAvailableError, UnknownTopicOrPartitionError
from prometheus_client import Counter
from tenacity import AsyncRetrying, retry_if_exception_type, stop_after_delay, wait_fixed

from lineway.base.config import KafkaConfig
from lineway.store import positions
from lineway.store.database import Connection
from lineway.store.evidence import Position
from lineway.store.losses import record_loss
from lineway.store.positions import NO_MARK, StoredPositions, load_positions
from lineway.stream.consume import RestartFromStoredError
from lineway.stream.kafka import Names
from lineway.stream.lag import LagReader, Offsets
from lineway.stream.progress import BROKER_SECONDS, Reached, ReachedByPartition
from lineway.stream.topics import create_topics

# Retention that keeps overtaking the writers would otherwise have the same events resolved again for ever.
MAX_REREADS = 3
_log = structlog.get_logger()
_EXPIRED = Counter("lineway_messages_expired_unread", "Messages that Kafka deleted before a worker had read them.")


@dataclass(frozen=True)
class TopicState:
    """Every position lies between its partition's start and end. The ends were read after the positions."""

    stored: StoredPositions
    starts: Offsets
    ends: Offsets

    def unread(self, topics: Collection[str]) -> Offsets:
        """Returns the position in each partition of `topics` that has messages waiting."""
        offsets = {partition: self.stored.of(partition).next_offset for partition in self.ends}
        return {each: offset for each, offset in offsets.items() if each.topic in topics and offset < self.ends[each]}

    def lag(self, topics: Collection[str]) -> int:
        return sum(self.ends[partition] - offset for partition, offset in self.unread(topics).items())


def as_position(partition: TopicPartition, reached: Reached) -> Position:
    return Position(partition.topic, partition.partition, reached.next_offset, reached.mark)


async def check_positions(
    connection: Connection, reader: LagReader, verify: Collection[TopicPartition] = ()
) -> TopicState:
    """For the partitions in `verify` it also fetches the last message read, to see that the topic is the same one."""
    while True:
        partitions = await reader.partitions(reader.names.topics)
        commits = await reader.resolver_commits(partitions)
        stored = await load_positions(connection)
        # After a restore, the resolvers' own commits are ahead of Postgres. The writers catch up on those facts.
        if ahead := [
            as_position(partition, reached)
            for partition, commit in commits.items()
            if (reached := Reached.from_commit(commit, stored.generation))
            and reached.next_offset > stored.of(partition).next_offset
        ]:
            await positions.advance(connection, stored.generation, ahead)
            continue
        starts, ends = await reader.extent(partitions)
        state = TopicState(stored, starts, ends)
        recreated = await _recreated_topics(reader, state, verify)
        if not recreated and not _gaps(stored, starts):
            return state
        await _repair(connection, reader.names, stored.generation, starts, recreated)


async def _recreated_topics(reader: LagReader, state: TopicState, verify: Collection[TopicPartition]) -> set[str]:
    stored = state.stored
    shorter = {
        partition.topic
        for partition, end in state.ends.items()
        if end < max(stored.of(partition).next_offset, stored.seen_ends.get(partition, 0))
    }
    last_read = {
        partition: stored.of(partition).next_offset - 1
        for partition, start in state.starts.items()
        if partition in verify and partition.topic not in shorter
        if stored.of(partition).mark != NO_MARK and stored.of(partition).next_offset > start
    }
    return shorter | {
        partition.topic
        for partition, record in (await reader.first_records(last_read, state.ends)).items()
        if record.offset == last_read[partition] and Reached.after(record).mark != stored.of(partition).mark
    }


def _gaps(stored: StoredPositions, starts: Offsets) -> dict[TopicPartition, range]:
    """Returns the offsets that Kafka has deleted and nobody has read."""
    gaps = {partition: range(stored.of(partition).next_offset, start) for partition, start in starts.items()}
    return {partition: gap for partition, gap in gaps.items() if gap}


async def _repair(connection: Connection, names: Names, generation: str, starts: Offsets, recreated: set[str]) -> None:
    async with positions.locked(connection, generation) as current:
        if not current:
            return  # Another process has repaired them since.
        stored = await load_positions(connection)
        gaps = _gaps(stored, starts)
        _EXPIRED.inc(sum(map(len, gaps.values())))
        if names.events in recreated:
            events = [position for position in stored.known.values() if position.topic == names.events]
            waiting = sum(max(0, stored.seen_ends[each.topic, each.partition] - each.next_offset) for each in events)
            reason = f"{names.events} was recreated or cut short. Events that waited in it, if any, are gone."
            await record_loss(connection, waiting, reason, exact=False)
        for topic in recreated:
            await positions.restart_topic(connection, topic)
        facts_dropped = sorted((recreated | {partition.topic for partition in gaps}) - {names.events})
        reread = bool(facts_dropped) and await _resolve_again(connection, names, facts_dropped, stored.rereads)
        await _skip_gaps(connection, names, starts, exact=not reread)
        if recreated or facts_dropped:
            await positions.next_generation(connection, reread)


async def _resolve_again(connection: Connection, names: Names, topics: list[str], rereads: int) -> bool:
    if rereads < MAX_REREADS:
        _log.warning("Kafka dropped unread facts, so their events are resolved again", topics=topics)
        return await positions.rewind(connection, names.events)
    reason = (
        f"Kafka keeps deleting unread messages from {' and '.join(topics)}. "
        "Lift the retention, then run `lineway replay --from kafka`."
    )
    await record_loss(connection, 0, reason, exact=False)
    return False


async def _skip_gaps(connection: Connection, names: Names, starts: Offsets, exact: bool) -> None:
    stored = await load_positions(connection)
    gaps = _gaps(stored, starts)
    skipped = [as_position(partition, Reached(gap.stop)) for partition, gap in gaps.items()]
    await positions.advance(connection, stored.generation, skipped)
    if lost := {partition.partition: gap for partition, gap in gaps.items() if partition.topic == names.events}:
        offsets = ", ".join(f"{gap[0]} to {gap[-1]} of partition {number}" for number, gap in sorted(lost.items()))
        reason = f"Kafka deleted events from {names.events} before they were stored: offsets {offsets}."
        await record_loss(connection, sum(map(len, lost.values())), reason, exact=exact)


async def prepare_topics(connection: Connection, config: KafkaConfig) -> None:
    """Creates missing topics. The first time, it takes the positions from where the topics and the group stand."""
    names, before = Names(config), await load_positions(connection)
    known = {topic for topic, _ in before.known}
    created = await create_topics(config)
    async with LagReader.open(config) as reader:
        # Brokers learn of a new topic, and load a group's offsets, only after a moment.
        patiently = AsyncRetrying(
            retry=retry_if_exception_type((UnknownTopicOrPartitionError, GroupCoordinatorNotAvailableError)),
            wait=wait_fixed(0.1),
            stop=stop_after_delay(BROKER_SECONDS),
            reraise=True,
        )
        starts, _ = await reader.extent(await patiently(reader.partitions, names.topics))
        if recreated := known.intersection(created):
            await _repair(connection, names, before.generation, starts, recreated)
        if names.events not in known:
            offsets = starts if names.events in created else starts | await patiently(reader.resolved_up_to)
            await positions.add_missing(connection, (as_position(each, Reached(at)) for each, at in offsets.items()))


class WorkerPositions:
    """The positions of one resolver or writer, which it may use for as long as their generation lasts."""

    def __init__(self, connection: Connection, config: KafkaConfig) -> None:
        self._connection, self._config = connection, config
        self.generation = ""

    async def start(self, partitions: Collection[TopicPartition]) -> ReachedByPartition:
        async with asyncio.timeout(BROKER_SECONDS), LagReader.open(self._config) as reader:
            stored = (await check_positions(self._connection, reader, verify=partitions)).stored
        self.generation = stored.generation
        return {each: Reached(stored.of(each).next_offset, stored.of(each).mark) for each in partitions}

    async def require_current(self) -> None:
        if await positions.current_generation(self._connection) != self.generation:
            raise RestartFromStoredError

    async def save(self, reached: ReachedByPartition) -> None:
        moved = (as_position(partition, now) for partition, now in reached.items())
        await positions.advance(self._connection, self.generation, moved)
