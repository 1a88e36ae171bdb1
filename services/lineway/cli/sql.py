"""`lineway sql`: shows a script's column lineage, or lists the SQL of jobs that could not be read."""

import sys
from collections.abc import Iterator
from pathlib import Path

import click

from lineway.base.errors import LinewayError
from lineway.cli.documents import section
from lineway.cli.terminal import print_json, print_lines
from lineway.cli.wording import AS_JSON, Json, format_time
from lineway.client import Lineway
from lineway.integrations.files.opening import label
from lineway.integrations.files.sql_scripts import read_sql
from lineway.rules.sql.dialects import DIALECTS

_SCHEMAS = {"complete": "", "partial": "  (some columns known)", "none": "  (no columns known)"}


@click.command()
@click.argument("file", required=False, type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option("--dialect", type=click.Choice(DIALECTS), help="By default, that of the known tables that it names.")
@click.option("--within", metavar="FQN", help="Seek tables only in this service, database or schema.")
@click.option("--unread", is_flag=True, help="List the jobs whose SQL Lineway could not wholly follow.")
@click.option("--limit", default=100, type=click.IntRange(1, 1000), help="The most jobs that --unread lists.")
@AS_JSON
def sql(file: Path | None, dialect: str | None, within: str | None, unread: bool, limit: int, as_json: bool) -> None:
    """Show the column lineage of the SQL in FILE, against the known schemas. Nothing is stored.

    It ends with 1 if a statement cannot be read.

    \b
    lineway sql models/revenue.sql
    lineway sql --unread
    """
    if unread == (file is not None):
        raise click.UsageError("Give either FILE or --unread")
    if file is None:
        reply, lines = Lineway().get("/api/v1/sql/unread", limit=limit), _unread
    else:
        script = {"sql": _read(file), "dialect": dialect, "within": within}
        reply, lines = Lineway().call("POST", "/api/v1/sql/lineage", json=script), _lineage
    if as_json:
        print_json(reply)
    else:
        print_lines(lines(reply))
    if reply.get("problems"):
        sys.exit(1)


def _read(path: Path) -> str:
    if not (text := read_sql(path).strip()):
        raise LinewayError(f"{label(path)} is empty")
    return text


def _lineage(reply: Json) -> Iterator[str]:
    yield f"Dialect: {reply['dialect']}"
    yield from section("Tables", map(_table, reply["tables"]))
    for write in reply["writes"]:
        heading = f"{write['table']} ({write['mode']})" if write["table"] else "Result"
        edges = sorted(write["edges"], key=lambda edge: edge["target"] is None)
        lines = [*map(_edge, edges), *map(_untraced, write["untraced"])]
        yield from section(heading, lines or ["takes no column from any table"])
    reads = (
        f"{each['table']}: {', '.join(each['columns'] + ['*'] * (not each['complete']))}" for each in reply["reads"]
    )
    yield from section("Only read", reads)
    problems = (f"Statement {each['statement']}: {each['reason']} {each['excerpt']}" for each in reply["problems"])
    yield from section("Not read", problems)


def _table(table: Json) -> str:
    match table["assets"]:
        case []:
            return f"{table['name']}  is not known"
        case [asset]:
            return f"{table['name']}  is {asset}{_SCHEMAS[table['schemaKnown']]}"
        case assets:
            return f"{table['name']}  may be {', '.join(assets[:5])}; choose with --within"


def _edge(edge: Json) -> str:
    subtype = (edge["subtype"] or "not used").lower().replace("_", " ")
    how = [subtype] * (subtype != "identity") + ["masked"] * edge["masking"]
    remarks = f" ({', '.join(how)})" if how else ""
    return f"{edge['table']}.{edge['source']} → {edge['target'] or '*'}{remarks}  {edge['expression'] or ''}".rstrip()


def _untraced(output: Json) -> str:
    candidates = f" It may depend on {', '.join(output['candidates'])}." if output["candidates"] else ""
    return f"{output['column'] or '*'} is not traced: {output['reason']}{candidates}"


def _unread(reply: Json) -> Iterator[str]:
    for each in reply["unread"]:
        yield f"{each['job']}  [{each['pipeline']}]  {format_time(each['lastSeen'])}"
        yield from (f"  {line}" for line in each["reason"].splitlines())
    if reply["next"]:
        yield "There are more; raise --limit."
    elif not reply["unread"]:
        yield "Lineway has followed the latest SQL of every job."
