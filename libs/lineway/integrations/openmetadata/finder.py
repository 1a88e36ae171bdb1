"""Finds the entities in OpenMetadata that Lineway's assets and pipelines stand for."""

import asyncio
import re
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import quote

from cachetools import TTLCache

from lineway.integrations.openmetadata.client import OpenMetadata, OutageRetrier, RefusedError
from lineway.integrations.openmetadata.entities import ENTITY_TYPES, Entity, Payload, Reference
from lineway.integrations.openmetadata.ledger import EdgeEnd, Ledger
from lineway.rules.lineage.columns import spellings
from lineway.rules.naming import fqn
from lineway.rules.naming.ids import name_id

_CACHED_COLUMNS = 100_000
_CACHED_PIPELINES = 10_000
_CACHE_SECONDS = 300
_LONGEST_NAME = 256
_FORBIDDEN = re.compile(r'::+|[>"\x00-\x1f]')
_PIPELINE_SERVICES = "/services/pipelineServices"
_NEW_SERVICE = {"serviceType": "CustomPipeline", "connection": {"config": {"type": "CustomPipeline"}}}


class _Identified(Payload):
    id: str


class Dataset(NamedTuple):
    reference: Reference
    columns: dict[str, str]  # This maps each column's name to its FQN in OpenMetadata.
    spellings: dict[str, str]

    def column(self, name: str) -> str | None:
        return self.columns.get(name) or self.columns.get(self.spellings.get(name.lower(), ""))


class EntityFinder:
    """This caches lookups for one round of publishing. It creates missing pipelines, except with `dry_run`."""

    def __init__(
        self, server: OpenMetadata, ledger: Ledger, retrier: OutageRetrier, pipeline_service: str, dry_run: bool
    ) -> None:
        self._server, self._ledger, self._retrier = server, ledger, retrier
        self._service, self._dry_run = pipeline_service, dry_run
        self._datasets: TTLCache[EdgeEnd, Dataset | None] = TTLCache(
            _CACHED_COLUMNS, _CACHE_SECONDS, getsizeof=lambda d: min(len(d.columns) + 20, _CACHED_COLUMNS) if d else 20
        )
        self._pipelines: TTLCache[tuple[str, str], Reference | RefusedError] = TTLCache(
            _CACHED_PIPELINES, _CACHE_SECONDS
        )
        self._creating, self._listing = asyncio.Lock(), asyncio.Lock()
        self._containers_listed = self._service_exists = False

    async def dataset(self, end: EdgeEnd) -> Dataset | None:
        with suppress(KeyError):
            return self._datasets[end]
        entity_type, dataset = ENTITY_TYPES[end.kind], None
        name = await self._container_name(end.fqn) if end.kind == "path" else end.fqn
        if name and (
            entity := await self._server.find(_by_name(entity_type.route, name), Entity, fields=entity_type.fields)
        ):
            columns = {column: full_name for column, full_name, _ in entity.flat_columns()}
            dataset = Dataset(Reference(entity.id, entity_type.name), columns, spellings(columns))
        self._datasets[end] = dataset
        return dataset

    async def pipeline(self, namespace: str, job: str) -> Reference | RefusedError:
        found = self._pipelines.get((namespace, job))
        if found is None:
            try:
                found = Reference(await self._pipeline_id(namespace, job), "pipeline")
            except RefusedError as error:
                found = error
            self._pipelines[namespace, job] = found
        return found

    async def _pipeline_id(self, namespace: str, job: str) -> str:
        """Looks where OpenMetadata's own endpoint does, so the pipelines that it made or matched stay in use."""
        name = pipeline_name(namespace, job)
        own = _by_name("/pipelines", fqn.join((self._service, name)))
        candidates = [own]
        if namespace and is_entity_name(namespace) and is_entity_name(job):
            candidates.append(_by_name("/pipelines", fqn.join((namespace, job))))
        for path in candidates:
            if found := await self._server.find(path, _Identified):
                return found.id
        if self._dry_run:
            return own
        async with self._creating:
            if not self._service_exists:
                if not await self._server.find(_by_name(_PIPELINE_SERVICES, fqn.quote(self._service)), _Identified):
                    await self._create(_PIPELINE_SERVICES, {"name": self._service, **_NEW_SERVICE})
                self._service_exists = True
        await self._create("/pipelines", {"name": name, "service": fqn.quote(self._service)})
        return (await self._server.get(own, _Identified)).id

    async def _create(self, route: str, request: object) -> None:
        """Create an entity by POST, since PUT would overwrite one that someone has just made."""
        try:
            await self._server.send("POST", route, request)
        except RefusedError as error:
            if error.code != 409:
                raise

    async def _container_name(self, uri: str) -> str | None:
        """OpenMetadata cannot look a container up by its path."""
        async with self._listing:
            if not self._containers_listed:
                await self._ledger.fetch("TRUNCATE container")
                async for page in self._server.pages("/containers", Entity, self._retrier):
                    await self._ledger.fetch(
                        "INSERT INTO container SELECT * FROM unnest($1::text[], $2::text[])",
                        [container.container_uri() for container in page.data],
                        [container.fully_qualified_name for container in page.data],
                    )
                self._containers_listed = True
        names = await self._ledger.fetch("SELECT fqn FROM container WHERE uri = $1 LIMIT 2", uri)
        if len(names) > 1:
            raise RefusedError(f"{names[0]['fqn']} and {names[1]['fqn']} both have the path {uri}", 409)
        return names[0]["fqn"] if names else None


def pipeline_name(namespace: str, job: str) -> str:
    """Name the pipeline as OpenMetadata's endpoint does. A name that it would refuse is mended, and kept unique."""
    name = f"{re.sub(r'[^A-Za-z0-9_-]', '_', namespace)}-{job}" if namespace else job
    if is_entity_name(name):
        return name
    suffix = f"-{name_id(namespace, job) & 0xFFFFFFFF:08x}"
    return _FORBIDDEN.sub("_", name)[: _LONGEST_NAME - len(suffix)] + suffix


def is_entity_name(name: str) -> bool:
    return 0 < len(name) <= _LONGEST_NAME and not _FORBIDDEN.search(name)


def _by_name(route: str, name: str) -> str:
    return f"{route}/name/{quote(name, safe='')}"
