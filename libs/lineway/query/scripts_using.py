"""Finds the jobs whose current SQL reads or writes some assets."""

from collections.abc import Collection
from typing import NamedTuple

from lineway.query.edges import View
from lineway.rules.lineage.evidence import Report, decode
from lineway.rules.lineage.readings import Locations
from lineway.rules.reading.scripts import script_of
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.results import Name
from lineway.store.contents import load_contents
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


class JobScript(NamedTuple):
    variant: int
    job: str
    pipeline: str
    assets: list[int]
    outputs: list[int]
    reports: list[int]
    locations: bytes | None  # This is None until the SQL has been read.


class LoadedScript(NamedTuple):
    texts: list[str]
    dialect: Dialect
    tables: dict[Name, int]  # This gives the asset of each name in the texts.


async def scripts_using(connection: Connection, view: View, assets: Collection[int], limit: int) -> list[JobScript]:
    return [JobScript(*row) for row in await connection.fetch(_SQL["using"], assets, view.horizon, limit)]


async def load_script(connection: Connection, job: JobScript) -> LoadedScript | None:
    """Gives None if the SQL has not been read yet."""
    script = script_of(list((await load_contents(connection, job.reports, Report)).values()))
    if script is None or job.locations is None:
        return None
    texts, addresses = await load_contents(connection, script.texts, str), dict(decode(job.locations, Locations).tables)
    assets = {row["address"]: row["asset"] for row in await connection.fetch(_SQL["assets"], addresses.values())}
    tables = {name: assets[address] for name, address in addresses.items() if address in assets}
    return LoadedScript([texts[each] for each in script.texts], script.dialect, tables)
