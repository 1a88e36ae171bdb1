"""Derives a unit's job edges from its writes. The binder and reads of the past both go this way."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from lineway.base.times import EARLIEST
from lineway.rules.lineage.flows import FlowInput
from lineway.rules.lineage.job_edges import JobEdge, revise
from lineway.rules.lineage.replacements import Completion, Replacements
from lineway.rules.lineage.sightings import ReplacingWrite, Sighting, Sightings, Write

JobSource = tuple[int, int]


class Derivation:
    """Derives all edges into `target`, or revises those that a change from `since` on can affect.

    For a revision, `sightings` must hold every write last seen from `since` on, and `newest_before` is the write that
    was the newest when the edges were stored. Call `revise`, load the completions that `open_questions` asks for, and
    then call `find_replacements`.
    """

    def __init__(
        self, target: int, sightings: Sightings, since: datetime = EARLIEST, newest_before: Write | None = None
    ) -> None:
        self.sightings, self.since, self.newest_before = sightings, since, newest_before
        self.job_edges: list[JobEdge] = []
        self._recent: dict[JobSource, list[Sighting]] = {}
        for job, seen in sightings.jobs.items():
            for sighting in seen:
                if (source := sighting[1].source) != target:  # Shared inputs may hold the target itself.
                    self._recent.setdefault((job, source), []).append(sighting)
        self.touched = set(self._recent)
        if newest_before:
            self._touch_only_what_differs(target, newest_before)

    def _touch_only_what_differs(self, target: int, before: Write) -> None:
        """An input that was in the newest write, and is the same in all recent ones, keeps its stored edge."""
        unchanged: frozenset[FlowInput] = frozenset()
        if self.sightings.jobs.keys() == {before.job}:
            unchanged = before.inputs & self.sightings.jobs[before.job].in_every_write
        self.touched.difference_update([(before.job, each.source) for each in unchanged])
        self.touched.update((before.job, each.source) for each in before.inputs - unchanged if each.source != target)

    def revise(self, stored: Mapping[JobSource, JobEdge]) -> None:
        """`stored` must hold the touched edges, those dated from `since` on, and those that may now be replaced."""
        self.touched.update(stored)
        for key in self.touched:
            job, old = key[0], stored.get(key)
            if edge := revise(job, old, self.since, self._recent.get(key, ())):
                seen = self.sightings.jobs.get(job)
                may_be_replaced = seen and seen.replacing and (seen.in_some_writes or edge.first_seen < self.since)
                edge.contested = bool(may_be_replaced or (seen and seen.resumed) or (old and old.contested))
                self.job_edges.append(edge)

    def open_questions(self) -> Iterator[tuple[list[ReplacingWrite], list[datetime]]]:
        """Yields a job's replacing writes, with the times after which the first completion of each is wanted."""
        times: dict[int, set[datetime]] = {}
        for edge in self._replaceable_edges():
            times.setdefault(edge.job, set()).update(edge.unreplaced_since(self.sightings.jobs[edge.job].span.variant))
        return ((self.sightings.jobs[job].replacing, sorted(each)) for job, each in times.items() if each)

    def find_replacements(self, completions: Mapping[int, list[Completion]]) -> None:
        replacements: dict[int, Replacements] = {}
        for edge in self._replaceable_edges():
            if edge.job not in replacements:
                replacements[edge.job] = Replacements(self.sightings.jobs[edge.job].replacing, completions)
            edge.find_replacements(replacements[edge.job])

    def _replaceable_edges(self) -> Iterator[JobEdge]:
        jobs = self.sightings.jobs
        return (edge for edge in self.job_edges if edge.contested and edge.job in jobs and jobs[edge.job].replacing)
