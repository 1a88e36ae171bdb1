"""The reads that find assets and describe them."""

from collections.abc import Iterable
from typing import Literal, TypeVar

from lineway.base.errors import LinewayError, NotFoundError
from lineway.client import replies
from lineway.client.connection import PREFIX, Connection, Time

_Scan = TypeVar("_Scan", replies.UnreadAssets, replies.UnusedColumns)


class AssetReads(Connection):
    def search(
        self, words: str, *, type: Literal["asset", "column", "pipeline"] | None = None, limit: int | None = None
    ) -> replies.SearchHits:
        """Find what has all the words in its name, tags, owners or description."""
        return self._list(replies.SearchHits, "/search", "hits", limit, q=words, type=type)

    def names(self, ending: str, *, limit: int | None = None) -> replies.Hits:
        """List the assets whose names have this ending; if there are none, such columns; then such pipelines."""
        return self._list(replies.Hits, "/names", "hits", limit, ending=ending)

    def find(self, ending: str) -> replies.Hit:
        """Return the one asset, column or pipeline whose name has this ending, such as `sales.orders`."""
        found = self.names(ending, limit=20)
        return only_hit(ending, found.hits, more=bool(found.next))

    def short_names(self, assets: Iterable[str] = (), pipelines: Iterable[str] = ()) -> replies.ShortNames:
        """For each of up to 1,000 FQNs, return the shortest ending that `find` takes for it."""
        names = {"assets": list(assets), "pipelines": list(pipelines)}
        return self._request(replies.ShortNames, "POST", f"{PREFIX}/names/short", json=names)

    def asset(self, asset: str, *, at: Time | None = None) -> replies.AssetDetail:
        """Return an asset's columns, description, owners and tags."""
        return self._get(replies.AssetDetail, "/asset", fqn=asset, at=at)

    def asset_schemas(self, asset: str, *, limit: int | None = None) -> replies.SchemaHistory:
        """List the schemas that an asset has had, newest first."""
        return self._list(replies.SchemaHistory, "/asset/schemas", "versions", limit, fqn=asset)

    def asset_tags(self, asset: str, column: str | None = None) -> replies.AssetTags:
        """List the tags of an asset and its columns, or of one column, inherited ones included."""
        return self._get(replies.AssetTags, "/asset/tags", fqn=asset, column=column)

    def tags(self) -> replies.TagNames:
        """List the names of all tags."""
        return self._get(replies.TagNames, "/tags")

    def diagnosis(self, asset: str) -> replies.Diagnosis:
        """Return an asset's state, and the first causes upstream of all that is wrong."""
        return self._get(replies.Diagnosis, "/diagnosis", asset=asset)

    def browse(self, under: str = "", *, limit: int | None = None) -> replies.Children:
        """List the services and buckets, or what is directly under one of the groups that this has given."""
        return self._list(replies.Children, "/browse", "children", limit, under=under)

    def troubles(self, *, limit: int = 1000) -> replies.CurrentTroubles:
        """List the assets that have trouble of their own, once for each cause, gravest first."""
        return self._get(replies.CurrentTroubles, "/troubles", limit=limit)

    def unused(self, *, days: int = 30, limit: int | None = None) -> replies.UnreadAssets:
        """List the assets that jobs write and none has read for `days`. Each list may run a page past `limit`."""
        return _scanned(self._pages(replies.UnreadAssets, "/unused", days=days), limit)

    def unused_columns(self, asset: str | None = None, *, limit: int | None = None) -> replies.UnusedColumns:
        """List the columns that no job uses, by asset. Each list may run a page past `limit`."""
        return _scanned(self._pages(replies.UnusedColumns, "/unused/columns", asset=asset), limit)


def only_hit(ending: str, hits: list[replies.Hit], more: bool = False) -> replies.Hit:
    if not hits:
        raise NotFoundError(f"No name ends in {ending!r}")
    if len(hits) > 1:
        raise LinewayError(f"Several names end in {ending!r}; give more of it:{listed(hits)}" + "\n  ..." * more)
    return hits[0]


def title(hit: replies.Hit) -> str:
    return ".".join(filter(None, (hit.fqn, hit.column)))


def listed(hits: list[replies.Hit]) -> str:
    """Return an indented line for each hit. Pipelines that share an FQN are given as NAMESPACE/NAME."""
    titles = list(map(title, hits))
    names = (
        f"{hit.namespace}/{hit.name}" if hit.type == "pipeline" and titles.count(whole) > 1 else whole
        for hit, whole in zip(hits, titles, strict=True)
    )
    return "".join(f"\n  {name if name.isprintable() else ascii(name)[1:-1]}" for name in names)


def _scanned(pages: Iterable[_Scan], limit: int | None) -> _Scan:
    """A page looks at a fixed number of assets, so it may list none and still have a next."""
    joined = next(rest := iter(pages))
    while joined.next and (limit is None or max(len(joined.assets), len(joined.undecided)) < limit):
        page = next(rest)
        joined.assets += page.assets
        joined.undecided += page.undecided
        joined.next = page.next
    return joined
