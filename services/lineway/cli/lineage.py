"""`lineway lineage`: shows where the data of a table, column or pipeline comes from and goes to."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import click

from lineway.cli import documents
from lineway.cli.documents import Branch
from lineway.cli.names import complete_name, title
from lineway.cli.terminal import print_json, printable, tell
from lineway.cli.wording import Json
from lineway.client import Lineway
from lineway.rules.documents.edges import columns_label, edge_document

FORMAT = click.option(
    "--format", "form", type=click.Choice(["tree", "json", "csv", "markdown", "mermaid"]), default="tree"
)
COLUMN = click.option("--column", help="A column of NAME; `table.column` does the same.")
LIMIT = click.option(
    "--limit", default=10_000, type=click.IntRange(1, 100_000), help="The most edges, and column edges, to give."
)


@click.command()
@click.argument("name")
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
    named = complete_name(client, name, column)
    graph = client.get("/api/v1/graph", **named, **options)
    if form == "json":
        print_json(graph)
    elif form == "tree":
        documents.write(_trees(named, graph, options))
    else:
        starts = [node["fqn"] for node in graph["nodes"] if node["depth"] == 0]
        documents.write(edge_document(form, starts, graph["edges"], options["columns"] or "column" in named))
    if graph["truncated"]:
        tell(f"Cut at {len(graph['edges']):,} edges: raise --limit, or use `lineway export`.")


def _trees(named: dict[str, str], graph: Json, options: Json) -> Iterator[str]:
    yield printable(title(named))
    nodes = {node["fqn"]: node for node in graph["nodes"]}
    for heading, near, far in (("Upstream", "target", "source"), ("Downstream", "source", "target")):
        if not options[heading.lower()] and "asset" in named:
            continue
        branches: dict[str, list[Branch]] = defaultdict(list)
        for edge in sorted(graph["edges"], key=lambda edge: (edge[far], edge["pipeline"])):
            remarks = [
                f"[{edge['pipeline']}]",
                "" if edge["basis"] == "reported" else f"({edge['basis']})",
                columns_label(edge),
                "" if edge["current"] else f"(superseded {edge['supersededAt']})",
                "(column lineage is missing beyond here)" if nodes[edge[far]]["untraced"] else "",
                "…" if "column" not in named and nodes[edge[far]][f"more{heading}"] else "",
            ]
            branches[edge[near]].append(Branch(edge[far], "  ".join(filter(None, remarks))))
        starts = sorted(name for name, node in nodes.items() if node["depth"] == 0)
        if "asset" in named:
            root = starts[0]
        else:
            root, branches[""] = "", [Branch(name, "") for name in starts if branches.get(name) or near == "source"]
        yield from ("", heading if branches.get(root) else f"{heading}: nothing known")
        yield from map(str.rstrip, documents.as_tree(root, branches))
    if any(node["untraced"] and node["depth"] == 0 for node in nodes.values()):
        yield from ("", "Some of this table's edges have no column lineage, so there may be more.")
