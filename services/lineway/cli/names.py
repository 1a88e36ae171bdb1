"""Completes a name that a person typed to that of one asset, column or pipeline."""

import re
from contextlib import suppress
from typing import Any

import click
from msgspec.structs import replace

from lineway.base.errors import LinewayError, NotFoundError
from lineway.cli.status import backlog_lines
from lineway.client import Lineway
from lineway.client.asset_reads import listed, only_hit, title
from lineway.client.replies import Hit

_MOST_WORDS = 5


def complete_name(client: Lineway, name: str, column: str | None = None) -> Hit:
    """Return the one asset, column or pipeline whose name ends in `name`, or that asset's `column`."""
    try:
        hit = client.find(name)
    except NotFoundError as error:
        alike = client.search(_words(name), limit=5).hits
        backlog = "".join(f"\n  {line}" for line in backlog_lines(client))
        raise NotFoundError(
            str(error)
            + (f". Did you mean:{listed(alike)}" if alike else "")
            + (backlog and f"\nIts events may not have reached the graph:{backlog}")
        ) from None
    if column is not None and hit.type != "asset":
        raise LinewayError(f"--column needs an asset, and {name!r} is a {hit.type}")
    return hit if column is None else replace(hit, type="column", column=column)


def complete_asset_or_column(client: Lineway, name: str, column: str | None = None) -> Hit:
    hit = complete_name(client, name, column)
    if hit.type == "pipeline":
        raise LinewayError(f"{name!r} is a pipeline; give one of its tables, which `lineway show` lists")
    return hit


def complete_asset(client: Lineway, name: str) -> str:
    """Return the FQN of the asset that `name` ends, or of the table if it names a column."""
    return complete_asset_or_column(client, name).fqn


def asset_or_as_typed(client: Lineway, name: str) -> str:
    """Return the FQN of the asset that `name` ends. A name that ends none may be that of one which reads leave out."""
    found = client.names(name, limit=20)
    assets = [hit for hit in found.hits if hit.type == "asset"]
    return only_hit(name, assets, more=bool(found.next)).fqn if assets else name


def pipeline_or_as_typed(client: Lineway, name: str, namespace: str | None = None) -> tuple[str, str | None]:
    """Return the FQN and namespace of the pipeline that `name` stands for, even if an asset's name ends in it too."""
    hits = [
        hit
        for hit in client.search(_words(name), type="pipeline", limit=1000).hits
        if name.lower() in map(str.lower, _spellings(hit)) and namespace in (None, hit.namespace)
    ]
    if not hits:
        return name, namespace
    hit = only_hit(name, [hit for hit in hits if name in _spellings(hit)] or hits)
    return hit.fqn, hit.namespace


def request_fields(hit: Hit) -> dict[str, Any]:
    """Return the fields by which a request names the asset, column or pipeline."""
    if hit.type == "pipeline":
        return {"pipeline": hit.fqn, "namespace": hit.namespace or ""}
    return {"asset": hit.fqn} | ({} if hit.column is None else {"column": hit.column})


def suggest_names(_context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Return the endings of known names that start with `typed`, for a shell. It gets none from an absent server."""
    endings = set()
    with suppress(LinewayError):
        for hit in Lineway().search(typed, limit=200).hits if typed else ():
            name = hit.name or title(hit)
            endings |= {name[found.end() :] for found in re.finditer(r"^|[./]", name)}
    # A shell would run or split other characters, which it puts on the command line without quotes.
    return sorted(each for each in endings if each.startswith(typed) and re.fullmatch(r"[\w./:=-]+", each))


def _spellings(pipeline: Hit) -> list[str]:
    return [pipeline.fqn, pipeline.name or "", *(f"{pipeline.namespace}{between}{pipeline.name}" for between in "-/")]


def _words(name: str) -> str:
    return " ".join(name.split()[:_MOST_WORDS])
