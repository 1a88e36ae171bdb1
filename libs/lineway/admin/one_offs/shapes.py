"""Works out the shape of a group: all that it says, with the random ids in its one-off names left out.

Groups of one shape read and write the same lasting tables, by the same columns, and have the same edges current.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from asyncpg import Record
from msgspec.structs import replace

from lineway.admin.one_offs.groups import RANDOM_ID, Group, Name
from lineway.rules.lineage.evidence import ColumnLink, Input, JobSql, Report, encode
from lineway.rules.lineage.flows import addresses_of, column_maps_of
from lineway.rules.naming.ids import job_id, name_id
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)
_RANDOM_ID = re.compile(RANDOM_ID)


class OwnEvidence(NamedTuple):
    """Names a content that only one group needs, with what would show that it is needed again."""

    id: int
    address: int | None = None  # It is needed if a variant uses this address's asset.
    job: int | None = None  # It is needed if a variant of this job has it as a report.


@dataclass
class ShapedGroup:
    shape: int
    last_seen: datetime
    group: Group
    evidence: set[OwnEvidence]
    jobs: dict[int, int]  # For each one-off job, this has the id of its name without the random id.
    addresses: set[int]
    pipelines: set[int]  # A variant without a pipeline adds its job, as `lock_pipelines` expects.


async def shape_groups(connection: Connection, groups: Sequence[Group]) -> list[ShapedGroup]:
    ids = {variant for group in groups for variant in group.variants}
    variants = {row["id"]: row for row in await connection.fetch(_SQL["variants"], ids)}
    reports = await load_contents(connection, {id for row in variants.values() for id in row["reports"]}, Report)
    maps = await load_contents(connection, column_maps_of(reports.values()), list[ColumnLink])
    cited = {*addresses_of(reports.values()), *(link.source for links in maps.values() for link in links)}
    addresses = {row["id"]: row for row in await connection.fetch(_SQL["addresses"], cited, RANDOM_ID)}
    texts = await load_contents(connection, {each.sql.text for each in reports.values() if each.sql}, str)
    return [
        _Shaper(group, [variants[id] for id in group.variants], reports, maps, addresses, texts).shaped()
        for group in groups
        if group.variants <= variants.keys()
    ]


@dataclass
class _Shaper:
    group: Group
    variants: list[Record]
    reports: Mapping[int, Report]
    maps: Mapping[int, list[ColumnLink]]
    addresses: Mapping[int, Record]  # These are the addresses that have a random id.
    texts: Mapping[int, str]

    def __post_init__(self) -> None:
        self._used = {asset for variant in self.variants for asset in variant["assets"]}
        self._evidence: set[OwnEvidence] = set()
        self._asset_shapes: dict[int, int] = {}
        self._jobs: dict[int, int] = {}

    def shaped(self) -> ShapedGroup:
        reports = [sorted({self._report(variant, id) for id in variant["reports"]}) for variant in self.variants]
        shapes = {
            name_id(said, variant["completed"], sorted({tuple(map(self._asset, ends)) for ends in variant["edges"]}))
            for said, variant in zip(reports, self.variants, strict=True)
        }
        last_seen = max(variant["last_seen"] for variant in self.variants)
        addresses = set(addresses_of(self.reports[id] for variant in self.variants for id in variant["reports"]))
        pipelines = {variant["pipeline"] or variant["job"] for variant in self.variants}
        shape = name_id(sorted(shapes))
        return ShapedGroup(shape, last_seen, self.group, self._evidence, self._jobs, addresses, pipelines)

    def _report(self, variant: Record, id: int) -> int:
        """Fields that are not replaced here stay in the shape, so a new field can only keep more groups apart."""
        report = stored = self.reports[id]
        if Name("job", job_id(stored.namespace, stored.job_name)) in self.group.names:
            report = replace(report, job_name=_RANDOM_ID.sub("*", report.job_name))
            self._jobs[job_id(stored.namespace, stored.job_name)] = job_id(report.namespace, report.job_name)
        if report.pipeline and Name("pipeline", report.pipeline.id) in self.group.names:
            report = replace(report, pipeline=report.pipeline._replace(name=_RANDOM_ID.sub("*", report.pipeline.name)))
        if report != stored or any(map(self._is_one_off, addresses_of([stored]))):
            self._evidence.add(OwnEvidence(id, job=variant["job"]))
        shape = self._address
        inputs = sorted({Input(shape(each.address), shape(each.table)) for each in report.inputs})
        outputs = [
            each._replace(
                address=shape(each.address),
                table=shape(each.table),
                previous=each.previous and shape(each.previous),
                column_map=self._column_map(each.column_map),
            )
            for each in report.outputs
        ]
        declarations = report.declarations and [
            each._replace(
                target=shape(each.target),
                sources=sorted(map(shape, each.sources)),
                column_map=self._column_map(each.column_map),
            )
            for each in report.declarations
        ]
        read = tuple(sorted((shape(table), columns) for table, columns in report.columns_read))
        fetched = tuple(sorted((shape(table), columns) for table, columns in report.columns_fetched))
        report = replace(report, inputs=inputs, outputs=outputs, declarations=declarations)
        report = replace(report, columns_read=read, columns_fetched=fetched)
        return name_id(replace(report, sql=self._sql(stored)))

    def _sql(self, report: Report) -> JobSql | None:
        if (sql := report.sql) is None:
            return None
        text = self.texts.get(sql.text, "")
        own = (each for each in addresses_of([report]) if self._is_one_off(each))
        if one_off := next((each for each in own if self.addresses[each]["name"].rpartition(".")[2] in text), None):
            self._evidence.add(OwnEvidence(sql.text, address=one_off))
        schemas = tuple(sorted((self._address(table), profile) for table, profile in sql.schemas))
        return sql._replace(text=name_id(_RANDOM_ID.sub("*", text)), schemas=schemas)

    def _column_map(self, id: int | None) -> int | None:
        if id is None:
            return None
        if one_off := next((link.source for link in self.maps[id] if self._is_one_off(link.source)), None):
            self._evidence.add(OwnEvidence(id, address=one_off))
        return name_id(sorted(encode(replace(link, source=self._address(link.source))) for link in self.maps[id]))

    def _address(self, id: int) -> int:
        """An address whose asset the group does not use is only a shorter spelling of one that it does."""
        row = self.addresses.get(id)
        if row is None or (row["asset"] in self._used and not self._is_one_off(id)):
            return id
        self._asset_shapes[row["asset"]] = name_id(_RANDOM_ID.sub("*", row["fqn"]))
        return name_id(row["kind"], row["namespace"], _RANDOM_ID.sub("*", row["name"]))

    def _asset(self, id: int) -> int:
        return self._asset_shapes.get(id, id)

    def _is_one_off(self, address: int) -> bool:
        return address in self.addresses and Name("asset", self.addresses[address]["asset"]) in self.group.names
