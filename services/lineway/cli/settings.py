"""`lineway settings`: reads and changes the settings that decide names."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click
import yaml

from lineway.cli.progress import wait_until_applied
from lineway.cli.terminal import counted, print_table, printable
from lineway.client import Lineway
from lineway.integrations.files.settings import DEFAULTS, checked, read_changes, setting_name, tidy
from lineway.rules.naming.settings import LineageSettings, mapping_key
from lineway.rules.naming.settings_edit import MAPPING

ROUTE = "/api/v1/system/settings"
dry_run_option = click.option("--dry-run", is_flag=True, help="Change nothing; show which assets would move or merge.")


@click.group()
def settings() -> None:
    """Read and change mappings and other settings. A change repairs stored lineage, and undoing it restores it."""


@settings.command()
@click.argument("name", required=False)
@click.option("--json", "as_json", is_flag=True, help="Print JSON instead of YAML.")
def get(name: str | None, as_json: bool) -> None:
    """Print all settings, in the form that `apply` reads, or the one called NAME."""
    values = fetch_settings(Lineway()).model_dump()
    shown = values[setting_name(name)] if name else values
    text = json.dumps(shown, indent=2) if as_json else yaml.safe_dump(shown, sort_keys=False, allow_unicode=True)
    click.echo(text.removesuffix("\n...\n").rstrip("\n"))


@settings.command("set")
@click.argument("name")
@click.argument("values", nargs=-1)
@click.option("--add", "mode", flag_value="add", help="Add to a list or a mapping, instead of replacing it.")
@click.option("--remove", "mode", flag_value="remove", help="Take items or keys out of a list or a mapping.")
@dry_run_option
def set_(name: str, values: tuple[str, ...], mode: str | None, dry_run: bool) -> None:
    """Set NAME to a value, to a list of VALUES, or to a mapping of KEY=VALUE pairs. '' empties a list or mapping.

    \b
      lineway settings set autoCreateEntities false
      lineway settings set pathRules --add 's3://lake/out/*'
      lineway settings set tableAliases --add trino.hive=lake.default
      lineway settings set pipelineRules --add 'export_2*=export'
    """
    name = setting_name(name)
    if not values or (not isinstance(DEFAULTS[name], list | dict) and (mode or len(values) > 1)):
        raise click.UsageError(f"{name} takes {'values' if isinstance(DEFAULTS[name], list | dict) else 'one value'}")
    if mode == "remove":
        _edit({"remove": {name: tidy(name, list(values))}}, dry_run)
    else:
        _edit({mode or "replace": checked({name: _typed_value(name, values)})}, dry_run)


@settings.command("map")
@click.argument("namespace")
@click.argument("service")
@dry_run_option
def map_(namespace: str, service: str, dry_run: bool) -> None:
    """Put the datasets of NAMESPACE, which may be a prefix or hold `*`, in SERVICE."""
    edit = {"add": checked({MAPPING: {namespace: service}})}
    if dry_run:
        _edit(edit, dry_run)
    else:
        client = Lineway()
        key = mapping_key(namespace)
        former = client.call("PATCH", ROUTE, json=edit)["before"][MAPPING].get(key, service)
        click.echo(printable(f"Mapped {key} to {service}{'' if former == service else f', in place of {former}'}"))
        wait_until_applied(client)


@settings.command()
@click.argument("namespaces", nargs=-1, required=True)
@dry_run_option
def unmap(namespaces: tuple[str, ...], dry_run: bool) -> None:
    """Remove the mappings of NAMESPACES."""
    _edit({"remove": {MAPPING: namespaces}}, dry_run)


@settings.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, allow_dash=True, path_type=Path))
@dry_run_option
def apply(file: Path, dry_run: bool) -> None:
    """Replace each setting that a YAML or JSON FILE names. The others stay as they are."""
    _edit({"replace": checked(read_changes(file))}, dry_run)


def fetch_settings(client: Lineway) -> LineageSettings:
    return LineageSettings.model_validate(client.get(f"{ROUTE}/openLineageSettings")["config_value"])


def _typed_value(name: str, values: tuple[str, ...]) -> str | list[str] | dict[str, str]:
    given = [value for value in values if value]
    if isinstance(DEFAULTS[name], list):
        return given
    if not isinstance(DEFAULTS[name], dict):
        return values[0]
    if not all("=" in pair for pair in given):
        raise click.UsageError(f"{name} takes KEY=VALUE pairs")
    return dict(pair.rsplit("=", 1) for pair in given)


def _edit(edit: dict[str, Any], dry_run: bool) -> None:
    """The server makes the edit, so that two admins at once both keep theirs."""
    client = Lineway()
    reply = client.call("PATCH", ROUTE, params={"dryRun": dry_run}, json=edit)
    before, after = reply["before"], reply["after"]
    if after == before:
        return click.echo("Nothing to change")
    click.echo("\n".join(map(printable, _differences(before, after))) or "Only the order of the entries changes")
    if dry_run:
        preview = reply["preview"]
        if after["pipelineRules"] != before["pipelineRules"]:
            _show_moves(preview["pipelineMoves"], preview["pipelineTotal"], "pipeline")
        return _show_moves(preview["moves"], preview["total"], "asset")
    if set(after["eventTypeFilter"]) != set(before["eventTypeFilter"]):
        click.echo("The filter applies to new events. `lineway replay` applies it to past ones.")
    return wait_until_applied(client)


def _differences(before: dict[str, Any], after: dict[str, Any]) -> Iterator[str]:
    for name in before:
        old, new = _entries(before[name]), _entries(after[name])
        yield from (f"- {name}: {entry}" for entry in old if entry not in new)
        yield from (f"+ {name}: {entry}" for entry in new if entry not in old)


def _entries(value: Any) -> dict[str, None]:
    if isinstance(value, dict):
        value = [f"{key} -> {target}" for key, target in value.items()]
    value = str(value).lower() if isinstance(value, bool) else value
    return dict.fromkeys(value if isinstance(value, list) else [value])


def _show_moves(moves: list[dict[str, Any]], total: int, noun: str) -> None:
    if moves:
        click.echo()
        rows = ((move["change"], name, move["after"]) for move in moves for name in move["before"])
        print_table(["Change", "Now", "Would be"], rows)
    listed = f" (the first {len(moves):,} are listed)" if len(moves) < total else ""
    click.echo(f"\nDry run: {counted(total, noun)} would change{listed}. Nothing was saved.")
