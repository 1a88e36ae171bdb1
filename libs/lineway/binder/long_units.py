"""Derives the changed edges of units with a long history, at a cost that does not depend on its length.

The rules are those of `lineage.edges`, given only the writes that can bear on the result.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime

from lineway.binder import long_index as index
from lineway.binder.changes import Changes
from lineway.binder.long_index import Track
from lineway.rules.lineage.edges import Edge, job_edge, merge_edges, sightings
from lineway.rules.lineage.replacements import Answer, Recollection, Replacements
from lineway.store.corrections import Corrections
from lineway.store.database import Connection
from lineway.store.history import Unit, load_completions, load_some_writes, load_writes
from lineway.store.work import ANY_TIME

EdgeKey = tuple[int, int, int]  # target, pipeline, source


@dataclass
class _Revision:
    """What is to be derived again in one track."""

    since: datetime
    sources: set[int] = field(default_factory=set)
    contested: bool = False


async def derive_changed(
    connection: Connection,
    indexed: Collection[Unit],
    grown: Collection[Unit],
    changes: Changes,
    corrections: Corrections,
) -> tuple[set[EdgeKey], list[tuple[Unit, Edge]]]:
    """The edges that may have changed, and those of them that exist. `grown` units are indexed for the first time."""
    revisions = await _reindex(connection, indexed, grown, changes, corrections)
    if revisions:
        await _add_unsettled(connection, revisions)
    pending = {track: revision for track, revision in revisions.items() if revision.sources}
    while pending:
        pending = await _revise(connection, pending, corrections)
    keys = {(track.target, track.pipeline, source) for track, each in revisions.items() for source in each.sources}
    return keys, [(unit, merge_edges(edges)) for unit, edges in await index.outer_job_edges(connection, keys)]


async def _reindex(
    connection: Connection,
    indexed: Collection[Unit],
    grown: Collection[Unit],
    changes: Changes,
    corrections: Corrections,
) -> dict[Track, _Revision]:
    changed = [(variant, unit.target) for unit in indexed for variant in changes.variants.get(unit, ())]
    touched = [(Track(*unit, job), list[int]()) for unit in indexed for job in changes.contests.get(unit, ())]
    touched += await index.forget_writes(connection, changed)
    writes = await load_some_writes(connection, changed, corrections) | await load_writes(
        connection, grown, corrections
    )
    touched += await index.index_writes(connection, writes)
    revisions: dict[Track, _Revision] = {}
    for track, sources in touched:
        since = ANY_TIME if track[:2] in grown else changes.since[track.job]
        revisions.setdefault(track, _Revision(since)).sources.update(sources)
    return revisions


async def _add_unsettled(connection: Connection, revisions: dict[Track, _Revision]) -> None:
    """Add the sources whose end may have moved. Where a contest has begun or ended, that is all of them."""
    turned, ongoing = [], {}
    for track, contest in (await index.update_contests(connection, revisions)).items():
        revision = revisions[track]
        revision.contested = contest.last_replaced is not None
        if revision.contested != contest.was_on:
            turned.append(track)
        elif revision.contested:
            ongoing[track] = revision.since
    for track, source in await index.all_sources(connection, turned) + await index.unsettled_sources(
        connection, ongoing
    ):
        revisions[track].sources.add(source)


async def _revise(
    connection: Connection, revisions: dict[Track, _Revision], corrections: Corrections
) -> dict[Track, _Revision]:
    """Store the jobs' edges. Return the revisions that have to look further back first."""
    strands = {track: {source: track.strand(source) for source in each.sources} for track, each in revisions.items()}
    contested = {track: revision.since for track, revision in revisions.items() if revision.contested}
    answers = await index.load_answers(connection, [each for track in contested for each in strands[track].values()])
    every_strand = [each for own in strands.values() for each in own.values()]
    writes = await index.decisive_writes(connection, every_strand, contested, corrections)
    completions = await load_completions(connection, (writes[track] for track in contested))

    unfinished, finished = {}, list[int]()
    edges: list[tuple[Track, Edge, list[Answer]]] = []
    for track, revision in revisions.items():
        own, since, found = writes[track], revision.since, []
        recent, seen = Replacements(own, completions), sightings(own)
        retired_at = corrections.retirements(track.pipeline, own[:1]).get(track.job)
        for source in revision.sources & seen.keys():
            recollection = Recollection(recent, since, answers.get(strands[track][source], ()))
            edge = job_edge(seen[source], recollection if revision.contested else None, retired_at)
            found.append((track, edge, recollection.answers))
            revision.since = min(revision.since, recollection.needs_since)
        if revision.since < since:
            unfinished[track] = revision
        else:
            finished += strands[track].values()
            edges += found
    if finished:
        await index.replace_job_edges(connection, finished, edges)
    return unfinished
