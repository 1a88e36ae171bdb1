"""Loads the admins' corrections, in terms of today's assets."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime

from lineway.base.times import EARLIEST, LATEST
from lineway.rules.lineage.sightings import Write
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


@dataclass
class Corrections:
    retired: dict[int, datetime] = field(default_factory=dict)  # The keys are jobs and pipelines.
    deleted_pipelines: dict[int, datetime] = field(default_factory=dict)
    deleted_assets: dict[int, datetime] = field(default_factory=dict)
    # A rule has taken these variants, and these jobs of a pipeline, from a pipeline that was deleted or retired.
    deleted_variants: dict[int, datetime] = field(default_factory=dict)
    retired_jobs: dict[tuple[int, int], datetime] = field(default_factory=dict)
    # Each item is a source, a target, and a pipeline or None for all pipelines.
    suppressed: set[tuple[int, int, int | None]] = field(default_factory=set)

    @classmethod
    async def load(cls, connection: Connection) -> "Corrections":
        corrections = cls()
        rows = await connection.fetch(
            """
            SELECT kind, subject, pipeline, made_at, (SELECT asset FROM binding WHERE address = c.subject) AS asset,
                (SELECT asset FROM binding WHERE address = c.source) AS source
            FROM correction c ORDER BY id
            """
        )
        for row in rows:
            if row["kind"] in ("retire-job", "retire-pipeline"):
                corrections.retired.setdefault(row["subject"], row["made_at"])
            elif row["kind"] == "delete-pipeline":
                corrections.deleted_pipelines[row["subject"]] = row["made_at"]
            elif row["kind"] == "delete-asset":
                corrections.deleted_assets[row["asset"]] = row["made_at"]
            elif row["kind"] == "suppress-edge":
                corrections.suppressed.add((row["source"], row["asset"], row["pipeline"]))
        if any(row["kind"].endswith("-pipeline") or row["pipeline"] for row in rows):
            await corrections._follow_rules(connection)
        return corrections

    async def _follow_rules(self, connection: Connection) -> None:
        """Extends each correction of a pipeline to what `pipelineRules` has moved out of it."""
        for row in await connection.fetch(_SQL["ruled"]):
            if row["kind"] == "delete-pipeline":
                self.deleted_variants[row["subject"]] = row["made_at"]
            elif row["kind"] == "retire-pipeline":
                self.retired_jobs[row["subject"], row["pipeline"]] = row["made_at"]
            else:
                self.suppressed.add((row["source"], row["subject"], row["pipeline"]))

    def deletions_since(self, target: int, pipeline: int, write: Write) -> set[datetime]:
        """Returns the times of the deletions that may hide some of the write's runs, for one input or for all."""
        times = {self._deleted_whole(target, pipeline, write)}
        if self.deleted_assets:
            times.update(self.deleted_assets.get(each.source, EARLIEST) for each in write.inputs)
        return {time for time in times if time >= write.first_seen and time != EARLIEST}

    def surviving(self, target: int, pipeline: int, write: Write, resumed: Mapping[datetime, datetime]) -> list[Write]:
        """Leaves out the runs that ended before their pipeline or one of their assets was deleted.

        `resumed` says, for the time of a deletion, when the first run that outlasted it began. Inputs that resumed at
        different times give several writes, of which the first has all surviving inputs.
        """
        whole = self._deleted_whole(target, pipeline, write)

        def first_seen(deleted: datetime) -> datetime:
            hides_nothing = deleted < write.first_seen or deleted == EARLIEST
            return write.first_seen if hides_nothing else resumed.get(deleted, LATEST)

        seen = {each: first_seen(max(whole, self.deleted_assets.get(each.source, EARLIEST))) for each in write.inputs}
        return [
            write._replace(
                first_seen=time,
                inputs=frozenset(each for each in seen if seen[each] <= time),
                resumed=time > write.first_seen,
            )
            for time in sorted({first_seen(whole), *seen.values()}, reverse=True)
            if time <= write.last_seen
        ]

    def _deleted_whole(self, target: int, pipeline: int, write: Write) -> datetime:
        return max(
            self.deleted_pipelines.get(pipeline, EARLIEST),
            self.deleted_assets.get(target, EARLIEST),
            self.deleted_variants.get(write.variant, EARLIEST),
        )

    def retired_at(self, job: int, pipeline: int) -> datetime | None:
        """Returns when the job was retired, by itself or with its pipeline."""
        if not self.retired:
            return None
        times = (self.retired.get(job), self.retired.get(pipeline), self.retired_jobs.get((job, pipeline)))
        return min(filter(None, times), default=None)

    def suppresses(self, source: int, target: int, pipeline: int) -> bool:
        return (source, target, None) in self.suppressed or (source, target, pipeline) in self.suppressed
