"""`lineway lineage`: shows where the data of a table, column or pipeline comes from and goes to."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

import click
from msgspec import to_builtins

from lineway.cli import documents
from lineway.cli.documents import Branch
from lineway.cli.names import complete_name, request_fields, suggest_names
from lineway.cli.short_names import Names, print_with_short_names
from lineway.cli.terminal import print_json, tell
from lineway.cli.wording import format_time
from lineway.client import Lineway
from lineway.client.asset_reads import title
from lineway.client.replies import Graph, GraphEdge, GraphNode, Hit
from lineway.rules.documents.edges import columns_label, edge_document

FORMAT = click.option(
    "--format", "form", type=click.Choice(["tree", "json", "csv", "markdown", "mermaid"]), default="tree"
)
COLUMN = click.option("--column", help="A column of NAME; `table.column` does the same.")
LIMIT = click.option(
    "--limit", default=10_000, type=click.IntRange(1, 100_000), help="The most edges, and column edges, to give."
)


@click.command()
@click.argument("name", shell_complete=suggest_names)
@COLUMN
@click.option("-u", "--upstream", default=3, type=click.IntRange(0, 10_000), help="How many edges upstream.")
@click.option("-d", "--downstream", default=3, type=click.IntRange(0, 10_000), help="How many edges downstream.")
@click.option("--at", metavar="TIME", help="Show the graph at this ISO 8601 time, in UTC unless it names a zone.")
@click.option("--since", metavar="TIME", help="Only edges seen since this time.")
@click.option("--past", is_flag=True, help="Include superseded edges.")
@click.option("--columns", is_flag=True, help="Show each edge's column lineage.")
@click.option("--indirect", is_flag=True, help="For a column: follow joins and filters too.")
@LIMIT
@FORMAT
def lineage(name: str, column: str | None, form: str, **options: Any) -> None:
    """Show the lineage of NAME: any unique ending of a table's, topic's, path's or column's name, or a pipeline.

    \b
    lineway lineage sales.orders
    lineway lineage orders.total --downstream 0 --format mermaid
    """
    client = Lineway()
    start = complete_name(client, name, column)
    graph = client.graph(**request_fields(start) | options)
    if form == "json":
        print_json(graph)
    elif form == "tree":
        sides = [side for side in ("upstream", "downstream") if options[side] or start.type == "pipeline"]
        print_with_short_names(client, partial(_trees, start, graph, sides))
    else:
        starts = [node.fqn for node in graph.nodes if node.depth == 0]
        with_columns = options["columns"] or start.type == "column"
        documents.write(edge_document(form, starts, to_builtins(graph.edges), with_columns))
    if graph.truncated:
        tell(f"Cut at {len(graph.edges):,} edges: raise --limit, or use `lineway export`.")


def _trees(start: Hit, graph: Graph, sides: list[str], names: Names) -> Iterator[str]:
    yield title(start)
    nodes = {node.fqn: node for node in graph.nodes}
    starts = sorted(name for name, node in nodes.items() if node.depth == 0)
    for side in sides:
        branches: dict[str, list[Branch]] = defaultdict(list)
        for edge in graph.edges:
            near, far = (edge.target, edge.source) if side == "upstream" else (edge.source, edge.target)
            has_more = start.type != "column" and getattr(nodes[far], f"more_{side}")
            remarks = _remarks(edge, nodes[far], has_more, names)
            branches[near].append(Branch(far, names.reached_from(near, far), remarks))
        if start.type == "pipeline":
            shown = [name for name in starts if branches.get(name) or side == "downstream"]
            branches[""] = [Branch(name, names.reached_from("", name), "") for name in shown]
        root = "" if start.type == "pipeline" else starts[0]
        yield from ("", side.title() if branches.get(root) else f"{side.title()}: nothing known")
        yield from documents.as_tree(root, {near: sorted(each) for near, each in branches.items()})
    if any(node.untraced and node.depth == 0 for node in nodes.values()):
        yield from ("", "Some of this table's edges have no column lineage, so there may be more.")


def _remarks(edge: GraphEdge, far: GraphNode, has_more: bool, names: Names) -> str:
    remarks = [
        f"[{names.pipeline(edge.pipeline)}]",
        "" if edge.basis == "reported" else f"({edge.basis})",
        columns_label(to_builtins(edge)) if edge.columns else "",
        "" if edge.current or not edge.superseded_at else f"(superseded {format_time(edge.superseded_at)})",
        "(column lineage is missing beyond here)" if far.untraced else "",
        "…" if has_more else "",
    ]
    return "  ".join(filter(None, remarks))
