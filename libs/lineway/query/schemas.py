"""Reads how the columns of assets have changed."""

from collections.abc import Collection, Iterator, Sequence
from datetime import datetime

from lineway.query.changes import Period
from lineway.query.lookup import Asset, load_assets
from lineway.query.paging import Page, cut, read_cursor
from lineway.query.replies import Retyped, SchemaChange, SchemaChanges, SchemaColumn, SchemaHistory, SchemaVersion
from lineway.rules.lineage.descriptions import Description, dropped_at
from lineway.rules.lineage.evidence import Column
from lineway.rules.lineage.schema_history import Version
from lineway.store.asset_states import with_schema_changed_since
from lineway.store.database import Connection, load_queries
from lineway.store.descriptions import dated_versions, load_descriptions

_SQL = load_queries(__file__)
_ASSETS_AT_ONCE = 500


async def schema_history(connection: Connection, asset: Asset, page: Page) -> SchemaHistory:
    versions = await dated_versions(connection, await _of_visible_assets(connection, [asset.id]))
    shown, cursor = page.cut(versions.get(asset.id, [])[::-1])
    return SchemaHistory([_shown(version) for version in shown], cursor)


async def columns_at(
    connection: Connection, asset: Asset, descriptions: list[Description], at: datetime
) -> list[Column]:
    """Gives the columns of the version that the asset's schema history shows for that time."""
    versions = (await dated_versions(connection, {asset.id: descriptions}))[asset.id]
    return next((list(each.columns) for each in reversed(versions) if each.first_seen <= at), [])


async def schema_changes(connection: Connection, period: Period, limit: int, cursor: str | None) -> SchemaChanges:
    start, end, _, among = period
    after = read_cursor(cursor, tuple[int, int]) if cursor else (0, -1)
    if among is None:
        among = {row["asset"] for row in await connection.fetch(_SQL["described_anew"], start, end)}
        among.update(await with_schema_changed_since(connection, start))  # This adds returns to an earlier schema.
    candidates = sorted(asset for asset in among if asset >= after[0])
    found: list[tuple[tuple[int, int], SchemaChange]] = []
    for offset in range(0, len(candidates), _ASSETS_AT_ONCE):
        described = await _of_visible_assets(connection, candidates[offset : offset + _ASSETS_AT_ONCE])
        for asset, versions in sorted((await dated_versions(connection, described)).items()):
            numbered = (((asset, n), change) for n, change in enumerate(_changes(described[asset], versions)))
            found += [(key, change) for key, change in numbered if key > after and start < change.at <= end]
        if len(found) > limit:
            break
    shown, next_cursor = cut(found, limit, lambda each: each[0])
    assets = await load_assets(connection, {asset for (asset, _), _ in shown})
    for (asset, _), change in shown:
        change.fqn = assets[asset].fqn
    return SchemaChanges([change for _, change in shown], next_cursor)


def nested(columns: Sequence[Column]) -> list[SchemaColumn]:
    """Gives each column its depth. A name with a dot is nested only if it follows its parent."""
    schema: list[SchemaColumn] = []
    parents: list[str] = []
    for column in columns:
        while parents and not column.name.startswith(parents[-1]):
            parents.pop()
        schema.append(SchemaColumn(column.name, column.type, column.description, len(parents)))
        parents.append(f"{column.name}.")
    return schema


async def _of_visible_assets(connection: Connection, assets: Collection[int]) -> dict[int, list[Description]]:
    return await load_descriptions(connection, [row["id"] for row in await connection.fetch(_SQL["visible"], assets)])


def _shown(version: Version) -> SchemaVersion:
    return SchemaVersion(
        first_seen=version.first_seen,
        last_seen=version.last_seen,
        columns=nested(version.columns),
        complete=version.complete,
        added=version.added,
        removed=version.removed,
        no_longer_seen=version.no_longer_seen,
        retyped=[Retyped(*each) for each in version.retyped],
    )


def _changes(descriptions: Sequence[Description], versions: Sequence[Version]) -> Iterator[SchemaChange]:
    for version in versions:
        if version.is_change:
            retyped = [Retyped(*each) for each in version.retyped]
            yield SchemaChange(
                "", version.first_seen, False, version.added, version.removed, version.no_longer_seen, retyped
            )
    if time := dropped_at(descriptions):
        yield SchemaChange("", time, True, [], [], [], [])
