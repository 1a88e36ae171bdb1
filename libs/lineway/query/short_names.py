"""Gives assets and pipelines the shortest names that `search.with_ending` would find them by, and nothing else."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Annotated

from asyncpg import Record

from lineway.query.lookup import label_key
from lineway.query.name_patterns import containing, indexable, pieces_of
from lineway.query.replies import Reply, note
from lineway.query.search import names_that_may_end_in
from lineway.rules.naming.fqn import join, split
from lineway.rules.naming.ids import fqn_key
from lineway.store.database import Connection, load_queries

MAX_NAMES = 1000
_SQL = load_queries(__file__)
_BUCKET = re.compile(r"[^/]+://[^/]+")
_BOUNDARY = re.compile(r"[./]")
# A longer ending would not be short, and the endings of a very deep path would take much memory.
_MOST_PARTS = 8


class ShortName(Reply):
    name: Annotated[str, note("The shortest ending that nothing else has, or the FQN.")]
    service: Annotated[str, note("Its service or, for a path, its bucket.")]


class ShortNames(Reply):
    """Both are by FQN, and leave out the names that nothing has."""

    assets: dict[str, ShortName]
    pipelines: dict[str, str]


async def short_names(connection: Connection, assets: Collection[str], pipelines: Collection[str]) -> ShortNames:
    wanted = {*assets, *pipelines}
    asset_rows = await connection.fetch(_SQL["assets"], set(map(fqn_key, assets)))
    asset_rows = [row for row in asset_rows if row["fqn"] in wanted]
    pipeline_rows = await connection.fetch(_SQL["pipelines"], set(map(label_key, pipelines)))
    pipeline_rows = [row for row in pipeline_rows if row["fqn"] in wanted]

    endings = {row["fqn"]: list(_endings(row)) for row in asset_rows}
    names = {row["name"] for row in pipeline_rows}
    rivals = await names_that_may_end_in(connection, {each[0] for each in endings.values() if each} | names)
    uses = Counter(ending for fqn in rivals for ending in _all_endings(fqn))

    def shortest(fqn: str) -> str:
        return next((each for each in endings[fqn] if fqn in rivals and uses[_plain(each)] == 1), fqn)

    others = await connection.fetch(_SQL["rival_pipelines"], _patterns(names))
    pipeline_uses = Counter(name.lower() for row in others for name in _spellings(row))
    sharing = Counter(row["fqn"] for row in pipeline_rows)

    def shortest_of_pipeline(row: Record) -> str:
        free = (name for name in _spellings(row) if pipeline_uses[name.lower()] == 1 and not uses[_plain(name)])
        return next(free, row["fqn"]) if sharing[row["fqn"]] == 1 else str(row["fqn"])

    return ShortNames(
        {row["fqn"]: ShortName(shortest(row["fqn"]), _home(row)) for row in asset_rows},
        {row["fqn"]: shortest_of_pipeline(row) for row in pipeline_rows},
    )


def _patterns(names: Iterable[str]) -> set[str]:
    return {containing(piece) for name in names if indexable(piece := _last_piece(name))}


def _endings(asset: Record) -> Iterator[str]:
    """Yields the names that could stand for an asset, shortest first."""
    if asset["kind"] == "path":
        parts = asset["fqn"].split("://", 1)[-1].split("/")
        endings = ["/".join(parts[start:]) for start in range(len(parts) - 1, 0, -1)[:_MOST_PARTS]]
    else:
        parts = split(asset["fqn"])
        endings = [parts[-1], *(join(parts[start:]) for start in range(len(parts) - 2, 0, -1)[:_MOST_PARTS])]
    if not indexable(_last_piece(asset["fqn"])):  # So short a last part says too little, and many names end in it.
        endings = endings[1:]
    return (ending for ending in endings if not ending.startswith("-"))  # A command would take it for an option.


def _home(asset: Record) -> str:
    bucket = _BUCKET.match(asset["fqn"]) if asset["kind"] == "path" else None
    return bucket[0] if bucket else str(asset["service"])


def _all_endings(fqn: str) -> set[str]:
    """A shell takes the quotes off a pasted name, so endings are compared without them."""
    name = _plain(fqn)
    starts = [found.end() for found in _BOUNDARY.finditer(name)][-4 * _MOST_PARTS :]
    return {name, *(name[start:] for start in starts)}


def _spellings(pipeline: Record) -> list[str]:
    return [pipeline["name"], f"{pipeline['namespace']}/{pipeline['name']}"]


def _last_piece(name: str) -> str:
    return (pieces_of(name) or [""])[-1]


def _plain(name: str) -> str:
    return name.replace('"', "").lower()
