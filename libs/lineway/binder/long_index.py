"""The index of long units' history, which finds the few rows that decide an edge. See the `long_*` tables."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from lineway.rules.lineage.edges import Edge, is_contest, likeness
from lineway.rules.lineage.evidence import decode, encode
from lineway.rules.lineage.replacements import Answer, Write
from lineway.rules.naming.ids import name_id
from lineway.store.corrections import Corrections
from lineway.store.database import Connection, load_queries
from lineway.store.history import Unit, writes_by_unit
from lineway.store.rows import arrays, insert

_SQL = load_queries(__file__)


class Track(NamedTuple):
    """One job's writes in a unit."""

    target: int
    pipeline: int
    job: int

    @property
    def id(self) -> int:
        return name_id(*self)

    def strand(self, source: int) -> int:
        return name_id(*self, source)


class Contest(NamedTuple):
    was_on: bool
    last_replaced: datetime | None  # None: it is not on


async def forget_writes(connection: Connection, writes: Collection[tuple[int, int]]) -> list[tuple[Track, list[int]]]:
    """By variant and target. Return the sources that they had."""
    rows = await connection.fetch(_SQL["forget"], *arrays(writes)) if writes else ()
    return [(Track(target, pipeline, job), sources) for target, pipeline, job, sources in rows]


async def index_writes(connection: Connection, writes: Mapping[Unit, list[Write]]) -> list[tuple[Track, list[int]]]:
    """Return the sources that they have."""
    touched, write_rows, feed_rows = [], [], []
    for unit, found in writes.items():
        for last_seen, variant, job, first_seen, flow in found:
            track, sources = Track(*unit, job), [feed.source for feed in flow.inputs]
            touched.append((track, sources))
            write_rows.append((*track, track.id, variant, last_seen, name_id(flow.inputs), flow.replaces, sources))
            feed_rows += [
                (track.strand(feed.source), name_id(feed), variant, unit.target, first_seen, last_seen)
                for feed in flow.inputs
            ]
    await insert(connection, "long_write", write_rows)
    await insert(connection, "long_feed", feed_rows)
    return touched


async def update_contests(connection: Connection, tracks: Collection[Track]) -> dict[Track, Contest]:
    rows = await connection.fetch(_SQL["contests"], *arrays((*track, track.id) for track in tracks))
    contests = {
        Track(*key): Contest(was_on, last_replaced if is_contest(last_replaced is not None, feeds_differ) else None)
        for *key, was_on, last_replaced, feeds_differ in rows
    }
    if changed := [(*track, contest.last_replaced) for track, contest in contests.items() if any(contest)]:
        await connection.execute(_SQL["store_contests"], changed)
    return contests


async def all_sources(connection: Connection, tracks: Iterable[Track]) -> list[tuple[Track, int]]:
    by_id = {track.id: track for track in tracks}
    rows = await connection.fetch(_SQL["sources"], list(by_id)) if by_id else ()
    return [(by_id[track], source) for track, source in rows]


async def unsettled_sources(connection: Connection, since: Mapping[Track, datetime]) -> list[tuple[Track, int]]:
    """Those whose edge, or a column edge of it, may end at another time after a change from `since` on."""
    by_id = {track.id: track for track in since}
    rows = await connection.fetch(_SQL["unsettled"], list(by_id), list(since.values())) if since else ()
    return [(by_id[track], source) for track, source in rows]


async def load_answers(connection: Connection, strands: Collection[int]) -> dict[int, list[Answer]]:
    rows = await connection.fetch(_SQL["answers"], strands) if strands else ()
    return {strand: decode(answers, list[Answer]) for strand, answers in rows}


async def decisive_writes(
    connection: Connection,
    strands: Collection[int],
    replacing_since: Mapping[Track, datetime],
    corrections: Corrections,
) -> dict[Track, list[Write]]:
    """The first and last to give each feed of the strands, and the recent ones that replace. Oldest first."""
    rows = await connection.fetch(
        _SQL["decisive_writes"], strands, [track.id for track in replacing_since], list(replacing_since.values())
    )
    writes: dict[Track, list[Write]] = defaultdict(list)
    for unit, found in writes_by_unit(rows, corrections).items():
        for write in sorted(found):
            writes[Track(*unit, write.job)].append(write)
    return writes


async def replace_job_edges(
    connection: Connection, strands: Collection[int], edges: Iterable[tuple[Track, Edge, list[Answer]]]
) -> None:
    rows = []
    for track, edge, answers in edges:
        ends = [answer.replaced_at for answer in answers if answer.replaced_at]
        keys = track.strand(edge.source), track.id, name_id(track.target, track.pipeline, edge.source)
        ending = encode(answers), max(ends, default=None), len(ends) < len(answers)
        seen = edge.first_seen, edge.last_seen, edge.variant
        rows.append((*keys, name_id(*likeness(edge)), edge.source, *seen, encode(edge), *ending))
    await connection.execute("DELETE FROM long_edge WHERE strand = ANY ($1)", strands)
    await insert(connection, "long_edge", rows)


async def outer_job_edges(
    connection: Connection, edges: Iterable[tuple[int, int, int]]
) -> list[tuple[Unit, list[Edge]]]:
    """By target, pipeline and source: the first and the last of each likeness."""
    units = {name_id(*key): Unit(*key[:2]) for key in edges}
    found: dict[int, list[Edge]] = defaultdict(list)
    for key, body in await connection.fetch(_SQL["outer_edges"], list(units)) if units else ():
        found[key].append(decode(body, Edge))
    return [(units[key], job_edges) for key, job_edges in found.items()]
