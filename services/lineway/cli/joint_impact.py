"""Makes one answer from the impacts of several changes."""

from collections.abc import Sequence

from msgspec import json
from msgspec.structs import replace

from lineway.client.joining import distinct, join_jobs
from lineway.client.replies import AffectedAsset, AffectedColumn, Impact

_STRONGEST_FIRST = ["direct", "masked", "indirect", "possible", "affected", "may be affected", None]


def joint_impact(impacts: Sequence[Impact]) -> Impact:
    """Its `asset` lists all that were asked about. It is complete only if each of them is."""
    if len(impacts) == 1:
        return impacts[0]
    return Impact(
        asset=", ".join(map(subject, impacts)),
        column=None,
        assets=distinct((asset for each in impacts for asset in each.assets), lambda asset: asset.fqn, _merge_assets),
        jobs=join_jobs(job for each in impacts for job in each.jobs),
        masking=distinct((masking for each in impacts for masking in each.masking), json.encode),
        namesakes=list(dict.fromkeys(name for each in impacts for name in each.namesakes)),
        truncated=any(each.truncated for each in impacts),
        next=None,
        complete=all(each.complete for each in impacts),
        blind_spots=distinct((spot for each in impacts for spot in each.blind_spots), json.encode),
        removed_at=None,
    )


def subject(impact: Impact) -> str:
    return ".".join(filter(None, [impact.asset, impact.column]))


def _merge_assets(one: AffectedAsset, other: AffectedAsset) -> AffectedAsset:
    """The asset keeps the path of the more certain change, or else of the nearer."""
    return replace(
        min(one, other, key=lambda asset: (_STRONGEST_FIRST.index(asset.certainty), asset.depth)),
        columns=distinct([*one.columns, *other.columns], lambda column: column.name, _stronger),
        other_columns=min(one.other_columns, other.other_columns, key=_STRONGEST_FIRST.index),
    )


def _stronger(one: AffectedColumn, other: AffectedColumn) -> AffectedColumn:
    return min(one, other, key=lambda column: _STRONGEST_FIRST.index(column.effect))
