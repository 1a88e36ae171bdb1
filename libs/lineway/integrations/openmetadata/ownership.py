"""Which parts of a record in OpenMetadata are Lineway's, and what the record becomes when those change.

OpenMetadata does not say who made a column pair, and a write replaces the whole record. So Lineway keeps a hash of
each part that it wrote, and any other part is someone else's.
"""

from typing import NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from lineway.integrations.openmetadata.entities import Reference
from lineway.integrations.openmetadata.records import SOURCE, Details, column_lineage, pairs_of
from lineway.rules.naming.ids import name_id

_FIELDS = ("description", "pipeline", "sql_query")


class OwnedRecord(Struct, array_like=True):
    """A record that Lineway has written, with the hash of each part that it wrote."""

    source: Reference
    target: Reference
    parts: set[int]
    # This is false while the first write may not have arrived.
    confirmed: bool = True


class Merged(NamedTuple):
    record: Details | None  # It is None if there should be no edge.
    parts: set[int]  # These are the hashes of the record's parts that are Lineway's.


def parts_of(record: Details) -> set[int]:
    fields = {_field_part(record, name) for name in _FIELDS if getattr(record, name)}
    return fields | {name_id(*pair) for pair in pairs_of(record.columns_lineage)}


def is_ours(found: Details, owned: OwnedRecord | None) -> bool:
    """Whoever saves the record under another source takes it over."""
    if owned is None or found.source != SOURCE:
        return False
    return owned.confirmed or _field_part(found, "description") in owned.parts


def adopted_parts(found: Details, wanted: Details) -> set[int]:
    """Column pairs that Lineway does not know may have been drawn by hand, so they stay someone else's."""
    known = {pair[:2] for pair in pairs_of(wanted.columns_lineage)}
    shared = column_lineage(pair for pair in pairs_of(found.columns_lineage) if pair[:2] in known)
    # Lineway cannot replace a pipeline or query that it does not have.
    kept = {name: None for name in _FIELDS if not getattr(wanted, name)}
    return parts_of(replace(found, columns_lineage=shared, **kept))


def merge(found: Details | None, owned: set[int], wanted: Details | None) -> Merged:
    """Replace the `owned` parts of `found` with `wanted`, wherever nobody else has put something."""
    found = found or Details(source=SOURCE)
    pairs = [pair for pair in pairs_of(found.columns_lineage) if name_id(*pair) not in owned]
    cleared = {name: None for name in _FIELDS if _field_part(found, name) in owned}
    theirs = replace(found, columns_lineage=column_lineage(pairs), **cleared)
    if wanted is None:
        # A query alone keeps no edge: OpenMetadata writes one itself when a column is renamed.
        return Merged(theirs if pairs or theirs.description or theirs.pipeline else None, set())
    taken = {pair[:2] for pair in pairs}
    pairs += [pair for pair in pairs_of(wanted.columns_lineage) if pair[:2] not in taken]
    filled = {name: getattr(theirs, name) or getattr(wanted, name) for name in _FIELDS}
    record = replace(theirs, columns_lineage=column_lineage(pairs), **filled)
    return Merged(record, parts_of(record) - parts_of(theirs))


def _field_part(record: Details, name: str) -> int:
    value = getattr(record, name)
    return name_id(name, value.id if isinstance(value, Reference) else value)
