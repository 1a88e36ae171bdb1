"""Decides which variants a piece takes on now, and queues the others again.

A job's variants are postponed together. A run moves from one variant to another as its events arrive, and if the first
were dropped before the second was added, the run's edges would vanish for a while.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime

from lineway.base.errors import LinewayError
from lineway.binder.naming import ADDRESSES_A_BULK_PIECE
from lineway.binder.pieces import Piece
from lineway.store.work import Kind

# A weight is about the bytes of column lineage that would cost as much to work off. A million take 0.13 s.
_PIECE_WEIGHT = 2_500_000
_HEAVY_JOB = 600_000
_MAX_VARIANT_WEIGHT = 32_000_000
_STORED_ADDRESSES = "SELECT count(*) FROM address WHERE id = ANY ($1)"
_ENQUEUE = "SELECT enqueue($1, $2, $3, '{}', '{}', $4, '{}', $5)"


@dataclass(slots=True)
class Candidate:
    id: int
    job: int
    pipeline: int | None
    stored: bool  # The variant has a row.
    since: datetime | None  # Its runs have changed from this time on, if they have at all.
    stale: bool  # Its flows are to be worked out again.
    set_aside: bool
    reports: list[int] | None  # These are given if the variant is new or stale.
    weight: int
    placement: int | None = None
    moving: bool = False  # `pipelineRules` is taking its runs elsewhere.


class Admission:
    def __init__(self, piece: Piece, candidates: Iterable[Candidate]) -> None:
        self._piece, self.candidates = piece, list(candidates)

    def keep_within_budget(self) -> None:
        """A heavy job gets a row of bulk work to itself, of which each piece does as much as fits."""
        jobs, room = self._by_job(self.candidates), _PIECE_WEIGHT
        self.candidates, overflow = [], []
        for weight, own in sorted(((sum(each.weight for each in own), own) for own in jobs), key=lambda job: job[0]):
            if weight > _HEAVY_JOB and self._piece.bulk and len(jobs) == 1:
                self._admit_part(own)
            elif weight > _HEAVY_JOB:
                self._postpone(own, bulk=True)
            elif (room := room - weight) < 0:
                overflow += own
            else:
                self.candidates += own
        self._postpone(overflow)

    def _admit_part(self, own: list[Candidate]) -> None:
        """The stored variants, which may have lost their runs to new ones, go last."""
        own.sort(key=lambda each: each.reports is None)
        if own[0].weight > _MAX_VARIANT_WEIGHT:
            raise LinewayError("The run's events together name too many datasets and columns")
        room, count = _PIECE_WEIGHT - own[0].weight, 1
        while count < len(own) and (own[count].weight == 0 or (room := room - own[count].weight) >= 0):
            count += 1
        self.candidates = own[:count]
        self._postpone(own[count:])

    def postpone_jobs(self, must_wait: Callable[[Candidate], bool]) -> None:
        self._postpone(self._take_jobs(must_wait))

    async def postpone_until_bound(self, unbound: dict[int, set[int]]) -> None:
        """`unbound` lists by variant the addresses that have no asset yet. The jobs are queued after those."""
        addresses, waiting = set[int](), list[Candidate]()
        for own in self._by_job(self._take_jobs(lambda each: each.id in unbound)):
            needed = set[int]().union(*(unbound.get(each.id, ()) for each in own))
            if waiting and len(addresses) + len(needed) > ADDRESSES_A_BULK_PIECE:
                await self._queue_after(addresses, waiting)
                addresses, waiting = set(), []
            addresses |= needed
            waiting += own
        await self._queue_after(addresses, waiting)

    async def _queue_after(self, addresses: set[int], waiting: list[Candidate]) -> None:
        piece, since = self._piece, {each.id: each.since for each in waiting if each.since}
        # Naming passes over an id that names no address, so the variants would be queued again for ever.
        if await piece.connection.fetchval(_STORED_ADDRESSES, addresses) < len(addresses):
            raise LinewayError("The run names a dataset that is no longer stored")
        bulk = len(addresses) > ADDRESSES_A_BULK_PIECE
        await piece.connection.execute(_ENQUEUE, piece.accepted_at, bulk, addresses, since.keys(), since.values())
        piece.later(Kind.FLOW, [each.id for each in waiting if each.stale])

    def _take_jobs(self, must_wait: Callable[[Candidate], bool]) -> list[Candidate]:
        jobs = {each.job for each in self.candidates if must_wait(each)}
        taken = [each for each in self.candidates if each.job in jobs]
        self.candidates = [each for each in self.candidates if each.job not in jobs]
        return taken

    def _postpone(self, candidates: list[Candidate], bulk: bool | None = None) -> None:
        self._piece.later(Kind.VARIANT, {each.id: each.since for each in candidates if each.since}, bulk)
        self._piece.later(Kind.FLOW, [each.id for each in candidates if each.stale], bulk)

    @staticmethod
    def _by_job(candidates: Iterable[Candidate]) -> list[list[Candidate]]:
        jobs: dict[int, list[Candidate]] = defaultdict(list)
        for each in candidates:
            jobs[each.job].append(each)
        return list(jobs.values())
