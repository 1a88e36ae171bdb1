"""Looks up assets and pipelines by name, and assets by id."""

from collections.abc import Collection
from typing import NamedTuple

from lineway.base.errors import ConflictError, NotFoundError
from lineway.query.replies import AssetKind
from lineway.rules.naming.fqn import join, split
from lineway.rules.naming.ids import fqn_key
from lineway.store.database import Connection, load_queries

_SQL = load_queries(__file__)


class Asset(NamedTuple):
    id: int
    fqn: str
    kind: AssetKind
    service: str


async def find_asset(connection: Connection, fqn: str) -> Asset:
    """The name may be an earlier one. Its case is ignored, unless two assets differ only in case."""
    found = [Asset(**row) for row in await connection.fetch(_SQL["asset"], fqn_key(fqn))]
    found = [each for each in found if each.fqn == fqn][:1] or [e for e in found if e.fqn.lower() == fqn.lower()]
    found = found or [Asset(**row) for row in await connection.fetch(_SQL["former_asset"], fqn_key(fqn), fqn)]
    if not found:
        return await _find_renamed(connection, fqn)
    if len(found) > 1:
        raise ConflictError(f"Case matters here: give one of {', '.join(repr(each.fqn) for each in found)}")
    return found[0]


async def assets_named(connection: Connection, fqns: Collection[str]) -> list[Asset]:
    """Takes today's names in their exact spelling, and leaves out those that name no asset."""
    wanted = set(fqns)
    rows = await connection.fetch(_SQL["assets_named"], {fqn_key(fqn) for fqn in wanted})
    return [Asset(**row) for row in rows if row["fqn"] in wanted]


async def _find_renamed(connection: Connection, fqn: str) -> Asset:
    found = [Asset(**row) for row in await connection.fetch(_SQL["renamed_asset"], fqn_key(fqn), fqn)]
    if len(found) != 1:
        successors = f"; it has become {', '.join(repr(each.fqn) for each in found)}" if found else ""
        raise NotFoundError(f"No asset is named {fqn!r}{successors}")
    return found[0]


async def load_assets(connection: Connection, ids: Collection[int]) -> dict[int, Asset]:
    return {row["id"]: Asset(**row) for row in await connection.fetch(_SQL["assets"], ids)}


async def find_pipeline(connection: Connection, fqn: str, namespace: str | None = None) -> int:
    rows = await connection.fetch(_SQL["pipeline"], label_key(fqn), fqn, namespace)
    rows = [row for row in rows if row["fqn"] == fqn] or rows
    rows = rows or await connection.fetch(_SQL["former_pipeline"], label_key(fqn), fqn)
    rows = rows or await connection.fetch(_SQL["ruled_pipeline"], label_key(fqn), namespace)
    if not rows:
        raise NotFoundError(f"No pipeline is named {fqn!r}")
    if len(rows) > 1:
        choices = ", ".join(f"{row['fqn']!r} in {row['namespace']!r}" for row in rows)
        raise ConflictError(f"Give the exact name, and `namespace` too: one of {choices}")
    return int(rows[0]["id"])


def label_key(pipeline_fqn: str) -> int:
    """A pipeline is indexed by its label, which is the last part of its FQN."""
    return fqn_key(join(split(pipeline_fqn)[-1:]))
