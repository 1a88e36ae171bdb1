"""Finds the assets and columns that have tags of their own."""

from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Sequence

from lineway.query.sql_parts import load_composed
from lineway.query.turns import give_way
from lineway.rules.lineage.tags import OwnTag, PersonsTag, TagRules, names_of, own_tags
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions
from lineway.store.settings import load_settings

_SQL = load_composed(__file__)
_ASSETS_AT_ONCE, _TAGS_LISTED = 200, 10_000
_LIKE = str.maketrans({"*": "%", "%": r"\%", "_": r"\_", "\\": r"\\"})


async def load_tag_rules(connection: Connection) -> TagRules:
    return TagRules((await load_settings(connection)).tag_rules)


def like_patterns(rules: TagRules, tag: str) -> list[str]:
    """Gives LIKE patterns for the columns to which the rules may give the tag, nested fields among them."""
    return [f"%{pattern.translate(_LIKE)}" for pattern in rules.patterns_of(tag)]


async def tag_names(connection: Connection) -> list[str]:
    """Lists the tags that have been given. One that only an earlier profile had is among them."""
    given = {row["tag"] for row in await connection.fetch(_SQL["names"], _TAGS_LISTED)} | (
        await load_tag_rules(connection)
    ).tags
    return sorted({name for tag in given for name in names_of(tag)})


async def origins_of(connection: Connection, tag: str) -> AsyncGenerator[tuple[int, OwnTag], None]:
    """Yields each asset with one of its own tags that the name `tag` finds, always in the same order."""
    rules = await load_tag_rules(connection)
    candidates = [row["asset"] for row in await connection.fetch(_SQL["candidates"], tag, like_patterns(rules, tag))]
    async for asset, own in own_tags_of(connection, candidates, rules):
        if tag in names_of(own.tag):
            yield asset, own


async def own_tags_of(
    connection: Connection, assets: Sequence[int], rules: TagRules
) -> AsyncIterator[tuple[int, OwnTag]]:
    for start in range(0, len(assets), _ASSETS_AT_ONCE):
        if start:
            await give_way()
        some = assets[start : start + _ASSETS_AT_ONCE]
        described, people = await load_descriptions(connection, some), await persons_tags(connection, some)
        for asset in some:
            for own in own_tags(described[asset], rules, people.get(asset, ())):
                yield asset, own


async def persons_tags(connection: Connection, assets: Collection[int]) -> dict[int, list[PersonsTag]]:
    return await _persons_tags(connection, "of_assets", assets)


async def stops_of(connection: Connection, tag: str) -> dict[int, list[PersonsTag]]:
    """Gives, by asset, the stops that may bear on the tag."""
    return await _persons_tags(connection, "stops", tag)


async def _persons_tags(connection: Connection, query: str, key: Collection[int] | str) -> dict[int, list[PersonsTag]]:
    found = defaultdict(list)
    for row in await connection.fetch(_SQL[query], key):
        found[row["asset"]].append(PersonsTag(row["tag"], row["column_name"], row["stop"]))
    return dict(found)
