"""Finding assets, columns and pipelines by part of a name.

The trigram indexes are on addresses, whose names lack the service or bucket. Those are few, so they are read in turn.
"""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import zip_longest
from typing import Annotated

from asyncpg import Record

from lineway.base.errors import LinewayError, NotFoundError
from lineway.query.column_names import find_column
from lineway.query.lookup import Asset, label_key
from lineway.query.name_patterns import containing, indexable, pieces_of
from lineway.query.paging import Page
from lineway.query.profile_search import profile_hits
from lineway.query.profiles import asset_profiles
from lineway.query.replies import Hit, Hits, note
from lineway.query.sql_parts import load_composed
from lineway.rules.naming.addresses import leaf_of
from lineway.rules.naming.fqn import join, split
from lineway.rules.naming.ids import fqn_key
from lineway.store.database import Connection

MAX_WORDS = 10
_SQL = load_composed(__file__)
# Matches are ranked a block at a time, so that a longer list starts like a shorter one.
_BLOCK = 40
_TABLES_FOR_COLUMNS = 200


class SearchHits(Hits):
    too_short: Annotated[bool, note("No word has three characters, so only some names were searched.")]


async def search_names(connection: Connection, text: str, only: str | None, page: Page) -> SearchHits:
    text = text.strip()
    if len(text.split()) > MAX_WORDS:
        raise LinewayError(f"q: at most {MAX_WORDS} words")
    count = -(-page.needed // _BLOCK) * _BLOCK
    finders = {"asset": _asset_hits, "column": _column_hits, "pipeline": _pipeline_hits}
    found = [
        await find(connection, text, count) for kind, find in finders.items() if _words(text) and only in (None, kind)
    ]
    hits: list[Hit] = []
    for start in range(0, count, _BLOCK):
        blocks = [sorted(each[start : start + _BLOCK], key=lambda hit: _rank(hit, text)) for each in found]
        in_turn = [hit for row in zip_longest(*blocks) for hit in row if hit]
        hits += sorted(in_turn, key=lambda hit: _rank(hit, text)[0])
    if len(hits) < page.needed and not any(hit.fqn == text for hit in hits):
        named = {(hit.fqn, hit.column) for hit in hits}
        described = await profile_hits(connection, text, only, page.needed)
        hits += [hit for hit in described if (hit.fqn, hit.column) not in named]
    shown, cursor = page.cut(hits)
    unindexed = bool(_words(text)) and not any(map(indexable, pieces_of(text)))
    return SearchHits(list(shown), cursor, unindexed and await connection.fetchval(_SQL["past_opening_pages"], only))


async def with_ending(connection: Connection, ending: str, page: Page) -> Hits:
    """An ending starts at a dot or a slash. A whole name hides the longer names that end like it."""
    hits = list(map(_asset_hit, await _assets_ending_in(connection, ending, page.needed)))
    parts = split(ending)
    for length in range(len(parts) - 1, max(len(parts) - MAX_WORDS, 0), -1):
        if not hits:
            column = ".".join(parts[length:])
            # Dots in a path or namespace are not separators, so the name is tried as it was typed.
            table = ending.removesuffix(f".{column}") if ending.endswith(f".{column}") else join(parts[:length])
            for row in await _assets_ending_in(connection, table, _TABLES_FOR_COLUMNS):
                with suppress(NotFoundError):
                    if (found := await find_column(connection, Asset(**row), column)).known:
                        hits.append(Hit("column", row["fqn"], row["kind"], found.name, None, None))
    if not hits:
        pipelines = await _pipeline_rows(connection, ending, _TABLES_FOR_COLUMNS + page.needed)
        hits = [_pipeline_hit(row) for row in pipelines if ending.lower() in map(str.lower, _spellings(row))]
    if not hits and len(parts) == 1:
        columns = await _column_hits(connection, ending, page.needed)
        hits = [hit for hit in columns if hit.column and hit.column.lower() == ending.lower()]
    shown, cursor = page.cut(hits)
    return Hits(list(shown), cursor)


async def names_that_may_end_in(connection: Connection, endings: Collection[str]) -> set[str]:
    """Gives the FQNs of all assets that `with_ending` could find by one of these endings, and some others."""
    return {row["fqn"] for row in await connection.fetch(_SQL["rivals"], [each.removeprefix("/") for each in endings])}


def _spellings(pipeline: Record) -> list[str]:
    """NAMESPACE/NAME tells apart pipelines that have one FQN, such as `team/b-etl` and `team-b/etl`."""
    namespace, name = pipeline["namespace"], pipeline["name"]
    return [pipeline["fqn"], name, f"{namespace}-{name}", f"{namespace}/{name}"]


async def _assets_ending_in(connection: Connection, ending: str, count: int) -> list[Record]:
    whole = await connection.fetch(_SQL["whole_name"], fqn_key(ending))
    if whole or not pieces_of(ending):
        return [row for row in whole if row["fqn"] == ending] or whole
    # A topic or table whose name holds a dot may be typed without its quotes.
    endings = [f".{ending}", f".{join([ending])}", ending if ending.startswith("/") else f"/{ending}"]
    patterns = [containing(each)[:-1] for each in endings]
    # A shell takes the quotes off a pasted name, such as "postgres://db.example.com:5432".shop.public.orders.
    return await connection.fetch(_SQL["ending"], [ending.removeprefix("/")], patterns, count, ending)


def _rank(hit: Hit, text: str) -> tuple[bool, bool, int, str]:
    """Whole names sort first, then names that start with the text, then the shortest."""
    name, text = (hit.fqn if hit.column is None else f"{hit.fqn}.{hit.column}").lower(), text.lower()
    boundaries = "./-" if hit.type == "pipeline" else "./"
    whole = name == text or any(name.endswith((f"{each}{text}", f'{each}"{text}"')) for each in boundaries)
    return not whole, not (pieces_of(name) or [""])[-1].startswith(text), len(name), name


def _words(text: str) -> list[str]:
    """Gives a LIKE pattern for each word, to match a name from which the quotes have been removed."""
    return [containing(word) for word in text.replace('"', "").split()]


def _probes(text: str) -> Iterator[tuple[Sequence[str], int | None]]:
    """Yields searches of the trigram index: three patterns for an address's name, and how many matches to consider."""
    pieces = pieces_of(text)
    longest = sorted(filter(indexable, pieces), key=len, reverse=True)
    if longest:
        yield [containing(piece) for piece in (longest * 3)[:3]], None
    if len(pieces) > 1:  # Some pieces may belong to the service's name.
        yield from (([containing(piece)] * 3, 500) for piece in pieces[:-4:-1] if indexable(piece))


async def _assets(connection: Connection, text: str, count: int) -> list[Record]:
    words, leaf = _words(text), leaf_of((pieces_of(text) or [""])[-1])
    found = {row["id"]: row for row in await connection.fetch(_SQL["first_assets"], fqn_key(text), leaf, words, count)}
    if any(row["fqn"] == text for row in found.values()) and len(pieces_of(text)) > 3:
        return list(found.values())[:count]
    for patterns, candidates in _probes(text):
        if len(found) < count:
            rows = await connection.fetch(_SQL["assets"], *patterns, candidates, words, list(found), count * 4)
            found |= {row["id"]: row for row in rows}
    if len(found) < count:
        pieces = [containing(piece) for piece in pieces_of(text)]
        rows = await connection.fetch(_SQL["assets_by_home"], pieces, words, list(found), count)
        found |= {row["id"]: row for row in rows}
    return list(found.values())[:count]


async def _asset_hits(connection: Connection, text: str, count: int) -> list[Hit]:
    return list(map(_asset_hit, await _assets(connection, text, count)))


async def _column_hits(connection: Connection, text: str, count: int) -> list[Hit]:
    """Finds columns whose names hold the text, and then reads the text as `table.column` or `table column`."""
    wanted, asked = text.lower(), count
    while True:
        rows = await connection.fetch(_SQL["columns"], wanted, containing(wanted), indexable(wanted), asked)
        names = await _current_columns(connection, rows)
        found = {
            (row["fqn"], row["kind"], name): None for row in rows for name in names[row["id"]].get(row["name"], ())
        }
        if len(found) >= count or len(rows) < asked:
            break
        asked *= 4  # Many of the matches were only in earlier schemas.
    pieces = pieces_of(text)
    if len(found) < count and len(pieces) > 1:
        tables = await _assets(connection, text[: text.rindex(pieces[-1])].rstrip(' ."'), _BLOCK)
        names, wanted = await _current_columns(connection, tables), pieces[-1].lower()
        for row in tables:
            matching = (name for key, spellings in names[row["id"]].items() if wanted in key for name in spellings)
            found |= {(row["fqn"], row["kind"], name): None for name in matching}
    return [Hit("column", fqn, kind, name, None, None) for fqn, kind, name in found][:count]


async def _current_columns(connection: Connection, assets: Sequence[Record]) -> dict[int, dict[str, list[str]]]:
    """Gives each asset's columns, by their names in lower case."""
    ids = {row["id"] for row in assets}
    profiles = await asset_profiles(connection, ids)
    names: dict[int, dict[str, list[str]]] = {asset: {} for asset in ids}
    for asset, spellings in names.items():
        for column in profiles[asset].columns or ():
            spellings.setdefault(column.name.lower(), []).append(column.name)
    return names


async def _pipeline_rows(connection: Connection, text: str, count: int) -> list[Record]:
    piece = (pieces_of(text) or [""])[-1]
    arguments = (label_key(text), containing(piece), indexable(piece), _words(text.replace("/", " ")), 3 * count)
    return list({row["id"]: row for row in await connection.fetch(_SQL["pipelines"], *arguments)}.values())[:count]


async def _pipeline_hits(connection: Connection, text: str, count: int) -> list[Hit]:
    return list(map(_pipeline_hit, await _pipeline_rows(connection, text, count)))


def _asset_hit(row: Record) -> Hit:
    return Hit("asset", row["fqn"], row["kind"], None, None, None)


def _pipeline_hit(row: Record) -> Hit:
    return Hit("pipeline", row["fqn"], None, None, row["namespace"], row["name"])
