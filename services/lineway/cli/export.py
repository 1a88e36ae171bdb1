"""`lineway export`: writes out the whole graph, or all of it that leads to or from one name."""

import io
import json
import sys
from collections.abc import Iterable, Iterator

import click
import msgspec

from lineway.cli import documents
from lineway.cli.names import complete_name, request_fields, suggest_names
from lineway.cli.wording import Json
from lineway.client import Lineway
from lineway.rules.documents.edges import edge_document


@click.command()
@click.argument("name", required=False, shell_complete=suggest_names)
@click.option("--format", "form", type=click.Choice(["jsonl", "json", "csv", "markdown", "mermaid"]), default="jsonl")
@click.option("--columns", is_flag=True, help="In CSV, Markdown and Mermaid: show column lineage.")
def export(name: str | None, form: str, columns: bool) -> None:
    """Write the graph to standard output, superseded edges too; with NAME, its lineage to any depth.

    JSON Lines and JSON hold every record; the other formats hold the edges.

    \b
    lineway export > graph.jsonl
    lineway export sales.orders --format csv --columns > orders.csv
    """
    client = Lineway()
    if name is not None:
        _write(_records_around(client, request_fields(complete_name(client, name))), form, columns)
        return
    with client.stream("GET", "/api/v1/export") as reply:
        if form == "jsonl":
            for block in reply.iter_bytes():
                sys.stdout.buffer.write(block)
        else:
            _write(map(msgspec.json.decode, _lines(reply.iter_bytes())), form, columns)


def _lines(blocks: Iterable[bytes]) -> Iterator[bytes]:
    """Split at line feeds alone. The library's `iter_lines` also splits at U+2028, which a name may hold."""
    started: list[bytes] = []
    for block in blocks:
        for piece in io.BytesIO(block):
            started.append(piece)
            if piece.endswith(b"\n"):
                yield b"".join(started)
                started.clear()


def _records_around(client: Lineway, named: dict[str, str]) -> Iterator[Json]:
    params = named | {"upstream": 10_000, "downstream": 10_000, "past": True, "columns": True, "limit": 100_000}
    written: set[str] = set()
    while True:
        graph = client.get("/api/v1/graph", **params)
        for node in graph["nodes"]:
            if node["fqn"] not in written:
                written.add(node["fqn"])
                yield {"record": "asset", "fqn": node["fqn"], "kind": node["kind"]}
        for edge in graph["edges"]:
            yield {"record": "edge", **edge, "columns": [column for column in edge["columns"] if column["current"]]}
        if not graph["next"]:
            return
        params["cursor"] = graph["next"]


def _write(records: Iterator[Json], form: str, columns: bool) -> None:
    if form == "jsonl":
        documents.write(map(json.dumps, records))
    elif form == "json":
        documents.write(["["])
        documents.write(("," if number else " ") + json.dumps(record) for number, record in enumerate(records))
        documents.write(["]"])
    else:
        documents.write(edge_document(form, (), (each for each in records if each["record"] == "edge"), columns))
