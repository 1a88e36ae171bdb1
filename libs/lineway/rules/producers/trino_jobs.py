"""Names the job of a Trino query, which the listener (OpenLineageListener.java) names by the query's id."""

import re

from msgspec import Struct

from lineway.rules.naming.ids import storable
from lineway.rules.openlineage.events import Name
from lineway.rules.openlineage.facets import Facets, read

ANYONES_QUERIES = "queries"
_QUERY_ID = re.compile(r"\d{8}_\d{6}_\d{5,12}_[a-z0-9]{5}")


class _QueryContext(Struct):
    user: Name | None = None
    source: Name | None = None


def is_named_by_query_id(job_name: str) -> bool:
    """A name that an admin has set by `job.name-format` is left alone, unless it holds the id."""
    return _QUERY_ID.search(job_name) is not None


def query_sender(run_facets: Facets) -> str | None:
    """Returns the query's user, or else its source. Trino gives them from release 477 on."""
    context = read(run_facets, "trino_query_context", _QueryContext)
    sender = context and (context.user or context.source)
    return storable(sender) if sender else None
