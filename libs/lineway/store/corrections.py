"""Admins' corrections, as they bear on today's assets."""

from dataclasses import dataclass, field
from datetime import datetime

from lineway.rules.lineage.flows import Flow
from lineway.rules.lineage.replacements import Write
from lineway.store.database import Connection


@dataclass
class Corrections:
    retired: dict[int, datetime] = field(default_factory=dict)  # jobs and pipelines
    deleted_pipelines: dict[int, datetime] = field(default_factory=dict)
    deleted_assets: dict[int, datetime] = field(default_factory=dict)
    suppressed: set[tuple[int, int, int | None]] = field(default_factory=set)  # source, target, pipeline

    @classmethod
    async def load(cls, connection: Connection) -> "Corrections":
        corrections = cls()
        for kind, subject, asset, source, pipeline, made_at in await connection.fetch(
            """
            SELECT kind, subject, (SELECT asset FROM binding WHERE address = c.subject),
                (SELECT asset FROM binding WHERE address = c.source), pipeline, made_at
            FROM correction c ORDER BY id
            """
        ):
            if kind in ("retire-job", "retire-pipeline"):
                corrections.retired.setdefault(subject, made_at)
            elif kind == "delete-pipeline":
                corrections.deleted_pipelines[subject] = made_at
            elif kind == "delete-asset":
                corrections.deleted_assets[asset] = made_at
            elif kind == "suppress-edge":
                corrections.suppressed.add((source, asset, pipeline))
        return corrections

    def surviving(self, target: int, pipeline: int, writes: list[Write]) -> list[Write]:
        """Without what was last reported before its pipeline or one of its assets was deleted."""
        if not self.deleted_assets and not self.deleted_pipelines:
            return writes

        def survives(write: Write, deleted_at: datetime | None) -> bool:
            return deleted_at is None or write.last_seen > deleted_at

        return [
            write._replace(
                flow=Flow(
                    write.flow.replaces,
                    [
                        flow_input
                        for flow_input in write.flow.inputs
                        if survives(write, self.deleted_assets.get(flow_input.source))
                    ],
                )
            )
            for write in writes
            if survives(write, self.deleted_pipelines.get(pipeline))
            and survives(write, self.deleted_assets.get(target))
        ]

    def retirements(self, pipeline: int, writes: list[Write]) -> dict[int, datetime]:
        """When each of these writes' jobs was retired, by itself or with its pipeline."""
        if not self.retired:
            return {}
        return {
            write.job: min(times)
            for write in writes
            if (times := [self.retired[subject] for subject in (write.job, pipeline) if subject in self.retired])
        }

    def suppresses(self, source: int, target: int, pipeline: int) -> bool:
        return (source, target, None) in self.suppressed or (source, target, pipeline) in self.suppressed
