"""Adds, updates or removes OpenMetadata's lineage record for one pair of assets."""

from dataclasses import dataclass
from datetime import timedelta

from lineway.integrations.openmetadata.client import OpenMetadata, RefusedError
from lineway.integrations.openmetadata.entities import Payload, Reference
from lineway.integrations.openmetadata.finder import Dataset, EntityFinder
from lineway.integrations.openmetadata.ledger import Change, Ledger, Lineage, Problem
from lineway.integrations.openmetadata.ownership import OwnedRecord, adopted_parts, is_ours, merge, parts_of
from lineway.integrations.openmetadata.records import SOURCE, ColumnPair, Details, column_lineage, describe

_SOON, _HOURLY, _DAILY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
_NAMED_COLUMNS = 5


class _EdgeReply(Payload):
    edge: Details | None = None


@dataclass
class EdgePublisher:
    server: OpenMetadata
    ledger: Ledger
    finder: EntityFinder
    adopt: bool
    dry_run: bool

    async def publish(self, change: Change) -> None:
        """After an OutageError it can be called again: it reads before it writes."""
        change.problem = None
        try:
            await (self._update(change, change.lineage) if change.lineage else self._withdraw(change))
        except RefusedError as error:
            change.problem = Problem("refused", str(error), _SOON if error.code >= 500 else _HOURLY)

    async def _update(self, change: Change, lineage: Lineage) -> None:
        if outside := [end.fqn for end in (lineage.source, lineage.target) if not end.in_catalog]:
            change.problem = Problem("notInCatalog", f"The catalog does not hold {' or '.join(outside)}", None)
            return
        source, target = await self.finder.dataset(lineage.source), await self.finder.dataset(lineage.target)
        if source is None or target is None:
            missing = lineage.target if source else lineage.source
            change.problem = Problem("notFound", f"OpenMetadata does not have {missing.fqn}", _HOURLY)
            return
        owned, ends = change.owned, (source.reference, target.reference)
        if owned and (owned.source, owned.target) != ends:
            owned = None  # A table was deleted and made again, or this is another server.
        found = await self._find(*ends)
        foreign = found is not None and not is_ours(found, owned)
        if found and foreign and not (self.adopt and found.source == SOURCE):
            hint = "; --adopt takes it over" if found.source == SOURCE else ""
            message = f"OpenMetadata already has this edge, with the source {found.source or 'Manual'}{hint}"
            change.owned, change.problem = None, Problem("foreignEdge", message, _DAILY)
            return
        wanted = await self._record(change, lineage, source, target)
        old_parts = adopted_parts(found, wanted) if found and foreign else owned.parts if found and owned else set()
        record, parts = merge(found, old_parts, wanted)
        if record and (found is None or parts_of(record) != parts_of(found)):
            if not self.dry_run:
                await self.ledger.record_intent(change, OwnedRecord(*ends, old_parts | parts, confirmed=bool(found)))
                await self._put(*ends, record)
            change.action = "update" if found else "add"
        change.owned = OwnedRecord(*ends, parts)

    async def _withdraw(self, change: Change) -> None:
        """Remove Lineway's parts of the record. It is found by the ids it was published with, as names may be gone."""
        owned = change.owned
        if owned and (found := await self._find(owned.source, owned.target)) and is_ours(found, owned):
            record, _ = merge(found, owned.parts, None)
            if self.dry_run:
                pass
            elif record:
                await self._put(owned.source, owned.target, record)
            else:
                source, target = owned.source, owned.target
                await self.server.send("DELETE", f"/lineage/{source.type}/{source.id}/{target.type}/{target.id}")
            change.action = "update" if record else "remove"
        change.owned = None

    async def _record(self, change: Change, lineage: Lineage, source: Dataset, target: Dataset) -> Details:
        """Return as much of `lineage` as OpenMetadata can hold, and note the rest in `change.problem`."""
        pairs, unknown = [], set()
        for pair in lineage.column_pairs:
            source_column, target_column = source.column(pair.source), target.column(pair.target)
            if source_column and target_column:
                pairs.append(ColumnPair(source_column, target_column, pair.function))
            else:
                unknown.add(f"{change.target}.{pair.target}" if source_column else f"{change.source}.{pair.source}")
        if unknown:
            names = ", ".join(sorted(unknown)[:_NAMED_COLUMNS]) + (" and more" if len(unknown) > _NAMED_COLUMNS else "")
            change.problem = Problem("unknownColumns", f"Published without {names}, which OpenMetadata lacks", _DAILY)
        linked = None
        for namespace, job in lineage.pipelines:
            pipeline = await self.finder.pipeline(namespace, job)
            if isinstance(pipeline, RefusedError):
                message = f"Published without the pipeline {namespace}-{job}. {pipeline}"
                change.problem = Problem("noPipeline", message, _SOON if pipeline.code >= 500 else _HOURLY)
            else:
                linked = linked or pipeline
        description = describe([f"{namespace}-{job}" for namespace, job in lineage.pipelines])
        return Details(SOURCE, description, linked, lineage.query, column_lineage(pairs))

    async def _find(self, source: Reference, target: Reference) -> Details | None:
        reply = await self.server.find(f"/lineage/getLineageEdge/{source.id}/{target.id}", _EdgeReply)
        return (reply.edge or Details()) if reply else None

    async def _put(self, source: Reference, target: Reference, record: Details) -> None:
        edge = {"fromEntity": source, "toEntity": target, "lineageDetails": record}
        await self.server.send("PUT", "/lineage", {"edge": edge})
