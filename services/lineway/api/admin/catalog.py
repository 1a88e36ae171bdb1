"""The catalog routes."""

from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypeVar

from fastapi import APIRouter, Query
from pydantic import Field

from lineway.admin import catalog
from lineway.admin.restrictions import following_renamed_services
from lineway.api.database import Db
from lineway.base.models import Model
from lineway.base.times import Time
from lineway.rules.catalog_entries import (
    MAX_ENTRIES,
    CatalogEntry,
    CatalogPath,
    CatalogService,
    CatalogTable,
    CatalogTopic,
    DatabaseOrSchema,
    Part,
)
from lineway.serving.guard import Admin
from lineway.store import audit
from lineway.store.database import Connection

router = APIRouter(prefix="/catalog", tags=["catalog"])
T = TypeVar("T")
Entries = Annotated[list[T], Field(max_length=MAX_ENTRIES)]
Keep = Annotated[tuple[Part, ...], Query(description="Parts that stay as stored where an entry leaves them out.")]
Crawled = Annotated[bool, Query(description="The tables were read from their database just now.")]


class Tables(Model):
    tables: Entries[CatalogTable]


class Topics(Model):
    topics: Entries[CatalogTopic]


class Paths(Model):
    paths: Entries[CatalogPath]


class Services(Model):
    services: Entries[CatalogService]


class Removal(Model):
    tables: Entries[CatalogTable] = Field([])
    topics: Entries[CatalogTopic] = Field([])
    paths: Entries[CatalogPath] = Field([])


class Count(Model):
    count: int


class Registered(Count):
    at: datetime


class FinishedCrawl(Model):
    places: Entries[DatabaseOrSchema] = Field(description="The databases or schemas that it has read whole, by FQN.")
    began: Time = Field(description="The `at` of its first batch of tables.")


@router.put("/tables")
async def put_tables(admin: Admin, db: Db, body: Tables, keep: Keep = (), crawled: Crawled = False) -> Registered:
    return await _register(db, admin.name, body.tables, keep, crawled)


@router.post("/crawls")
async def finish_crawl(admin: Admin, db: Db, crawl: FinishedCrawl) -> Count:
    """Marks as dropped, and counts, the tables that an earlier crawl found in these places and this one did not."""
    async with db.transaction():
        dropped = await catalog.mark_dropped(db, crawl.places, crawl.began)
        await audit.record(db, admin.name, "catalog.crawl", dropped=dropped, first=crawl.places[:5])
    return Count(count=dropped)


@router.put("/topics")
async def put_topics(admin: Admin, db: Db, body: Topics, keep: Keep = ()) -> Registered:
    return await _register(db, admin.name, body.topics, keep)


@router.put("/paths")
async def put_paths(admin: Admin, db: Db, body: Paths, keep: Keep = ()) -> Registered:
    return await _register(db, admin.name, body.paths, keep)


@router.post("/remove")
async def remove_entries(admin: Admin, db: Db, body: Removal) -> Count:
    """Removes entries, and counts those that were in the catalog. Lineage that events gave them stays."""
    entries = [*body.tables, *body.topics, *body.paths]
    async with db.transaction():
        removed = await catalog.unregister(db, entries)
        await audit.record(db, admin.name, "catalog.remove", count=removed, first=_first_names(entries))
    return Count(count=removed)


@router.get("/services")
async def get_services(db: Db) -> Services:
    rows = await db.fetch("SELECT * FROM catalog_service ORDER BY name")
    return Services.model_construct(services=[CatalogService(**row) for row in rows])


@router.put("/services")
async def put_services(admin: Admin, db: Db, body: Services) -> Count:
    """Replaces each service's addresses. Their namespaces then resolve to it with no mapping."""
    return await _register_services(db, admin.name, body, keep=False)


@router.post("/services")
async def add_service_addresses(admin: Admin, db: Db, body: Services) -> Count:
    """Adds to each service's addresses, whatever others add meanwhile."""
    return await _register_services(db, admin.name, body, keep=True)


async def _register_services(db: Connection, actor: str, body: Services, keep: bool) -> Count:
    async with db.transaction(), following_renamed_services(db, actor):
        await catalog.register_services(db, body.services, keep)
        await audit.record(db, actor, "catalog.addresses" if keep else "catalog.services", **body.model_dump())
    return Count(count=len(body.services))


async def _register(
    db: Connection, actor: str, entries: Sequence[CatalogEntry], keep: Sequence[Part], crawled: bool = False
) -> Registered:
    async with db.transaction():
        at = await catalog.register(db, entries, keep, crawled)
        await audit.record(db, actor, "catalog.register", count=len(entries), first=_first_names(entries))
    return Registered(count=len(entries), at=at)


def _first_names(entries: Sequence[CatalogEntry]) -> list[dict[str, str]]:
    return [entry.model_dump(include={"fqn", "uri"}) for entry in entries[:5]]
