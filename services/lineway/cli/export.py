"""`lineway export`: writes out the whole graph, or all of it that leads to or from one name."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import click

from lineway.base.errors import LinewayError
from lineway.cli import documents
from lineway.cli.names import complete_name, request_fields, suggest_names
from lineway.cli.terminal import notes, print_table
from lineway.cli.wording import Json
from lineway.client import Lineway
from lineway.rules.documents.edges import edge_document

_FORMATS = ["jsonl", "json", "csv", "markdown", "mermaid", "parquet"]


@click.command()
@click.argument("name", required=False, shell_complete=suggest_names)
@click.option("--format", "form", type=click.Choice(_FORMATS), default="jsonl")
@click.option("--columns", is_flag=True, help="In CSV, Markdown and Mermaid: show column lineage.")
@click.option("-o", "--output", type=click.Path(file_okay=False, path_type=Path), help="For Parquet: the folder.")
def export(name: str | None, form: str, columns: bool, output: Path | None) -> None:
    """Write the graph to standard output, superseded edges too; with NAME, its lineage to any depth.

    JSON Lines and JSON hold every record, and CSV, Markdown and Mermaid the edges. Parquet is a folder with a file
    for each table of the whole graph; by default it is `lineway-export`.

    \b
    lineway export > graph.jsonl
    lineway export sales.orders --format csv --columns > orders.csv
    lineway export --format parquet --output lineage
    """
    if form == "parquet" and name is not None:
        raise click.UsageError("Parquet holds the whole graph, so it takes no NAME")
    if form != "parquet" and output is not None:
        raise click.UsageError("--output is for Parquet; other formats go to standard output")
    client = Lineway()
    if form == "parquet":
        _write_parquet(client, output or Path("lineway-export"))
    elif name is not None:
        _write(_records_around(client, request_fields(complete_name(client, name))), form, columns)
    elif form == "jsonl":
        with client.stream("GET", "/api/v1/export") as reply:
            for block in reply.iter_bytes():
                sys.stdout.buffer.write(block)
    else:
        _write(client.export(), form, columns)


def _write_parquet(client: Lineway, folder: Path) -> None:
    try:
        with notes.status("Exporting"):
            counts = client.export_parquet(folder)
    except OSError as error:
        raise LinewayError(f"Cannot write to {folder}: {error}") from error
    print_table(["File", "Rows"], ((folder / f"{table}.parquet", f"{rows:,}") for table, rows in counts.items()))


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
