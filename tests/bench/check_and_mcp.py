"""The rows of `tests.bench.interfaces` for `lineway check` and the MCP tools."""

import httpx2
from anyio.from_thread import start_blocking_portal
from mcp import Client, StdioServerParameters
from mcp.client.streamable_http import streamable_http_client

from lineway.client import Lineway
from tests.bench.client import ShortfallError
from tests.bench.commands import LINEWAY

_MODELS = 200


def _name(fqn):
    return ".".join(fqn.split(".")[-2:])


def _migration(graph):
    return f"ALTER TABLE {_name(graph.table)} DROP COLUMN {graph.column}"


def check_cases(graph):
    client = Lineway(graph.up.lineway.url, graph.up.token)
    source = client.graph(graph.table, upstream=1, downstream=0).edges[0].source
    query = f"SELECT * FROM {_name(source)} WHERE 1 = 1"
    scripts = {
        "a dropped column": _migration(graph),
        "a new query": f"CREATE OR REPLACE VIEW {_name(graph.table)} AS {query}",
        "dropping the largest source": f"DROP TABLE {_name(graph.hub)}",
    }
    for label, sql in scripts.items():
        (path := graph.folder / "change.sql").write_text(sql)
        yield f"`lineway check` of {label}", graph.command("check", path, statuses=(3,))
    models = [{"path": f"new_{n}.sql", "sql": query, "table": f"{_name(source)}_new_{n}"} for n in range(_MODELS)]
    yield f"Client: `check` of {_MODELS} new models", lambda: client.check(models)


def mcp_cases(graph):
    calls = {
        "search": {"words": graph.short},
        "show": {"name": graph.table},
        "lineage": {"name": graph.table},
        "impact": {"name": f"{graph.table}.{graph.column}"},
        "diagnose": {"name": graph.table},
        "changes": {"name": graph.table},
        "check": {"files": [{"path": "change.sql", "sql": _migration(graph)}]},
    }

    async def call(client, tool):
        if (result := await client.call_tool(tool, calls[tool])).is_error:
            raise ShortfallError(f"The tool {tool} failed: {result.content[0].text}")

    async def over_stdio():
        async with Client(
            StdioServerParameters(command=str(LINEWAY), args=["mcp"], env=graph.up.lineway.env)
        ) as client:
            await call(client, "search")

    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {graph.up.token}"}, timeout=120)
    transport = streamable_http_client(f"{graph.up.lineway.url}/api/v1/mcp", http_client=http)
    with start_blocking_portal() as portal:
        yield "`lineway mcp`: start, `search` and stop", lambda: portal.call(over_stdio)
        with portal.wrap_async_context_manager(http), portal.wrap_async_context_manager(Client(transport)) as client:
            for tool in calls:
                yield f"MCP over HTTP: `{tool}`", lambda tool=tool: portal.call(call, client, tool)
