"""What the reads of tags return."""

from typing import Annotated

from lineway.query.replies import BlindSpot, Next, Reply, note
from lineway.rules.lineage.tags import TagSource


class Via(Reply):
    asset: str
    column: str | None
    pipeline: str


class TaggedColumn(Reply):
    asset: str
    column: Annotated[str | None, note("Null stands for the whole asset.")]
    inherited: Annotated[bool, note("It has the tag only because tagged values flow into it.")]
    sources: Annotated[list[TagSource], note("What gave it the tag, unless that is inherited.")]
    depth: Annotated[int, note("Edges from the nearest place that has the tag of its own.")]
    via: Annotated[Via | None, note("The step before it on a shortest path. That place is listed earlier.")]


class Tagged(Reply):
    """All but `columns` and `next` holds for this page and those before it."""

    tag: str
    columns: list[TaggedColumn]
    masked: Annotated[list[TaggedColumn], note("These get the tagged values only after masking.")]
    stopped: Annotated[list[TaggedColumn], note("These would inherit the tag, had a person not stopped it.")]
    untraced: Annotated[list[TaggedColumn], note("These may inherit it. Where `column` is null, any column may.")]
    complete: Annotated[bool, note("True only if there is no blind spot, so that the tag can be nowhere else.")]
    blind_spots: Annotated[list[BlindSpot], note("The first 50 of each kind.")]
    next: Next


class HeldTag(TaggedColumn):
    tag: str


class TagStop(Reply):
    tag: str
    column: str | None


class AssetTags(Reply):
    tags: list[HeldTag]
    stops: list[TagStop]


class TagNames(Reply):
    tags: Annotated[list[str], note("A tag that an asset had only earlier is among them.")]
