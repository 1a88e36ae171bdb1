"""Stores the restrictions, and marks what they hide. The binder's triggers mark what comes later."""

from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated

import msgspec
from pydantic import ConfigDict, Field, StringConstraints, field_validator

from lineway.base.models import Model
from lineway.rules.naming.service_renames import patterns_after_renames, renamed_services
from lineway.store import audit
from lineway.store.database import Connection, load_queries
from lineway.store.settings import load_rules
from lineway.store.work import lock_naming

MAX_RESTRICTIONS = 1000
_SQL = load_queries(__file__)
_Name = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[^\x00]*$", min_length=1, max_length=500)]


class Restriction(Model):
    assets: _Name = Field(description="An FQN, in which `*` stands for any text. Case and quotes are ignored.")
    groups: list[_Name] = Field(max_length=100, description="Only these groups and admins see such assets.")


class Restrictions(Model):
    model_config = ConfigDict(extra="forbid")
    restrictions: list[Restriction] = Field(max_length=MAX_RESTRICTIONS)

    @field_validator("restrictions")
    @classmethod
    def _check_patterns(cls, restrictions: list[Restriction]) -> list[Restriction]:
        for pattern, count in Counter(each.assets for each in restrictions).items():
            if count > 1:
                raise ValueError(f"{pattern!r} is listed twice; list it once, with all of its groups")
        return restrictions


class StoredRestriction(Restriction):
    matched: int = Field(description="How many assets it hides now. 0 may mean that the pattern is mistyped.")


class StoredRestrictions(Model):
    restrictions: list[StoredRestriction]


async def list_restrictions(connection: Connection) -> StoredRestrictions:
    return StoredRestrictions(restrictions=[StoredRestriction(**row) for row in await connection.fetch(_SQL["list"])])


async def save_restrictions(connection: Connection, wanted: Restrictions, actor: str) -> None:
    """Replaces all restrictions. Naming waits meanwhile, because a new pattern is tried on every address."""
    listed = [each.model_dump() for each in wanted.restrictions]
    async with connection.transaction():
        await connection.execute("SET LOCAL jit = off")
        await lock_naming(connection)
        before = [dict(row) for row in await connection.fetch(_SQL["stored"])]
        added = await connection.fetchval(_SQL["store"], msgspec.json.encode(listed).decode())
        has_new_names = bool(added) and await connection.fetchval(_SQL["mark_assets"], added)
        await connection.execute(_SQL["announce"])
        await connection.execute(_SQL["remove_others"], [each.assets for each in wanted.restrictions])
        if has_new_names:
            await connection.execute(_SQL["mark_pipelines"])
        await audit.record(connection, actor, "restrictions.put", before=before, after=listed)


@asynccontextmanager
async def following_renamed_services(connection: Connection, actor: str) -> AsyncIterator[None]:
    """If the block renames a service that a restriction names, this adds a restriction for the new name.

    Otherwise the service's future tables would match no pattern, and everyone would see them. It needs a transaction.
    """
    before = await load_rules(connection)
    yield
    if not (renames := renamed_services(before, await load_rules(connection))):
        return
    await lock_naming(connection)
    stored = {row["assets"]: row["groups"] for row in await connection.fetch(_SQL["stored"])}
    added = {new: groups for old, groups in stored.items() for new in patterns_after_renames(old, renames)}
    if added.keys() - stored.keys():
        # The limits on what an admin may send do not hold here, since leaving one out would uncover tables.
        wanted = [Restriction.model_construct(assets=each, groups=groups) for each, groups in (added | stored).items()]
        await save_restrictions(connection, Restrictions.model_construct(restrictions=wanted), actor)
