"""The habits of Trino's listener (plugin/trino-openlineage, OpenLineageListener.java).

An input's `schema` lists just the columns that the query names (`buildInputs`), so no other column can matter to it.
`columnLineage.dataset` lists what the optimised plan scans (`buildOutputs`). That includes tables behind a view and
pushed-down queries, and lacks pushed-down filters, so it is not used. An empty `inputFields` may be a constant, but
also the result of a MERGE or an UNNEST.
"""

from collections.abc import Iterable

from lineway.rules.producers.operations import CHANGING, Operation, first_word


def operation(sql: str) -> Operation:
    """Trino sends no life cycle, and its `query_type` is INSERT even for CREATE TABLE AS, so only the SQL can tell."""
    word = first_word(sql)
    if word in ("create", "refresh"):
        return Operation.UNSTATED
    return Operation.CHANGE if word in CHANGING else Operation.APPEND


def columns_read(schema: Iterable[tuple[str, str | None]]) -> tuple[str, ...] | None:
    """`schema` holds an input's columns with their types. The listener gives no types, so a typed one is another's."""
    types = dict(schema)
    return None if any(types.values()) else tuple(sorted(types))
