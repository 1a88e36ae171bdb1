"""Finds the jobs that bear on an impact, and whose lineage Lineway has only in part."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterable, Mapping, Sequence

from asyncpg import Record

from lineway.query.edges import View
from lineway.query.lookup import Asset, load_assets
from lineway.query.replies import BlindSpot
from lineway.query.sql_parts import load_composed
from lineway.query.unreported_reads import UNREPORTED, load_schemes, may_read
from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.flows import addresses_of
from lineway.rules.lineage.gaps import GapKind
from lineway.rules.lineage.names_in_text import ANY_NAME, agree, database_of, fits, last_word, name_of
from lineway.rules.naming.compiled import compiled
from lineway.store.contents import load_contents
from lineway.store.database import Connection
from lineway.store.dead_letters import shown_id
from lineway.store.settings import load_rules

SQL = load_composed(__file__)
# Where more than this many might bear on an answer, one of them is taken to.
_LETTERS_CONSULTED = _VARIANTS_CONSULTED = 500
_LEAST_ID = -(1 << 63)
_CONFIRM = "Add an edge for each such table, if there is any, and then confirm the job or its pipeline."
# Each kind of gap has a text and a fix. The text may hold the gap's detail.
_WORDING = {
    GapKind.EXTRACTION_ERROR: (
        "This job's producer reported that it could not extract some of the job's lineage.",
        "Change the statement so that the producer can read it, or declare the job's lineage. A later run without the "
        "error closes this, and so does retiring the job.",
    ),
    GapKind.WAITING_SQL: ("This job's SQL has not been read yet.", "Ask again in a moment."),
    GapKind.UNREAD_SQL: (
        "Lineway could not follow all of this job's SQL. {detail}",
        "Change the statement, or declare the job's lineage. A later run whose SQL can be read closes this, and so "
        "does retiring the job.",
    ),
    GapKind.WILDCARD: (
        "This job reads a wildcard table whose pattern covers these assets, and that gives them no edge.",
        "Ask about the wildcard table too, or retire the job if it no longer runs.",
    ),
    GapKind.REMOTE_SQL: (
        "This job has another server run a query that names these assets. Such a query is not followed.",
        "Have the job read a foreign or external table instead, or retire it if it no longer runs.",
    ),
    GapKind.LOOKUP_JOIN: (
        "This Flink job may look rows up in these tables. Flink does not report the table of a lookup join.",
        _CONFIRM,
    ),
    GapKind.FUNCTION: ("This job calls {detail}, which may read these tables.", _CONFIRM),
    GapKind.DROPPED_READ: (
        "This Spark application reads the database of these tables, and uses Delta, so its listener leaves out "
        "reads such as a filtered collect(), whose result may go into anything that the application writes.",
        "Add an edge for each such read, if there is any, and then confirm the pipeline.",
    ),
    GapKind.UNNAMED_SOURCE: (
        "This job reads something in the same service without naming it, as Flink does for a topic pattern.",
        "Have the job name what it reads, or retire it if it no longer runs.",
    ),
}


class Reached:
    """Holds the assets that a change reaches, the changed one among them."""

    def __init__(self, assets: Mapping[int, Asset]) -> None:
        self.assets = assets
        self.by_word: dict[str, list[Asset]] = defaultdict(list)
        for asset in assets.values():
            self.by_word[last_word(asset.fqn)].append(asset)

    def among(self, ids: Iterable[int]) -> list[str]:
        return sorted({self.assets[each].fqn for each in ids if each in self.assets})

    def named_by(self, names: Iterable[str], beside: Sequence[Asset] = ()) -> list[int]:
        """`beside` are tables that the same job reads. They show where a name of one part is looked up."""
        alike = ((name, asset) for name in names for asset in self.by_word.get(name.rpartition(".")[2], ()))
        return [
            asset.id
            for name, asset in alike
            if agree(name, name_of(asset.fqn)) and ("." in name or not _is_elsewhere(asset, beside))
        ]


def _is_elsewhere(asset: Asset, tables: Sequence[Asset]) -> bool:
    """Another service may be another name for the same server, so the database must differ too."""
    database = database_of(asset.fqn) if asset.kind == "table" else None
    return bool(database and tables) and all(
        each.service != asset.service and database_of(each.fqn) and database not in name_of(each.fqn).split(".")
        for each in tables
    )


async def gaps(connection: Connection, view: View, reached: Reached) -> AsyncIterator[BlindSpot]:
    rows = await connection.fetch(SQL["gaps"], reached.assets.keys(), view.bounds[1], [ANY_NAME, *reached.by_word])
    rules = await load_rules(connection) if any(row["kind"] == GapKind.UNNAMED_SOURCE for row in rows) else None
    read = await load_assets(connection, {each for row in rows for each in row["reads"]}) if rows else {}
    unreported = any(row["kind"] in UNREPORTED for row in rows)
    schemes = await load_schemes(connection, reached.assets.values()) if unreported else {}
    for row in rows:
        tables = [read[each] for each in row["reads"] if each in read and read[each].kind == "table"]
        if rules and row["kind"] == GapKind.UNNAMED_SOURCE:
            service = compiled(rules).services.of(row["detail"], row["namespace"]).name
            assets = reached.among(asset.id for asset in reached.assets.values() if asset.service == service)
        elif row["kind"] == GapKind.WILDCARD:
            assets = reached.among(asset.id for asset in reached.assets.values() if fits(row["detail"], asset.fqn))
        elif row["kind"] == GapKind.REMOTE_SQL:
            assets = reached.among(set(reached.named_by(row["names"])).difference(row["reads"]))
        elif row["kind"] in UNREPORTED:
            assets = reached.among(may_read(row["kind"], tables, schemes))
        else:
            assets = reached.among([*row["reads"], *reached.named_by(row["names"], tables)])
        if assets:
            text, fix = _WORDING[row["kind"]]
            # A dropped read may bear on any of the application's jobs.
            job = None if row["kind"] == GapKind.DROPPED_READ else row["job_name"]
            confirm = ["confirm-job", row["namespace"], job] if job else ["confirm-pipeline", row["pipeline"]]
            commands = [["lineway", "correct", *confirm]] if row["kind"] in UNREPORTED else []
            yield BlindSpot(row["kind"], text.format(detail=row["detail"]), fix, assets, job, row["pipeline"], commands)


async def dead_letters(connection: Connection, reached: Reached) -> AsyncIterator[BlindSpot]:
    """Gives one letter for each job, since a job that fails once tends to fail on every run."""
    found: dict[str | None, tuple[Record, list[str]]] = {}
    naming = await connection.fetch(SQL["letters_naming"], [ANY_NAME, *reached.by_word], _LETTERS_CONSULTED)
    for row in sorted(naming, key=lambda row: row["letter"]):
        assets = reached.among(reached.named_by(row["names"]))
        if assets or ANY_NAME in row["names"] or (len(naming) == _LETTERS_CONSULTED and not found):
            found.setdefault(row["job_name"], (row, assets))
    for row in await connection.fetch(SQL["letters_by_job"], _LEAST_ID):
        if assets := reached.among(row["reads"]):
            found.setdefault(row["job_name"], (row, assets))
    for job, (row, assets) in found.items():
        yield BlindSpot(
            "dead letter",
            "An event could not be processed. It names an asset that is reached, or its job reads one.",
            "An admin can mend the cause and retry the event, or discard it if it does not matter.",
            assets,
            job,
            commands=[["lineway", "dead-letters", "show", shown_id(row["letter"])]],
        )


async def set_aside(connection: Connection, view: View, reached: Reached) -> AsyncIterator[BlindSpot]:
    """Such a variant's flows may be missing or out of date, so its reports say which assets it uses."""
    rows = await connection.fetch(SQL["set_aside"], _VARIANTS_CONSULTED, view.bounds[1])
    for row in rows:
        reports = await load_contents(connection, row["reports"] or (), Report)
        named = await connection.fetch(SQL["assets_of"], set(addresses_of(reports.values())))
        assets = reached.among([*row["reads"], *(each["asset"] for each in named)])
        if assets or len(rows) == _VARIANTS_CONSULTED:
            yield BlindSpot(
                "set aside",
                "Lineway gave up on working out this job's edges, so they may be missing or out of date.",
                "An admin can mend the cause that its dead letter gives, and retry it or replay the job's events.",
                assets,
                row["job_name"],
                row["pipeline"],
            )
