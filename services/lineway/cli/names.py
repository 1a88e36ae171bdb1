"""Completes a name that a person typed to that of one asset, column or pipeline."""

from lineway.base.errors import LinewayError
from lineway.cli.status import backlog_lines
from lineway.cli.terminal import printable
from lineway.client import Lineway


def complete_name(client: Lineway, name: str, column: str | None = None) -> dict[str, str]:
    """Return the request parameters for the one asset, column or pipeline whose name ends in `name`."""
    reply = client.get("/api/v1/names", ending=name)
    hits = reply["hits"]
    if not hits:
        alike = client.get("/api/v1/search", q=" ".join(name.split()[:5]), limit=5)["hits"]
        backlog = "".join(f"\n  {line}" for line in backlog_lines(client))
        raise LinewayError(
            f"No name ends in {name!r}"
            + (f". Did you mean:{_listed(alike)}" if alike else "")
            + (backlog and f"\nIts events may not have reached the graph:{backlog}")
        )
    if len(hits) > 1:
        more = "\n  ..." if reply["next"] else ""
        raise LinewayError(f"Several names end in {name!r}; give more of it:{_listed(hits)}{more}")
    (hit,) = hits
    if column is not None and hit["type"] != "asset":
        raise LinewayError(f"--column needs an asset, and {name!r} is a {hit['type']}")
    if hit["type"] == "pipeline":
        return {"pipeline": hit["fqn"], "namespace": hit["namespace"]}
    column = hit["column"] if column is None else column
    return {"asset": hit["fqn"]} | ({} if column is None else {"column": column})


def complete_asset(client: Lineway, name: str) -> str:
    """Return the FQN of the asset that `name` ends, or of the table if it names a column."""
    named = complete_name(client, name)
    if "asset" not in named:
        raise LinewayError(f"{name!r} is a pipeline; give one of its tables, which `lineway show` lists")
    return named["asset"]


def title(named: dict[str, str]) -> str:
    return ".".join(named[key] for key in ("pipeline", "asset", "fqn", "column") if named.get(key))


def _listed(hits: list[dict[str, str]]) -> str:
    """Pipelines that have one FQN are listed as NAMESPACE/NAME, which commands take too."""
    titles = [title(hit) for hit in hits]
    names = (
        f"{hit['namespace']}/{hit['name']}" if hit["type"] == "pipeline" and titles.count(name) > 1 else name
        for hit, name in zip(hits, titles, strict=True)
    )
    return "".join(f"\n  {printable(name)}" for name in names)
