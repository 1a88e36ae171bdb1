"""Takes an impact along the edges that no event shows, but that a job may have made."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import datetime

from asyncpg import Record

from lineway.base.times import EARLIEST
from lineway.query.edges import Edge, EdgeKey, View
from lineway.query.gaps import SQL
from lineway.query.walk import DOWN, Effect, Reach, Step
from lineway.rules.lineage.columns import overlap
from lineway.rules.lineage.tracing import COLUMNS_UNKNOWN, Basis, Coverage
from lineway.rules.producers import spark
from lineway.store.database import Connection

_CHILDREN_CONSULTED = 5000
# The runs beside such a one are other tasks of its DAG, with which it shares no memory.
_TASKS = frozenset({"TASK", "MODEL", "SEED", "SNAPSHOT", "TEST", "DAG"})
_Family = dict[int, datetime] | None  # This gives when each variant first ran. None stands for the whole pipeline.


@dataclass
class SuspectedEdges:
    """Finds two kinds of edge.

    A write with no known source may come from whatever its application or task read. And a job that reads the table
    which it writes, as a MERGE does, may carry one of its columns into any other.
    """

    connection: Connection
    view: View
    # These hold the job's name for each edge that was taken, and that more evidence could rule out.
    sourceless: dict[EdgeKey, str] = field(default_factory=dict)
    rewriting: dict[EdgeKey, str] = field(default_factory=dict)
    _taken: set[EdgeKey] = field(default_factory=set)
    _writes: dict[int, list[Record]] = field(default_factory=dict)  # These are each pipeline's writes with no source.
    _families: dict[bytes, _Family] = field(default_factory=dict)

    async def steps(self, frontier: Mapping[int, list[Reach]], depth: int) -> list[Step]:
        readers = await self.connection.fetch(SQL["near"], frontier.keys(), self.view.bounds[1])
        await self._load_writes({row["pipeline"] for row in readers} - self._writes.keys())
        edges: list[Edge] = []
        for reader in readers:
            columns, read = [reach.column for reach in frontier[reader["asset"]]], reader["columns_read"]
            whole = None in columns
            if whole or read is None or any(overlap(one, other) for one in read for other in filter(None, columns)):
                edges += self._edges_from(reader, whole)
        return [Step(edge, DOWN, depth, [], [Reach(edge.target, DOWN, None, Effect.POSSIBLE)], True) for edge in edges]

    def _edges_from(self, reader: Record, whole: bool) -> Iterator[Edge]:
        rewrites = reader["still_rewrites"] and not whole and not spark.only_reads_schema(reader["job_name"])
        if rewrites and (edge := self._new_edge(reader, reader)):
            if reader["columns_read"] is None:
                self.rewriting[edge.key] = reader["job_name"]
            yield edge
        for write in self._writes[reader["pipeline"]]:
            if (
                write["asset"] != reader["asset"]
                and self._may_feed(reader, write)
                and (edge := self._new_edge(reader, write))
            ):
                self.sourceless[edge.key] = write["job_name"]
                yield edge

    def _may_feed(self, reader: Record, write: Record) -> bool:
        if reader["job"] == write["job"] and reader["variant"] in write["writers"]:
            return True
        head = _head(write)
        family = self._families[head] if head else {} if _is_task(write) else None
        began = EARLIEST if family is None else family.get(reader["variant"])
        return began is not None and began <= write["last_seen"]

    def _new_edge(self, reader: Record, write: Record) -> Edge | None:
        if (key := (write["asset"], reader["pipeline"], reader["asset"])) in self._taken:
            return None
        self._taken.add(key)
        return Edge(
            *key,
            first_seen=write["first_seen"],
            last_seen=write["last_seen"],
            superseded_at=None,
            variant=write["variant"],
            coverage=Coverage.NONE,
            basis=Basis.ASSUMED,
            untraced=COLUMNS_UNKNOWN,
            may_have_gaps=False,
            columns=None,
            column_bytes=0,
            pipeline=reader["pipeline_name"],
            upstream=False,
        )

    async def _load_writes(self, pipelines: set[int]) -> None:
        self._writes |= {pipeline: [] for pipeline in pipelines}
        writes = await self.connection.fetch(SQL["sourceless"], pipelines, self.view.bounds[1]) if pipelines else ()
        if heads := {head for write in writes if (head := _head(write))} - self._families.keys():
            members = defaultdict(list)
            for row in await self.connection.fetch(SQL["family"], heads, _CHILDREN_CONSULTED):
                members[row["key"]].append(row)
            for head in heads:
                whole = sum(row["runs"] for row in members[head]) < _CHILDREN_CONSULTED
                self._families[head] = {row["variant"]: row["began"] for row in members[head]} if whole else None
        for write in writes:
            if not self._only_wraps_another(write):
                self._writes[write["pipeline"]].append(write)

    def _only_wraps_another(self, write: Record) -> bool:
        head = _head(write)
        family = self._families[head] if head and spark.may_wrap_a_write(write["job_name"]) else None
        return family is not None and any(each != write["variant"] and each in family for each in write["writers"])


def _is_task(write: Record) -> bool:
    return write["job_type"] in _TASKS or (not write["job_type"] and write["engine"].lower().startswith("airflow"))


def _head(write: Record) -> bytes | None:
    """Gives the run of the application or task that made the write, unless retention has removed it."""
    head: bytes | None = write["key"] if _is_task(write) else write["parent"] or write["key"]
    return head
