"""Finds the lineage of one-off jobs, pipelines and tables whose runs have all expired.

A name is one-off if it holds a random id, was in use for less than a day, and is named by no remaining run, correction
or catalog entry. Variants that share a one-off name form a group, which is kept or deleted as a whole, so that no path
through a temporary table is cut in the middle.
"""

from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import NamedTuple

from asyncpg import Record

from lineway.store.database import Connection, load_queries

# Postgres reads this too. It matches a UUID, a query id of Trino, and 16 or more hexadecimal digits and letters.
# Digits alone do not count, since they often stand for a customer, an account or a date.
RANDOM_ID = (
    r"(?i)[0-9a-f]{8}(?:[-_][0-9a-f]{4}){3}[-_][0-9a-f]{12}|[0-9]{8}_[0-9]{6}_[0-9]{5}_[a-z0-9]{5}"
    r"|(?=[0-9]{0,15}[a-f])(?=[a-f]{0,15}[0-9])[0-9a-f]{16,}"
)
_VARIANTS_AT_A_TIME = 1000
_MOST_VARIANTS_OF_A_NAME = 1000
_MOST_VARIANTS_IN_MEMORY = 20_000
_SQL = load_queries(__file__)


class Name(NamedTuple):
    kind: str  # This is `job`, `pipeline` or `asset`.
    id: int


@dataclass(eq=False)
class Group:
    variants: set[int] = field(default_factory=set)
    names: set[Name] = field(default_factory=set)


async def expired_groups(connection: Connection) -> AsyncIterator[list[Group]]:
    """Yields each group once, a page at a time. A group that is too large to follow to its end is left out."""
    start = -(1 << 63)
    while page := await connection.fetch(_SQL["page"], start, _VARIANTS_AT_A_TIME):
        pending, asked = {row["id"] for row in page if row["expired"]}, set[int]()
        group_of: dict[int, Group] = {}
        while pending and len(asked) < _MOST_VARIANTS_IN_MEMORY:
            asked |= pending
            for row in await connection.fetch(_SQL["one_off_names"], pending, RANDOM_ID, _MOST_VARIANTS_OF_A_NAME):
                _join(group_of, row)
            pending = group_of.keys() - asked
        groups = set(group_of.values())
        yield [group for group in groups if min(group.variants) > start and group.variants.isdisjoint(pending)]
        start = page[-1]["id"]


def _join(group_of: dict[int, Group], name: Record) -> None:
    known = {group_of[variant] for variant in name["variants"] if variant in group_of}
    group = max(known, key=lambda each: len(each.variants), default=Group())
    group.names.add(Name(name["kind"], name["id"]))
    for other in [Group(set(name["variants"])), *(known - {group})]:
        group.variants |= other.variants
        group.names |= other.names
        group_of.update(dict.fromkeys(other.variants, group))
