"""`lineway search` and `lineway show`: find a name, and show what is known about it."""

from collections.abc import Iterator

import click

from lineway.cli.documents import section
from lineway.cli.names import complete_name, title
from lineway.cli.runs import recent_runs
from lineway.cli.terminal import counted, print_json, print_lines, print_table, tell
from lineway.cli.wording import (
    AS_JSON,
    Json,
    format_time,
    labelled_lines,
    outcome,
    run_command,
    schema_difference,
    tag_list,
)
from lineway.client import Lineway


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--type", "only", type=click.Choice(["asset", "column", "pipeline"]))
@click.option("--limit", default=50, type=click.IntRange(1, 1000))
@AS_JSON
def search(words: tuple[str, ...], only: str | None, limit: int, as_json: bool) -> None:
    """Find the assets, columns and pipelines whose names, tags, owners or descriptions hold all WORDS."""
    reply = Lineway().get("/api/v1/search", q=" ".join(words), limit=limit, type=only)
    if as_json:
        print_json(reply)
    elif reply["hits"]:
        hits = reply["hits"]
        rows = [[hit["kind"] if hit["type"] == "asset" else hit["type"], title(hit), hit["matched"]] for hit in hits]
        width = 3 if any(hit["matched"] for hit in hits) else 2
        print_table(["Kind", "Name", "Matched"][:width], (row[:width] for row in rows))
    else:
        click.echo("Nothing has that name.")
    if reply["next"]:
        tell("There are more: raise --limit, or add a word.")


@click.command()
@click.argument("name")
@click.option("--limit", default=10, type=click.IntRange(1, 1000), help="The most runs and schemas to show.")
@AS_JSON
def show(name: str, limit: int, as_json: bool) -> None:
    """Show an asset's columns, schema history and runs, or a pipeline's jobs, datasets and runs."""
    client = Lineway()
    named = complete_name(client, name)
    if "asset" in named:
        reply = client.get("/api/v1/asset", fqn=named["asset"])
        history = client.get("/api/v1/asset/schemas", fqn=named["asset"], limit=limit)
        reply["schemas"], details = history["versions"], _asset
    else:
        reply, details = client.get("/api/v1/pipeline", fqn=named["pipeline"], namespace=named["namespace"]), _pipeline
    reply["runs"] = recent_runs(client, named, limit)
    if as_json:
        print_json(reply)
    else:
        print_lines([*_head(reply), *details(reply), *section("Runs", map(_run, reply["runs"]))])


def _head(reply: Json) -> Iterator[str]:
    yield reply["fqn"] + "".join(f"  ({flag})" for flag in ("dropped", "retired", "silent") if reply.get(flag))
    yield from labelled_lines(
        {
            "Description": " ".join((reply["description"] or "").split()),
            "Owners": ", ".join(reply["owners"]),
            "Tags": tag_list(reply["tags"]),
            "Type": reply.get("type"),
            "Storage": reply.get("storage"),
            "Code" if "sourceCode" in reply else "URL": reply.get("sourceCode") or reply["url"],
            "Last seen": reply["lastSeen"] and format_time(reply["lastSeen"]),
        }
    )


def _asset(reply: Json) -> Iterator[str]:
    yield from section("Columns", (f"{each['name']}  {each['type'] or ''}".rstrip() for each in reply["columns"]))
    yield from section("Schema history", map(_version, reply["schemas"]))
    yield from section("What events call it", (f"{each['namespace']}  {each['name']}" for each in reply["addresses"]))


def _version(version: Json) -> str:
    what = ", ".join(schema_difference(version)) or counted(len(version["columns"]), "column")
    return f"{format_time(version['firstSeen'])}  {what}"


def _pipeline(reply: Json) -> Iterator[str]:
    yield from section("Jobs", (f"{job['name']}  last seen {format_time(job['lastSeen'])}" for job in reply["jobs"]))
    yield from section("Reads", reply["inputs"])
    yield from section("Writes", reply["outputs"])
    if reply["truncated"]:
        yield from ("", "A list was cut short; `lineway lineage` has every edge.")


def _run(run: Json) -> str:
    parts = [format_time(run["startedAt"]), run.get("role"), run["job"], outcome(run), f"({run_command(run)})"]
    return "  ".join(filter(None, parts))
