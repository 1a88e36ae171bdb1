"""`lineway explain`: shows how a dataset becomes an asset, and which datasets do not."""

from typing import Any

import click

from lineway.cli.terminal import print_json, print_lines, print_table
from lineway.cli.wording import AS_JSON
from lineway.client import Lineway
from lineway.rules.openlineage.secret_text import scrub_text


@click.command()
@click.argument("namespace", required=False)
@click.argument("name", required=False)
@click.option("--job-namespace", default="", help="For mappings that tell `file` or localhost apart by the job.")
@click.option("--unresolved", is_flag=True, help="List unresolved datasets and unmapped namespaces, most edges first.")
@click.option("--limit", default=100, type=click.IntRange(1, 10_000), help="The most rows in each list.")
@AS_JSON
def explain(
    namespace: str | None, name: str | None, job_namespace: str, unresolved: bool, limit: int, as_json: bool
) -> None:
    """Show each step from a dataset's NAMESPACE and NAME, as an event gives them, to its asset.

    For an edge that is missing, see `lineway why`.
    """
    if unresolved and namespace is None:
        reply = Lineway().get("/api/v1/unresolved", limit=limit)
    elif not unresolved and namespace is not None and name is not None:
        # A pasted connection string must not reach an access log.
        namespace = scrub_text(namespace.encode(errors="replace")).decode(errors="replace")
        reply = Lineway().get("/api/v1/explain", namespace=namespace, name=name, jobNamespace=job_namespace)
    else:
        raise click.UsageError("Give either NAMESPACE and NAME, or --unresolved")
    show = _show_unresolved if unresolved else _show_steps
    return print_json(reply) if as_json else show(reply)


def _show_steps(reply: dict[str, Any]) -> None:
    lines = []
    for number, step in enumerate(reply["steps"], 1):
        lines += [f"{number}. {step['rule']}", f"     {step['result']}"]
    lines += ["", f"Asset: {reply['asset'] or 'none'}"]
    if not reply["seen"]:
        lines.append("No event has named this dataset yet.")
    if reply["problem"]:
        lines += [f"Problem: {reply['problem']}", f"Fix: {reply['fix']}"]
    print_lines(lines)


def _show_unresolved(reply: dict[str, Any]) -> None:
    datasets, namespaces = reply["datasets"], reply["namespaces"]
    if datasets:
        rows = ([each["fqn"], each["edges"], each["reason"], each["fix"]] for each in datasets)
        print_table(["Unresolved dataset", "Edges", "Why", "Fix"], rows)
    else:
        click.echo("No dataset is unresolved.")
    click.echo()
    if namespaces:
        rows = (
            [each["namespace"], each["edges"], each["assets"], ", ".join(each["sameTablesAs"]), each["fix"]]
            for each in namespaces
        )
        print_table(["Unmapped namespace", "Edges", "Assets", "Same tables as", "To name its service"], rows)
    else:
        click.echo("No namespace is unmapped.")
    if reply["truncated"]:
        click.echo("\nThere are more; raise --limit.")
