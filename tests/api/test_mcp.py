"""The SDK's own client drives both transports."""

import subprocess
import sys
from contextlib import asynccontextmanager

import httpx2
import pytest
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from tests.support.events import event, fqn, model, schema, table
from tests.support.running import running

DROP = {"files": [{"path": "drop.sql", "sql": "alter table orders drop amount"}]}
LONG_AGO = {"hours": 100_000}
CALLS = [
    ("search", {"words": "public"}),
    ("show", {"name": "orders"}),
    ("show", {"name": "jobs/revenue"}),
    ("lineage", {"name": "orders"}),
    ("lineage", {"name": "orders.amount"}),
    ("lineage", {"name": "jobs/revenue"}),
    ("impact", {"name": "orders.amount"}),
    ("diagnose", {"name": "board"}),
    ("changes", LONG_AGO),
    ("check", DROP),
]


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        failure = {"errorMessage": {"message": "Disk full\nClear: no table changes.", "programmingLanguage": "sql"}}
        lineway.send(
            event([], [table("orders", schema=schema("day", "amount", "fax"))]),
            model("revenue", "select day, sum(amount) as total from public.orders group by 1", ["orders"]),
            model("zebra", "select amount as pay from public.orders", ["orders"]),
            event(["revenue"], [table("board", ownership={"owners": [{"name": "finance"}]})], job="publish"),
            event(["revenue"], ["board"], "FAIL", hour=1, job="publish", run_facets=failure),
        )
        lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": fqn("zebra"), "groups": ["hr"]}]})
        yield lineway


@asynccontextmanager
async def over_http(server, token=None, **options):
    # The Host is a proxy's, as behind an ingress.
    headers = {"Authorization": f"Bearer {token or server.token}", "Host": "lineage.example.com"}
    async with (
        httpx2.AsyncClient(headers=headers, timeout=120) as http,
        Client(streamable_http_client(f"{server.url}/api/v1/mcp", http_client=http), **options) as client,
    ):
        yield client


def over_stdio(server, token):
    environment = server.env | {"LINEWAY_TOKEN": token}
    return Client(StdioServerParameters(command=sys.executable, args=["-m", "lineway.cli", "mcp"], env=environment))


async def text(client, tool, arguments, error=False):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == error, result
    return result.content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_answers_and_only_reads(server, mode):
    async with over_http(server, mode=mode) as client:
        tools = (await client.list_tools()).tools
        found = [await text(client, *call) for call in CALLS]
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {tool for tool, _ in CALLS}
    assert len(tools) == 7
    expected = [
        f"table {fqn('orders')}",
        "- amount text",
        f"Writes:\n- {fqn('revenue')}",
        f"- {fqn('revenue')} -> {fqn('board')}",
        f"{fqn('orders')}.amount -> {fqn('revenue')}.total; how: aggregation",
        f"- {fqn('orders')} -> {fqn('revenue')}",
        f"- {fqn('board')}: may be affected; owners: finance",
        f"{fqn('board')}: failed",
        f"- added: {fqn('orders')} -> {fqn('zebra')}",
        f"- amount is dropped.\nAssets, nearest first:\n- {fqn('')}",
    ]
    assert [(each, reply) for each, reply in zip(expected, found, strict=True) if each not in reply] == []


async def test_a_short_reply_says_that_it_was_cut_and_keeps_its_blind_spots(server):
    async with over_http(server) as client:
        for tool, arguments in CALLS:
            if tool != "diagnose" and arguments.get("name") != "jobs/revenue":
                reply = await text(client, tool, arguments | {"limit": 1})
                assert "Cut short" in reply, reply
                assert tool not in ("impact", "check") or "Blind spots, untraced" in reply
        assert "Nothing that Lineway has seen" in await text(client, "impact", {"name": "orders.fax"})
        assert "\nClear" not in await text(client, "show", {"name": "board"})


async def test_a_bad_call_names_its_cause(server):
    async with over_http(server) as client:
        assert "No name ends in 'nothing'" in await text(client, "impact", {"name": "nothing"}, error=True)
        assert "is a pipeline" in await text(client, "impact", {"name": "jobs/revenue"}, error=True)
        assert "query.q" in await text(client, "search", {"words": "a\0"}, error=True)


def test_http_needs_a_token_that_may_read_and_refuses_other_sites(server):
    url, ping = f"{server.url}/api/v1/mcp", {"jsonrpc": "2.0", "id": 1, "method": "ping"}
    assert httpx2.post(url, json=ping).status_code == 401
    ingest = {"Authorization": f"Bearer {server.new_token('ingest')}"}
    assert httpx2.post(url, json=ping, headers=ingest).status_code == 403
    assert server.http.post(url, json=ping).status_code == 200
    assert server.http.post(url, json=ping, headers={"Origin": "https://other.example"}).status_code == 403
    assert server.http.post(url, content="{", headers={"Content-Type": "application/json"}).status_code == 400
    assert server.http.get(url).status_code == 405


async def as_an_outsider(client):
    replies = [await text(client, *call) for call in CALLS]
    assert not [reply for reply in replies if "zebra" in reply]
    assert "Blind spots, hidden" in replies[6] and "Blind spots, hidden" in replies[9]
    assert "No name ends in" in await text(client, "show", {"name": "zebra"}, error=True)
    return replies[:8]


async def test_a_restricted_caller_sees_no_more_over_http(server):
    async with over_http(server, server.new_token("read")) as client:
        await as_an_outsider(client)


@pytest.mark.slow
async def test_stdio_gives_what_http_does(server):
    token = server.new_token("read")
    async with over_stdio(server, token) as stdio, over_http(server, token) as http:
        assert (await stdio.list_tools()).tools == (await http.list_tools()).tools
        assert await as_an_outsider(stdio) == await as_an_outsider(http)


@pytest.mark.slow
def test_the_sdk_is_imported_only_when_it_is_used():
    code = "import sys, lineway.api.service, lineway.cli.main, lineway.cli.mcp; assert 'mcp' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)
