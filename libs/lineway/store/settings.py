"""Loads and saves the settings that decide names."""

from collections import defaultdict

from lineway.rules.naming.settings import LineageSettings, NamingRules
from lineway.store.database import Connection
from lineway.store.work import enqueue_settings


async def load_settings(connection: Connection) -> LineageSettings:
    return LineageSettings.model_validate_json(await connection.fetchval("SELECT value FROM settings"))


async def lock_settings(connection: Connection) -> LineageSettings:
    """Loads the settings, and keeps others from changing them until the caller's transaction ends."""
    return LineageSettings.model_validate_json(await connection.fetchval("SELECT value FROM settings FOR UPDATE"))


async def load_event_types(connection: Connection) -> list[str]:
    """Callers load the filter for each batch, so that a changed filter holds for the very next event."""
    types: list[str] = await connection.fetchval(
        "SELECT ARRAY(SELECT jsonb_array_elements_text(value -> 'eventTypeFilter')) FROM settings"
    )
    return types


async def load_rules(connection: Connection) -> NamingRules:
    services: dict[str, list[str]] = defaultdict(list)
    for name, namespaces in await connection.fetch("SELECT name, namespaces FROM catalog_service"):
        for namespace in namespaces:
            services[namespace].append(name)
    return NamingRules(settings=await load_settings(connection), catalog_services=services)


async def save_settings(connection: Connection, settings: LineageSettings) -> None:
    async with connection.transaction():
        await connection.execute("UPDATE settings SET value = $1", settings.model_dump_json())
        await announce_rules_changed(connection)


async def announce_rules_changed(connection: Connection) -> None:
    """The binder works out what is affected, so that nothing it binds meanwhile is missed."""
    await enqueue_settings(connection)
