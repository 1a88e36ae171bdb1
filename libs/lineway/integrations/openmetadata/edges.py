"""Brings OpenMetadata's record for one pair of assets into step."""

from dataclasses import dataclass
from datetime import timedelta

from lineway.integrations.openmetadata.client import OpenMetadata, RefusedError
from lineway.integrations.openmetadata.directory import Dataset, Directory
from lineway.integrations.openmetadata.entities import Reference, Shape
from lineway.integrations.openmetadata.ledger import Change, Ledger, Lineage, Problem
from lineway.integrations.openmetadata.ownership import OwnedRecord, adopted_parts, is_ours, merge, parts_of
from lineway.integrations.openmetadata.records import SOURCE, Details, Link, column_lineage, describe

_SOON, _HOURLY, _DAILY = timedelta(minutes=1), timedelta(hours=1), timedelta(days=1)
_NAMED_COLUMNS = 5


class _EdgeReply(Shape):
    edge: Details | None = None


@dataclass
class EdgePublisher:
    server: OpenMetadata
    ledger: Ledger
    directory: Directory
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
        ends = (lineage.source, lineage.target)
        if outside := [end.fqn for end in ends if not end.in_catalog]:
            change.problem = Problem("notInCatalog", f"The catalog does not hold {' or '.join(outside)}", None)
            return
        source, target = [await self.directory.dataset(end) for end in ends]
        if source is None or target is None:
            missing = lineage.target if source else lineage.source
            change.problem = Problem("notFound", f"OpenMetadata does not have {missing.fqn}", _HOURLY)
            return
        claim = change.claim
        if claim and (claim.source, claim.target) != (source.reference, target.reference):
            claim = None  # a table was deleted and made again, or this is another server
        found = await self._find(source.reference, target.reference)
        foreign = found is not None and not is_ours(found, claim)
        if found and foreign and not (self.adopt and found.source == SOURCE):
            hint = "; --adopt takes it over" if found.source == SOURCE else ""
            message = f"OpenMetadata already has this edge, with the source {found.source or 'Manual'}{hint}"
            change.claim, change.problem = None, Problem("foreignEdge", message, _DAILY)
            return
        wanted = await self._record(change, lineage, source, target)
        owned = adopted_parts(found, wanted) if found and foreign else claim.parts if found and claim else set()
        record, parts = merge(found, owned, wanted)
        if record and (found is None or parts_of(record) != parts_of(found)):
            if not self.dry_run:
                await self.ledger.intend(
                    change, OwnedRecord(source.reference, target.reference, owned | parts, bool(found))
                )
                await self._put(source.reference, target.reference, record)
            change.action = "update" if found else "add"
        change.claim = OwnedRecord(source.reference, target.reference, parts)

    async def _withdraw(self, change: Change) -> None:
        """By the ids that it was published with: the names may be gone."""
        claim = change.claim
        if claim and (found := await self._find(claim.source, claim.target)) and is_ours(found, claim):
            record, _ = merge(found, claim.parts, None)
            if self.dry_run:
                pass
            elif record:
                await self._put(claim.source, claim.target, record)
            else:
                source, target = claim.source, claim.target
                await self.server.send("DELETE", f"/lineage/{source.type}/{source.id}/{target.type}/{target.id}")
            change.action = "update" if record else "remove"
        change.claim = None

    async def _record(self, change: Change, lineage: Lineage, source: Dataset, target: Dataset) -> Details:
        """All of `lineage` that OpenMetadata can hold. What it cannot is the change's problem."""
        links, unknown = [], set()
        for link in lineage.links:
            source_column, target_column = source.column(link.source), target.column(link.target)
            if source_column and target_column:
                links.append(Link(source_column, target_column, link.function))
            else:
                unknown.add(f"{change.target}.{link.target}" if source_column else f"{change.source}.{link.source}")
        if unknown:
            names = ", ".join(sorted(unknown)[:_NAMED_COLUMNS]) + (" and more" if len(unknown) > _NAMED_COLUMNS else "")
            change.problem = Problem("unknownColumns", f"Published without {names}, which OpenMetadata lacks", _DAILY)
        linked = None
        for namespace, job in lineage.pipelines:
            pipeline = await self.directory.pipeline(namespace, job)
            if isinstance(pipeline, RefusedError):
                message = f"Published without the pipeline {namespace}-{job}. {pipeline}"
                change.problem = Problem("noPipeline", message, _SOON if pipeline.code >= 500 else _HOURLY)
            else:
                linked = linked or pipeline
        description = describe([f"{namespace}-{job}" for namespace, job in lineage.pipelines])
        return Details(SOURCE, description, linked, lineage.query, column_lineage(links))

    async def _find(self, source: Reference, target: Reference) -> Details | None:
        reply = await self.server.find(f"/lineage/getLineageEdge/{source.id}/{target.id}", _EdgeReply)
        return (reply.edge or Details()) if reply else None

    async def _put(self, source: Reference, target: Reference, record: Details) -> None:
        edge = {"fromEntity": source, "toEntity": target, "lineageDetails": record}
        await self.server.send("PUT", "/lineage", {"edge": edge})
