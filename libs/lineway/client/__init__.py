"""The Python client of Lineway's API: `Lineway(url, token).impact(asset)`. See docs/python.md."""

from lineway.base.errors import (
    ConflictError,
    ForbiddenError,
    LinewayError,
    NotFoundError,
    TooLargeError,
    UnauthorizedError,
    UnavailableError,
)
from lineway.client.admin_reads import AdminReads
from lineway.client.asset_reads import AssetReads
from lineway.client.graph_reads import GraphReads
from lineway.client.run_reads import RunReads

__all__ = [
    "ConflictError",
    "ForbiddenError",
    "Lineway",
    "LinewayError",
    "NotFoundError",
    "TooLargeError",
    "UnauthorizedError",
    "UnavailableError",
]


class Lineway(GraphReads, AssetReads, RunReads, AdminReads):
    """Has a method for each read of the API. Assets and pipelines go by their FQNs, which `find` gives.

    A method that takes `limit` fetches pages until it has that many items, or all of them, and joins them into one
    reply. Its `next` is None unless there are more.
    """
