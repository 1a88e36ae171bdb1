"""Finds assets, columns and pipelines by the words of their tags, owners and descriptions."""

from collections.abc import Sequence
from typing import Literal

from asyncpg import Record

from lineway.query.profiles import job_profiles
from lineway.query.replies import Hit
from lineway.query.sql_parts import load_composed
from lineway.query.tag_origins import like_patterns, load_tag_rules, persons_tags
from lineway.rules.lineage.descriptions import summary
from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.profile_terms import words_in
from lineway.rules.lineage.schemas import schema_at
from lineway.rules.lineage.tags import TagRules, own_tags, tag_name
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions

_SQL = load_composed(__file__)
_SHORTEST_PREFIX = 3  # A shorter word must match whole, or it would match much of the index.
_SHOWN_LENGTH = 200
_HitType = Literal["asset", "column", "pipeline"]
_Text = tuple[str | None, str, str]  # This is a column or None for the whole asset, a field's name, and its text.


async def profile_hits(connection: Connection, text: str, only: str | None, count: int) -> list[Hit]:
    """Each word of the text must begin a word of one tag, owner or description. Inherited tags do not count."""
    if not (words := words_in(text)):
        return []
    query = " & ".join(f"'{word}'{':*' * (len(word) >= _SHORTEST_PREFIX)}" for word in words)
    rules, asked = await load_tag_rules(connection), count
    tag = tag_name(text)
    while True:
        rows = await connection.fetch(_SQL["described"], query, tag, like_patterns(rules, tag), asked)
        hits = [hit for hit in await _hits(connection, rows, words, rules) if only in (None, hit.type)] if rows else []
        if len(hits) >= count or len(rows) < asked:
            return hits[:count]
        asked *= 4  # Many of the matches were only in earlier profiles.


async def _hits(connection: Connection, rows: Sequence[Record], words: list[str], rules: TagRules) -> list[Hit]:
    assets = {row["id"] for row in rows if row["kind"]}
    described, people = await load_descriptions(connection, assets), await persons_tags(connection, assets)
    jobs = await job_profiles(connection, {row["id"] for row in rows if not row["kind"]})
    hits: dict[tuple[str, str | None], Hit] = {}
    for row in {(row["id"], row["fqn"]): row for row in rows}.values():
        if row["kind"]:
            said = described[row["id"]]
            tags = [(own.column, "tag", own.tag) for own in own_tags(said, rules, people.get(row["id"], ()))]
            notes = [(column.name, "description", column.description or "") for column in schema_at(said).columns]
            texts = [*tags, *_texts(summary(said)), *notes]
        else:
            profile = jobs[row["id"]]
            texts = [(None, "tag", tag_name(each.key, each.value)) for each in profile.tags or ()] + _texts(profile)
        for column, field, value in texts:
            if value and _matches(words, value):
                hit_type: _HitType = "pipeline" if not row["kind"] else "column" if column else "asset"
                matched = f"{field}: {value[:_SHOWN_LENGTH]}"
                hit = Hit(hit_type, row["fqn"], row["kind"], column, row["namespace"], row["name"], matched)
                hits.setdefault((row["fqn"], column), hit)
    return list(hits.values())


def _texts(profile: Profile) -> list[_Text]:
    owners: list[_Text] = [(None, "owner", owner) for owner in profile.owners or ()]
    return [*owners, (None, "description", profile.description or "")]


def _matches(wanted: list[str], text: str) -> bool:
    words = words_in(text)
    return all(
        any(word.startswith(each) for word in words) if len(each) >= _SHORTEST_PREFIX else each in words
        for each in wanted
    )
