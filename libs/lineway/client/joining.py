"""Joins pages into one reply. A later page adds to, or revises, what an earlier one said."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import TypeVar

from msgspec.structs import astuple, replace

from lineway.client.replies import AffectedJob, ColumnLineage, Graph, GraphEdge, Impact

T = TypeVar("T")


def distinct(
    items: Iterable[T], key: Callable[[T], Hashable], merge: Callable[[T, T], T] = lambda _, later: later
) -> list[T]:
    """Keep one item for each key, at the place of the first."""
    found: dict[Hashable, T] = {}
    for item in items:
        name = key(item)
        found[name] = merge(found[name], item) if name in found else item
    return list(found.values())


def join_lists(pages: Sequence[T], *fields: str) -> T:
    """Return the last page, with the items of all pages in each of these fields."""
    for field in fields:
        setattr(pages[-1], field, [item for page in pages for item in getattr(page, field)])
    return pages[-1]


def join_graphs(pages: Sequence[Graph]) -> Graph:
    if len(pages) == 1:
        return pages[0]
    edges = (edge for page in pages for edge in page.edges)
    links = (link for page in pages for link in page.trace)
    return replace(
        pages[-1],
        nodes=distinct((node for page in pages for node in page.nodes), lambda node: node.fqn),
        edges=distinct(edges, lambda edge: (edge.source, edge.target, edge.pipeline), _merge_edges),
        trace=distinct(links, lambda link: (link.source, link.target, _column_key(link.column))),
    )


def join_impacts(pages: Sequence[Impact]) -> Impact:
    """What a page says of an asset, and its blind spots, hold for the pages before it too."""
    return replace(
        pages[-1],
        assets=distinct((asset for page in pages for asset in page.assets), lambda asset: asset.fqn),
        jobs=join_jobs(job for page in pages for job in page.jobs),
        masking=distinct((each for page in pages for each in page.masking), astuple),
    )


def join_jobs(jobs: Iterable[AffectedJob]) -> list[AffectedJob]:
    return distinct(jobs, lambda job: (job.namespace, job.name, job.pipeline), _merge_jobs)


def _merge_jobs(earlier: AffectedJob, later: AffectedJob) -> AffectedJob:
    return replace(
        later,
        certainty="affected" if earlier.certainty == "affected" else later.certainty,
        reads=sorted({*earlier.reads, *later.reads}),
        read_only=earlier.read_only and later.read_only,
        last_seen=max(earlier.last_seen, later.last_seen),
    )


def _merge_edges(earlier: GraphEdge, later: GraphEdge) -> GraphEdge:
    if not earlier.columns:
        return later
    return replace(later, columns=distinct([*earlier.columns, *(later.columns or ())], _column_key))


def _column_key(column: ColumnLineage) -> Hashable:
    return column.source, column.target, column.type
