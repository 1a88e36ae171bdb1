"""How far publishing has come, and what it had to leave out."""

from datetime import datetime
from typing import Literal

from pydantic import Field

from lineway.base.models import Model
from lineway.store.database import Connection, load_queries

Reason = Literal["notInCatalog", "notFound", "foreignEdge", "unknownColumns", "noPipeline", "refused"]
PUBLISHER_LOCK = 0x4C57_4F4D
_SQL = load_queries(__file__)
_LISTED_PER_REASON = 50


class Unpublished(Model):
    source: str
    target: str
    reason: Reason = Field(description="With `unknownColumns` and `noPipeline` the rest of the edge is published.")
    message: str


class Publishing(Model):
    configured: bool = Field(description="Whether `lineway publish` has ever run on this database.")
    running: bool = Field(False, description="Whether a publisher is connected now.")
    url: str | None = None
    position: int | None = Field(None, description="The version of the graph that was last published in full.")
    graph_position: int = Field(0, description="The graph's version now. It rises with every batch of events.")
    finished_at: datetime | None = Field(None, description="When `position` was reached.")
    pending: int = Field(0, description="Pairs of assets found to differ, and not dealt with yet.")
    published: int = Field(0, description="Edges in OpenMetadata that are Lineway's.")
    outage: str | None = Field(None, description="What the publisher is waiting for.")
    problem_counts: dict[Reason, int] = Field({})
    problems: list[Unpublished] = Field([], description=f"At most {_LISTED_PER_REASON} for each reason.")


async def read_publishing(connection: Connection) -> Publishing:
    state = await connection.fetchrow(_SQL["state"], PUBLISHER_LOCK)
    if state is None:
        return Publishing(configured=False)
    counts = {row["reason"]: row["count"] for row in await connection.fetch(_SQL["counts"])}
    problems = await connection.fetch(_SQL["problems"], list(counts), _LISTED_PER_REASON)
    return Publishing(
        configured=True, problem_counts=counts, problems=[Unpublished(**row) for row in problems], **state
    )
