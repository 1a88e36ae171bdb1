"""Joins deriving to the SQL lane. Deriving never waits for a reading: it takes what there is, and queues the rest."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from lineway.binder.pieces import Piece
from lineway.rules.lineage.evidence import Report, decode
from lineway.rules.lineage.readings import Locations, Reading, RunSql, sql_of
from lineway.rules.naming.ids import job_id, name_id
from lineway.rules.reading.questions import READER_VERSION
from lineway.rules.reading.stored_findings import decode_findings
from lineway.store.database import Connection, load_queries
from lineway.store.rows import arrays
from lineway.store.work import Kind

_SQL = load_queries(__file__)
_VARIANTS_A_ROW = 32


@dataclass
class KnownSql:
    """Holds what is known of the SQL of some variants. One that has no SQL is left out."""

    by_variant: dict[int, RunSql] = field(default_factory=dict)
    _waiting: dict[int, tuple[int, int, int | None]] = field(default_factory=dict)

    @classmethod
    async def load(cls, piece: Piece, reports: Mapping[int, Sequence[Report]]) -> "KnownSql":
        """A run moves to a new variant with each event that says more.

        Until that variant is read, it has the reading of the one that the run left, so no edge goes and comes back.
        """
        scripts = {
            variant: (_job(own), name_id(sorted({each.text for each in statements})))
            for variant, own in reports.items()
            if (statements := sql_of(own))
        }
        if not scripts:
            return cls()
        changed = piece.dated_ids(Kind.VARIANT).keys()
        rows = await piece.connection.fetch(_SQL["load"], scripts.keys(), *arrays(scripts.values()), changed)

        def decoded() -> KnownSql:
            known = cls()
            for row in rows:
                variant, body = row["variant"], row["body"]
                reading = Reading(decode_findings(body), decode(row["locations"], Locations)) if body else None
                known.by_variant[variant] = RunSql(waiting := not (row["is_read"] and reading), reading)
                if waiting:
                    known._waiting[variant] = (*scripts[variant], row["lender"])
            return known

        return await piece.compute(decoded)

    def addresses(self, variant: int) -> Iterable[int]:
        sql = self.by_variant.get(variant)
        return sql.reading.addresses() if sql and sql.reading else ()

    async def queue_waiting(self, piece: Piece, variants: Collection[int]) -> None:
        if waiting := [(variant, *self._waiting[variant]) for variant in sorted(variants) if variant in self._waiting]:
            await piece.connection.execute(_SQL["add_waiting"], *arrays(waiting))
            queue_sql(piece, [variant for variant, *_ in waiting])


def _job(reports: Sequence[Report]) -> int:
    return max(job_id(report.namespace, report.job_name) for report in reports)


def queue_sql(piece: Piece, variants: Collection[int]) -> None:
    """Small rows let binders share a flood, and let a lone statement pass it."""
    ids = list(variants)
    for start in range(0, len(ids), _VARIANTS_A_ROW):
        piece.later(Kind.SQL, ids[start : start + _VARIANTS_A_ROW], bulk=False)


async def queue_schema_changes(piece: Piece, addresses: Collection[int]) -> None:
    if addresses and await piece.connection.fetchval("SELECT EXISTS (SELECT FROM sql_reading)"):
        piece.later(Kind.SCHEMA, addresses)


async def follow_variants(piece: Piece) -> None:
    """Drops the readings of variants that are gone, and queues those whose new times may call for other schemas."""
    if ids := piece.dated_ids(Kind.VARIANT).keys() | piece.dated_ids(Kind.FLOW).keys():
        (row,) = await piece.connection.fetch(_SQL["follow"], ids)
        queue_sql(piece, row["retimed"])
        piece.later(Kind.SCHEMA, row["unmade"], bulk=False)


async def queue_outdated_readings(connection: Connection) -> None:
    """Has all SQL read again that another version of the analyser, or of sqlglot, has read."""
    await connection.execute(_SQL["queue_outdated"], READER_VERSION, _VARIANTS_A_ROW)
