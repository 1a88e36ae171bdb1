"""Gives the blind spots of impact that need no walk: signs that some assets have readers which no edge shows."""

from collections.abc import Collection
from datetime import timedelta

from lineway.query import blind_spots
from lineway.query.edges import View
from lineway.query.gaps import Reached
from lineway.query.hidden import is_hidden
from lineway.query.hidden_impact import with_hidden
from lineway.query.lookup import Asset
from lineway.query.namesakes import undecided_namesakes
from lineway.query.replies import BlindSpot
from lineway.store.database import Connection


async def unseen_readers(
    connection: Connection, view: View, assets: Collection[Asset], delay: timedelta
) -> list[BlindSpot]:
    """`delay` is how long the oldest event has waited that is not stored yet."""
    reached = Reached({each.id: each for each in assets})
    spots = [spot async for spot in blind_spots.around(connection, view, reached, delay)]
    spots += await blind_spots.of_namesakes(connection, await undecided_namesakes(connection, assets))
    return await with_hidden(connection, spots, [each for each in assets if not is_hidden(each.fqn)])
