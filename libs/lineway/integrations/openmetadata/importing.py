"""Copies OpenMetadata's services, settings, tables, topics and containers into the catalog, a page at a time."""

from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any, cast

from pydantic import ValidationError

from lineway.integrations.openmetadata.client import OpenMetadata, OutageRetrier, RefusedError
from lineway.integrations.openmetadata.entities import ENTITY_TYPES, Entity, Field, TagLabel
from lineway.integrations.openmetadata.services import SERVICE_ROUTES, Service, namespaces_of
from lineway.integrations.openmetadata.settings import SETTINGS_ROUTE, SettingsDocument, merge_settings
from lineway.rules.catalog_entries import CatalogColumn, CatalogEntry, CatalogPath, CatalogTable, CatalogTopic
from lineway.rules.naming.addresses import location_of
from lineway.rules.naming.settings import LineageSettings
from lineway.rules.naming.settings_edit import MAPPING


@dataclass
class CatalogImport:
    source: OpenMetadata
    retrier: OutageRetrier
    # This calls Lineway's API with a method, a path below /api/v1 and a body.
    lineway: Callable[[str, str, Any], Awaitable[Any]]
    remark: Callable[[str], None]
    # This is called with the type of entity, how many have been read, and how many there are.
    progress: Callable[[str, int, int], None]

    async def run(self, with_settings: bool) -> Counter[str]:
        """Return how many entities of each type were registered."""
        await self.retrier.run(self.source.check)
        counts = Counter(service=await self._services())
        if with_settings:
            await self._settings()
        for kind, entity_type in ENTITY_TYPES.items():
            await self._remove_deleted(kind)
            counts[entity_type.name] = await self._register(kind)
        return counts

    async def _services(self) -> int:
        """Addresses are added to those recorded: a crawl or an admin may know others."""
        found: dict[str, list[str]] = {}
        for route in SERVICE_ROUTES:
            async for page in self.source.pages(route, Service, self.retrier):
                for service in page.data:
                    if namespaces := namespaces_of(service, await self._glue_databases(service)):
                        found.setdefault(service.name, []).extend(namespaces)
                    else:
                        self.remark(f"{service.name} shows no address; give it one with `lineway settings map`")
        for namespace, count in Counter(each for namespaces in found.values() for each in namespaces).items():
            if count > 1:
                names = " and ".join(name for name in found if namespace in found[name])
                self.remark(f"{names} share {namespace}; unless it is mapped, its datasets go to none of them")
        reply = await self.lineway("GET", "/catalog/services", None)
        recorded = {each["name"]: set(each["namespaces"]) for each in reply["services"]}
        if changed := [
            {"name": name, "namespaces": sorted(set(namespaces))}
            for name, namespaces in found.items()
            if not recorded.get(name, set()).issuperset(namespaces)
        ]:
            await self.lineway("POST", "/catalog/services", {"services": changed})
        return len(found)

    async def _glue_databases(self, service: Service) -> list[str]:
        if service.service_type != "Glue":
            return []
        pages = self.source.pages("/databases", Entity, self.retrier, service=service.fully_qualified_name)
        return [database.name async for page in pages for database in page.data]

    async def _settings(self) -> None:
        try:
            theirs = await self.retrier.run(lambda: self.source.get(SETTINGS_ROUTE, SettingsDocument))
        except RefusedError as error:
            self.remark(f"Left out the settings. {error}")
            return
        document = await self.lineway("GET", SETTINGS_ROUTE, None)
        ours = LineageSettings.model_validate(document["config_value"])
        merged, remarks = merge_settings(ours, theirs.config_value)
        if changes := {name: value for name, value in merged.items() if value != document["config_value"][name]}:
            mapping = cast(dict[str, str], changes.pop(MAPPING, {}))
            new = {key: mapping[key] for key in mapping if key not in ours.namespace_to_service_mapping}
            await self.lineway("PATCH", "/system/settings", {"replace": changes, "add": {MAPPING: new}})
        for remark in remarks:
            self.remark(remark)

    async def _remove_deleted(self, kind: str) -> None:
        async for page in self.source.pages(ENTITY_TYPES[kind].route, Entity, self.retrier, include="deleted"):
            if entries := self._entries(kind, page.data):
                await self.lineway("POST", "/catalog/remove", {f"{kind}s": entries})

    async def _register(self, kind: str) -> int:
        name, route, fields = ENTITY_TYPES[kind]
        read = registered = 0
        async for page in self.source.pages(route, Entity, self.retrier, fields=f"{fields},owners,tags"):
            if entries := self._entries(kind, page.data):
                await self.lineway("PUT", f"/catalog/{kind}s", {f"{kind}s": entries})
            read, registered = read + len(page.data), registered + len(entries)
            self.progress(name, read, page.paging.total)
        return registered

    def _entries(self, kind: str, entities: list[Entity]) -> list[dict[str, Any]]:
        entries = []
        for entity in entities:
            try:
                if entry := _entry(kind, entity):
                    entries.append(entry.model_dump(exclude_none=True))
            except ValidationError as error:
                self.remark(f"Left out {entity.fully_qualified_name}: {error.errors()[0]['msg']}")
        return entries


def _entry(kind: str, entity: Entity) -> CatalogEntry | None:
    shared: dict[str, Any] = {
        "columns": [_column(name, field) for name, _, field in entity.flat_columns()],
        "tags": _tags(entity.tags),
        "description": entity.description,
        "owners": [owner.name for owner in entity.owners or () if owner.name] or None,
    }
    if kind == "topic":
        return CatalogTopic(fqn=entity.fully_qualified_name, **shared)
    if kind == "path":
        uri = entity.container_uri()
        return CatalogPath(uri=uri, **shared) if uri else None
    # For some platforms this field holds a stage or a database link.
    location = entity.location_path if entity.location_path and location_of(entity.location_path) else None
    return CatalogTable(fqn=entity.fully_qualified_name, location=location, **shared)


def _column(name: str, field: Field) -> CatalogColumn:
    data_type = field.data_type_display or field.data_type
    return CatalogColumn(name=name, type=data_type, description=field.description, tags=_tags(field.tags))


def _tags(labels: list[TagLabel] | None) -> list[str] | None:
    """OpenMetadata's `PII.Sensitive` becomes `PII:Sensitive`, so that the name `pii` finds it."""
    return [label.tag_fqn.replace(".", ":", 1) for label in labels or ()] or None
