"""A crawl's view definitions give lineage."""

import asyncio

import msgspec

from lineway.integrations.catalog.crawler import Database
from lineway.store.database import connect
from tests.support.events import WAREHOUSE, event


async def test_views_of_a_real_database(graph, database_url):
    async def crawl(*statements):
        async with connect(database_url) as connection:
            await connection.execute(";".join(statements))
        tables = await asyncio.to_thread(Database(database_url).tables, "wh", (), lambda schema: None)
        await graph.register(*msgspec.to_builtins(tables))

    await crawl(
        'CREATE SCHEMA "Raw"',
        'CREATE TABLE "Raw"."People" (id int, "Mail" text, gone boolean)',
        "CREATE TABLE staff (id int)",
        'CREATE VIEW contacts AS SELECT id, lower("Mail") AS address FROM "Raw"."People" WHERE NOT gone',
        "CREATE MATERIALIZED VIEW ids AS SELECT id FROM contacts",
    )
    of_contacts = ["People.Mail>contacts.address", "People.gone~contacts.*", "People.id>contacts.id"]
    assert await graph.columns() == [*of_contacts, "contacts.id>ids.id"]
    assert len(await graph.names()) == 4
    await crawl("DROP MATERIALIZED VIEW ids", "CREATE VIEW ids AS SELECT id FROM staff")
    assert await graph.edges() == ["People>contacts", "staff>ids"]
    assert await graph.edges(current=False) == ["contacts>ids"]


async def test_a_view_joins_the_jobs_that_use_it_until_it_leaves_the_catalog(graph):
    view = {"fqn": "wh.dw.public.v", "view": {"sql": "select id from public.t"}}
    await graph.configure(namespaceToServiceMapping={WAREHOUSE: "wh"})
    await graph.register(view)
    await graph.send(event(["raw"], ["t"]), event(["v"], ["report"], job="report"))
    assert await graph.edges() == ["raw>t", "t>v", "v>report"]
    await graph.unregister(view)
    assert await graph.edges() == ["raw>t", "v>report"]
