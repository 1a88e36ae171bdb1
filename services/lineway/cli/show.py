"""`lineway search` and `lineway show`: find a name, and show what is known about it."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Literal

import click
from msgspec import to_builtins

from lineway.cli.documents import section
from lineway.cli.names import complete_name, suggest_names
from lineway.cli.short_names import Names, print_with_short_names, with_short_names
from lineway.cli.terminal import counted, print_json, print_lines, print_table, tell
from lineway.cli.wording import AS_JSON, format_time, labelled_lines, outcome, run_command, schema_difference, tag_list
from lineway.client import Lineway
from lineway.client.replies import AssetDetail, Hit, PipelineDetail, RunSummary, SchemaVersion


@click.command()
@click.argument("words", nargs=-1, required=True)
@click.option("--type", "only", type=click.Choice(["asset", "column", "pipeline"]))
@click.option("--limit", default=50, type=click.IntRange(1, 1000))
@AS_JSON
def search(
    words: Sequence[str], only: Literal["asset", "column", "pipeline"] | None, limit: int, as_json: bool
) -> None:
    """Find the assets, columns and pipelines whose names, tags, owners or descriptions hold all WORDS."""
    client = Lineway()
    found = client.search(" ".join(words), type=only, limit=limit)
    if as_json:
        print_json(found)
    elif found.hits:
        rows = with_short_names(client, lambda names: (_hit_row(hit, names) for hit in found.hits))
        shown = [place for place in range(4) if any(row[place] for row in rows)]
        headings, *cells = ([row[place] or "" for place in shown] for row in [_HIT_HEADINGS, *rows])
        print_table(headings, cells)
    else:
        click.echo("Nothing has that name.")
    if found.next:
        tell("There are more: raise --limit, or add a word.")


_HIT_HEADINGS = ["Kind", "Name", "Service", "Matched"]


def _hit_row(hit: Hit, names: Names) -> Sequence[str | None]:
    if hit.type == "pipeline":
        return [hit.type, names.pipeline(hit.fqn), None, hit.matched]
    kind = hit.kind if hit.type == "asset" else hit.type
    return [kind, names.asset(hit.fqn, hit.column), names.service(hit.fqn), hit.matched]


@click.command()
@click.argument("name", shell_complete=suggest_names)
@click.option("--limit", default=10, type=click.IntRange(1, 1000), help="The most runs and schemas to show.")
@AS_JSON
def show(name: str, limit: int, as_json: bool) -> None:
    """Show an asset's columns, schema history and runs, or a pipeline's jobs, datasets and runs."""
    client = Lineway()
    hit = complete_name(client, name)
    (_show_pipeline if hit.type == "pipeline" else _show_asset)(client, hit, limit, as_json)


def _show_asset(client: Lineway, hit: Hit, limit: int, as_json: bool) -> None:
    asset, versions = client.asset(hit.fqn), client.asset_schemas(hit.fqn, limit=limit).versions
    uses = [(use.run, "write" if use.written else "read") for use in client.asset_runs(hit.fqn, limit=limit).runs]
    if as_json:
        runs = [to_builtins(run) | {"role": role} for run, role in uses]
        return print_json(to_builtins(asset) | {"schemas": versions, "runs": runs})
    details = {"Type": asset.type, "Storage": asset.storage, "URL": asset.url}
    return print_lines(
        [
            *_head(asset, {"dropped": asset.dropped}, details),
            *section("Columns", (f"{each.name}  {each.type or ''}".rstrip() for each in asset.columns)),
            *section("Schema history", map(_version, versions)),
            *section("What events call it", (f"{each.namespace}  {each.name}" for each in asset.addresses)),
            *section("Runs", (_run(*use) for use in uses)),
        ]
    )


def _show_pipeline(client: Lineway, hit: Hit, limit: int, as_json: bool) -> None:
    pipeline = client.pipeline(hit.fqn, hit.namespace)
    runs = client.pipeline_runs(hit.fqn, hit.namespace, limit=limit).runs
    if as_json:
        return print_json(to_builtins(pipeline) | {"runs": runs})
    return print_with_short_names(client, partial(_pipeline_lines, pipeline, runs))


def _pipeline_lines(pipeline: PipelineDetail, runs: list[RunSummary], names: Names) -> Iterator[str]:
    flags = {"retired": pipeline.retired, "silent": pipeline.silent}
    yield from _head(pipeline, flags, {"Code": pipeline.source_code or pipeline.url})
    yield from section("Jobs", (f"{job.name}  last seen {format_time(job.last_seen)}" for job in pipeline.jobs))
    for heading, assets in (("Reads", pipeline.inputs), ("Writes", pipeline.outputs)):
        yield from section(heading, names.by_service((fqn, names.asset(fqn)) for fqn in assets))
    if pipeline.truncated:
        yield from ("", "A list was cut short; `lineway lineage` has every edge.")
    yield from section("Runs", map(_run, runs))


def _head(shown: AssetDetail | PipelineDetail, flags: dict[str, bool], details: dict[str, str | None]) -> Iterator[str]:
    yield shown.fqn + "".join(f"  ({flag})" for flag, holds in flags.items() if holds)
    yield from labelled_lines(
        {
            "Description": " ".join((shown.description or "").split()),
            "Owners": ", ".join(shown.owners),
            "Tags": tag_list(shown.tags),
            **details,
            "Last seen": shown.last_seen and format_time(shown.last_seen),
        }
    )


def _version(version: SchemaVersion) -> str:
    what = ", ".join(schema_difference(version)) or counted(len(version.columns), "column")
    return f"{format_time(version.first_seen)}  {what}"


def _run(run: RunSummary, role: str | None = None) -> str:
    return "  ".join(filter(None, [format_time(run.started_at), role, run.job, outcome(run), f"({run_command(run)})"]))
