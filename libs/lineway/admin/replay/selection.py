"""A selection says which past events a replay, or an export of the archive, is about."""

from collections.abc import Sequence
from datetime import datetime
from typing import Self

from pydantic import Field, model_validator

from lineway.base.errors import NotFoundError
from lineway.base.models import Model, Text
from lineway.base.times import Time
from lineway.ingest.stages import resolve_events
from lineway.rules.lineage.facts import merge
from lineway.rules.lineage.resolve import run_key_of
from lineway.rules.naming.fqn import join, split
from lineway.rules.naming.ids import fqn_key, run_key, storable
from lineway.rules.openlineage.events import Event
from lineway.store.database import Connection

_PIPELINE_BITS = (1 << 60) - 1  # In a run's ranked pipeline, these bits are the id and the others the rank.


class Selection(Model):
    since: Time | None = Field(None, description="By `eventTime`, inclusive. With no zone, UTC.")
    until: Time | None = Field(None, description="By `eventTime`, exclusive.")
    namespace: Text | None = Field(None, description="The namespace of the event's job.")
    pipeline: Text | None = Field(None, description="A pipeline's FQN.")
    run: Text | None = Field(None, description="A run id. It is found much sooner with `namespace`.")

    @model_validator(mode="after")
    def _range_is_in_order(self) -> Self:
        if self.since and self.until and self.since >= self.until:
            raise ValueError("since must be before until")
        return self

    @property
    def is_everything(self) -> bool:
        return all(getattr(self, name) is None for name in Selection.model_fields)

    @property
    def run_key(self) -> bytes | None:
        if self.run is None or self.namespace is None:
            return None
        return run_key(storable(self.namespace), storable(self.run))

    def overlaps(self, first: datetime, last: datetime) -> bool:
        return (self.since is None or last >= self.since) and (self.until is None or first < self.until)

    async def chosen(self, connection: Connection, events: Sequence[Event], any_time: bool = False) -> list[Event]:
        found = [each for each in events if self._matches(each) and (any_time or self.overlaps(each.time, each.time))]
        if self.pipeline is None:
            return found
        wanted = await self._pipeline_ids(connection)
        keys = [run_key_of(event) for event in found]
        # A Spark application's events do not say which pipeline it belongs to, but its stored run does.
        rows = await connection.fetch("SELECT key, pipeline FROM run WHERE key = ANY ($1)", keys)
        known = {row["key"]: row["pipeline"] for row in rows}
        return [
            event for event, key in zip(found, keys, strict=True) if (known.get(key) or _pipeline_of(event)) in wanted
        ]

    async def _pipeline_ids(self, connection: Connection) -> list[int]:
        label = join(split(self.pipeline or "")[-1:])
        ids: list[int] = await connection.fetchval(
            "SELECT ARRAY(SELECT id FROM pipeline WHERE label_key = $1 AND label = $2)", fqn_key(label), label
        )
        if not ids:
            raise NotFoundError(f"No pipeline is named {self.pipeline!r}")
        return ids

    def _matches(self, event: Event) -> bool:
        job, run = event.envelope.job, event.envelope.run
        return (self.namespace is None or (job is not None and job.namespace == self.namespace)) and (
            self.run is None or (run is not None and str(run.run_id) == self.run)
        )


def _pipeline_of(event: Event) -> int | None:
    """Returns the pipeline that the event itself names."""
    runs = merge(resolve_events([event], (), archived=True)[0]).runs
    return next((run.pipeline_claim & _PIPELINE_BITS for run in runs if run.first_time and run.pipeline_claim), None)
