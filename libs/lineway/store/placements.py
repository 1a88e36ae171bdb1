"""A placement puts a run in another pipeline than its own events name, because of its ancestors or of a rule."""

from collections.abc import Collection
from typing import NamedTuple

from lineway.rules.naming.ids import fqn_key, name_id
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.pipelines import pipeline_id, pipeline_label
from lineway.store.database import Connection
from lineway.store.rows import reader


class Placement(NamedTuple):
    id: int
    unruled: int  # This is the id of the pipeline that `namespace` and `name` give.
    pipeline: int
    label_key: int  # It finds the pipeline by the name that it had before the rule.
    namespace: str
    name: str
    ruled_name: str | None  # This is set if one of `pipelineRules` matches.


_read_placement = reader(Placement)


def placement_in(namespace: str, name: str, rules: PipelineRules) -> Placement:
    ruled_name = rules.name_for(namespace, name)
    return Placement(
        name_id("placement", namespace, name, ruled_name),
        pipeline_id(namespace, name),
        pipeline_id(namespace, ruled_name or name),
        fqn_key(pipeline_label(namespace, name)),
        namespace,
        name,
        ruled_name,
    )


async def load_placements(connection: Connection, ids: Collection[int]) -> dict[int, Placement]:
    rows = await connection.fetch("SELECT * FROM placement WHERE id = ANY ($1)", ids) if ids else []
    return {row["id"]: _read_placement(row) for row in rows}


async def save_placements(connection: Connection, placements: Collection[Placement]) -> None:
    await connection.execute(
        "INSERT INTO placement SELECT * FROM unnest($1::placement[]) ON CONFLICT DO NOTHING", sorted(placements)
    )
