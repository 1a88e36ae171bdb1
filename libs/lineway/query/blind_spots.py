"""Names what Lineway cannot see around an impact, each with what would close it."""

from collections import Counter
from collections.abc import AsyncIterator, Iterable, Iterator, Mapping, Sequence
from datetime import timedelta
from itertools import islice

from asyncpg import Record
from msgspec.structs import replace

from lineway.query.column_path import ColumnPath
from lineway.query.edges import Edge, View
from lineway.query.gaps import Reached, dead_letters, gaps, set_aside
from lineway.query.lookup import Asset
from lineway.query.replies import BlindSpot
from lineway.query.suspected_edges import SuspectedEdges
from lineway.query.walk import Step
from lineway.rules.lineage.tracing import Coverage, decode_untraced
from lineway.rules.naming.joining import changes_to_join
from lineway.store.database import Connection, load_queries
from lineway.store.evidence_upgrade import load_upgrade
from lineway.store.losses import has_unacknowledged_losses
from lineway.store.settings import load_rules

_SQL = load_queries(__file__)
MAX_OF_A_KIND = 50
_ASSETS_NAMED = 10
# An installation under traffic always has some events in flight, so an answer may be complete without those.
USUAL_DELAY = timedelta(minutes=1)
_TRACE_IT = "Have the job send its SQL or whole column lineage, with the schemas of its tables."

CUT_BY_LIMIT = BlindSpot("cut short", "The list was cut at its limit, so more is affected.", "Raise `limit`.")
CUT_BY_DEPTH = BlindSpot("cut short", "More lies beyond the depth that was asked for.", "Raise `depth`.")
UNKNOWN_COLUMN = BlindSpot(
    "unknown column",
    "No event has named this column, and none has given the asset's schema, so the name may be mistyped.",
    "Check the name, or import the table into the catalog with its columns.",
)
_LOST = BlindSpot(
    "lost events",
    "Events were lost before Lineway had stored them, and any of them may have shown an edge.",
    "An admin can have the producers send them again, and then acknowledge the loss.",
    commands=[["lineway", "losses", "list"]],
)
_PENDING = {
    "upgrade": "What an older version stored is still being brought up to date.",
    "changing": "A change of names, the catalog or corrections has not reached all edges yet.",
    "behind": "Some events have waited for over a minute, and are not counted yet.",
}
_SYMLINKS = {
    "reader": (
        "A job that reads this table says that it is another one. That is not followed, so its reads count there.",
        "If they are one table, give it a table alias, or have its writer send the symlink.",
    ),
    "tangled": (
        "The symlinks of this asset are too tangled to follow, so jobs that use it by another name are not counted.",
        "Stop the job that sends those symlinks, and retract its events.",
    ),
}


def first_of_each_kind(spots: Iterable[BlindSpot]) -> list[BlindSpot]:
    kept, counts, seen = [], Counter[str](), set()
    for spot in spots:
        key = (spot.text, *spot.assets, spot.job, spot.pipeline)
        if key not in seen and counts[spot.kind] < MAX_OF_A_KIND:
            seen.add(key)
            counts[spot.kind] += 1
            kept.append(replace(spot, assets=spot.assets[:_ASSETS_NAMED]))
    return kept


def along(
    steps: Sequence[Step], path: ColumnPath, suspected: SuspectedEdges, names: Mapping[int, str]
) -> Iterator[BlindSpot]:
    """Names the edges at which the walk had to guess."""
    for step in steps if path.doubtful or suspected.sourceless or suspected.rewriting else ():
        edge, key = step.edge, step.edge.key
        if not step.suspected:
            if key in path.doubtful:
                ends = [names[edge.source], names[edge.target]]
                yield BlindSpot("untraced", _what_is_untraced(edge), _TRACE_IT, ends, pipeline=edge.pipeline)
        elif job := suspected.sourceless.get(key):
            text = "This job writes the second asset from no known source, and its application or task reads the first."
            fix = "Have the job report its inputs. In Spark, a checkpoint or a collected result hides them."
            yield BlindSpot("no source", text, fix, [names[edge.source], names[edge.target]], job, edge.pipeline)
        elif job := suspected.rewriting.get(key):
            text = "This job reads the table that it writes, and does not say which of its columns."
            yield BlindSpot("untraced", text, _TRACE_IT, [names[edge.source]], job, edge.pipeline)


def _what_is_untraced(edge: Edge) -> str:
    untraced = decode_untraced(edge.untraced)
    if edge.coverage == Coverage.NONE:
        return "The edge between these assets has no column lineage."
    if edge.coverage == Coverage.VALUES:
        return "The column lineage between these assets may lack joins, filters or some values."
    if untraced.unknown_columns:
        return "The second asset may have columns that its column lineage leaves out."
    if not untraced.columns:
        return "Spark does not report the joins and filters of a JDBC query, or the fields that it takes from messages."
    listed = ", ".join(islice(untraced.columns, _ASSETS_NAMED)) + (
        ", ..." if len(untraced.columns) > _ASSETS_NAMED else ""
    )
    return f"These columns of the second asset are not traced, and may come from the first: {listed}."


async def of_namesakes(connection: Connection, namesakes: Sequence[tuple[Asset, Asset]]) -> list[BlindSpot]:
    if not namesakes:
        return []
    rules = await load_rules(connection)
    return [
        BlindSpot(
            "namesake",
            "Jobs read the second table, which may be the first under another name. They are not counted.",
            "If the two are one table, join them. If not, map or catalogue them as two services.",
            [table.fqn, other.fqn],
            commands=[change.command for change in changes_to_join(rules, [table.fqn, other.fqn])],
        )
        for table, other in namesakes[:MAX_OF_A_KIND]
    ]


async def around(connection: Connection, view: View, reached: Reached, delay: timedelta) -> AsyncIterator[BlindSpot]:
    """Names what may hide an edge from one of the assets. `delay` is how long events have waited in the broker."""
    (troubles,) = await connection.fetch(_SQL["troubles"], USUAL_DELAY)
    finders = [gaps(connection, view, reached), _of_names(connection, reached, troubles)]
    finders += [dead_letters(connection, reached)] if troubles["dead_letters"] else []
    finders += [set_aside(connection, view, reached)] if troubles["set_aside"] else []
    for finder in finders:
        async for spot in finder:
            yield spot
    if await has_unacknowledged_losses(connection):
        yield _LOST
    pending = {
        "upgrade": await load_upgrade(connection),
        "changing": troubles["changing"],
        "behind": troubles["behind"] or delay > USUAL_DELAY,
    }
    if cause := next((cause for cause, holds in pending.items() if holds), None):
        yield BlindSpot("pending", _PENDING[cause], "Ask again when that is done.", commands=[["lineway", "status"]])


async def _of_names(connection: Connection, reached: Reached, troubles: Record) -> AsyncIterator[BlindSpot]:
    refused = await connection.fetch(_SQL["refused_symlinks"], "reader") if troubles["refused_symlinks"] else ()
    for reason, (text, fix) in _SYMLINKS.items():
        for name in reached.among(row["asset"] for row in refused if row["reason"] == reason):
            yield BlindSpot("refused symlink", text, fix, [name])
    waiting = await connection.fetch(_SQL["waiting"], reached.assets.keys()) if troubles["waiting"] else ()
    for name in reached.among(row["asset"] for row in waiting):
        text = "This asset feeds a dataset that is not in the catalog, so that edge and all beyond it are hidden."
        yield BlindSpot(
            "unresolved", text, "Add that dataset to the catalog.", [name], commands=[["lineway", "status"]]
        )
