"""What a change to an asset or column would affect."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Literal

from lineway.query import blind_spots
from lineway.query.affected_jobs import Effects, affected_jobs, certainty, is_certain, load_owners
from lineway.query.column_names import FoundColumn
from lineway.query.column_path import ColumnPath
from lineway.query.edges import View
from lineway.query.gaps import Reached
from lineway.query.gone_columns import load_gone_columns
from lineway.query.hidden import is_hidden
from lineway.query.hidden_impact import with_hidden
from lineway.query.lookup import Asset, load_assets
from lineway.query.namesakes import undecided_namesakes
from lineway.query.paging import Page
from lineway.query.profiles import asset_profiles
from lineway.query.proposals import Proposal
from lineway.query.replies import AffectedAsset, AffectedColumn, Impact, Masking
from lineway.query.suspected_edges import SuspectedEdges
from lineway.query.walk import DOWN, Effect, Reach, Step, Walk
from lineway.rules.lineage.gone_columns import gone_at
from lineway.store.database import Connection

_EFFECTS: dict[Effect, Literal["direct", "masked", "indirect", "possible"]] = {
    Effect.DIRECT: "direct",
    Effect.MASKED: "masked",
    Effect.INDIRECT: "indirect",
    Effect.POSSIBLE: "possible",
}


async def impact(
    connection: Connection,
    view: View,
    asset: Asset,
    found: FoundColumn | None,
    depth: int,
    page: Page,
    delay: timedelta = timedelta(0),
    proposal: Proposal | None = None,
) -> Impact:
    """`delay` is how long the oldest event has waited that is not stored yet. A `proposal` replaces `found`."""
    column = found.name if found else None
    starts = proposal.columns if proposal else {column: Effect.DIRECT}
    path, suspected = (
        ColumnPath(view, indirect=True, cautious=True, only_masking=True),
        SuspectedEdges(connection, view),
    )
    walk = Walk(connection, view, page, proposal.heeded_by(path.follow) if proposal else path.follow, suspected.steps)
    walked = await walk.go([Reach(asset.id, DOWN, *each) for each in starts.items()], {DOWN: depth})
    page = walk.page
    (steps, cursor), so_far = page.cut(walked), walked[: page.end]
    effects, arrivals = _summary(so_far)

    assets = await load_assets(connection, {asset.id, *arrivals})
    names = {each.id: each.fqn for each in assets.values()}
    ids = list(dict.fromkeys(step.far for step in steps if None not in starts or step.far != asset.id))
    shown = {each.id: each for each in assets.values() if not is_hidden(each.fqn)}
    owners = await load_owners(connection, asset_profiles, [each for each in ids if each in shown])
    affected = [_affected(assets[each], arrivals[each], names, effects[each], owners.get(each, [])) for each in ids]
    effects[asset.id] |= starts
    jobs = await affected_jobs(connection, view, steps, ids if page.start else [asset.id, *ids], effects, names)
    masking = {
        (names[step.near], each.source, names[step.far], each.target, step.edge.pipeline): None
        for step in steps
        for each in step.columns or ()
        if each.masking
    }

    namesakes = await undecided_namesakes(connection, shown.values())
    spots = [blind_spots.UNKNOWN_COLUMN] if found and not found.known else []
    if cursor:
        spots.append(blind_spots.CUT_BY_LIMIT)
    elif await _goes_on(walk):
        spots.append(blind_spots.CUT_BY_DEPTH)
    spots += [spot async for spot in blind_spots.around(connection, view, Reached(assets), delay)]
    spots += [
        *await blind_spots.of_namesakes(connection, namesakes),
        *blind_spots.along(so_far, path, suspected, names),
    ]
    spots = await with_hidden(connection, spots, assets.values())
    gone = view.gone if asset.id in view.gone or not column else await load_gone_columns(connection, [asset.id])
    return Impact(
        asset.fqn,
        column,
        affected,
        jobs,
        [Masking(*each) for each in masking],
        list(dict.fromkeys(other.fqn for _, other in namesakes))[: blind_spots.MAX_OF_A_KIND],
        truncated=cursor is not None,
        next=cursor,
        complete=not spots,
        blind_spots=blind_spots.first_of_each_kind(spots),
        removed_at=gone_at(gone.get(asset.id) or {}, column) if column else None,
    )


def _summary(steps: Sequence[Step]) -> tuple[Effects, dict[int, Step]]:
    """Gives the effects on each asset that is reached, and the first of the most certain steps that reach it."""
    effects: Effects = defaultdict(dict)
    arrivals: dict[int, Step] = {}
    for step in steps:
        if step.far not in arrivals or (is_certain(step) and not is_certain(arrivals[step.far])):
            arrivals[step.far] = step
        for reach in step.reached:
            known = effects[reach.asset]
            known[reach.column] = max(reach.effect, known.get(reach.column, reach.effect))
    return effects, arrivals


async def _goes_on(walk: Walk) -> bool:
    """Tells whether a deeper walk would take another step."""
    if not walk.unexplored:
        return False
    path, suspected = ColumnPath(walk.view, indirect=True, cautious=True), SuspectedEdges(walk.connection, walk.view)
    probe = Walk(walk.connection, walk.view, Page(0, 0), path.follow, suspected.steps)
    return bool(await probe.go(walk.unexplored, {DOWN: 1}))


def _affected(
    asset: Asset, arrival: Step, names: Mapping[int, str], effects: Mapping[str | None, Effect], owners: list[str]
) -> AffectedAsset:
    return AffectedAsset(
        asset.fqn,
        asset.kind,
        arrival.depth,
        certainty(any(effects.values())),
        names[arrival.near],
        arrival.edge.pipeline,
        [AffectedColumn(name, _EFFECTS[effect]) for name, effect in effects.items() if name is not None],
        certainty(effects[None]) if None in effects else None,
        owners,
    )
