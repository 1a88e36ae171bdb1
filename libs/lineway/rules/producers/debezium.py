"""The habits of Debezium (debezium-openlineage).

The connector reports each table as an input, and a transformation reports each topic as an output, in separate events
of one run. By default a topic is named `PREFIX.SCHEMA.TABLE`, or `PREFIX.DATABASE.SCHEMA.TABLE` on SQL Server.
"""

from collections import defaultdict
from collections.abc import Mapping

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address


def pair(inputs: Mapping[int, Address], outputs: Mapping[int, Address]) -> dict[int, set[int]]:
    """Gives, for each topic whose name ends in that of a table, the tables that share the longest such ending."""
    tables = {key: fqn.split(each.name.lower()) for key, each in inputs.items() if each.kind == "table"}
    topics = {key: each.name.lower().split(".") for key, each in outputs.items() if each.kind == "topic"}
    paired: dict[int, set[int]] = {}
    for length in (3, 2, 1):
        # A bare name is too weak to give a second topic to a table that has one.
        taken = set[int]().union(*paired.values()) if length == 1 else ()
        by_ending: dict[tuple[str, ...], set[int]] = defaultdict(set)
        for key, parts in tables.items():
            if len(parts) >= length and key not in taken:
                by_ending[tuple(parts[-length:])].add(key)
        for key, parts in topics.items():
            if key not in paired and (found := by_ending.get(tuple(parts[-length:]))):
                paired[key] = found
    return paired
