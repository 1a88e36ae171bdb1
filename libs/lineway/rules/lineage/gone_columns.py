"""Finds the columns that an asset once had, and has lost to a write that replaced its schema or to the catalog."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from lineway.rules.lineage.descriptions import Description, in_order
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schemas import SchemaState, is_complete

GoneColumns = Mapping[str, datetime]  # The keys are in lower case, and each value says when the column went.


def gone_columns(descriptions: Iterable[Description], time: datetime | None = None) -> dict[str, datetime]:
    """A column that only readers have listed does not count: it may be one that their engine adds."""
    state = SchemaState()
    last_named: dict[str, datetime] = {}
    gone: dict[str, datetime] = {}
    for each in in_order((each for each in descriptions if each.role != Role.READER), time):
        state.take(each)
        profile = each.profile
        for name in (*(column.name for column in profile.columns or ()), *(profile.mapped_columns or ())):
            last_named[name.lower()] = each.last_seen
            gone.pop(name.lower(), None)
        if profile.columns and is_complete(each) and not profile.appended:
            for name in _lacking(last_named.keys() - gone.keys(), state.columns().keys()):
                gone[name] = each.first_seen if each.first_seen > last_named[name] else each.last_seen
    return gone


def gone_at(gone: GoneColumns, column: str) -> datetime | None:
    """A field is gone with the struct that holds it."""
    name = column.lower()
    return gone.get(name) or gone.get(name.partition(".")[0])


def _lacking(named: Iterable[str], present: Iterable[str]) -> list[str]:
    """A struct that is listed without fields may still have them, and a field may be listed without its struct."""
    names = set(present)
    structs = {name.partition(".")[0] for name in names if "." in name}
    return [
        name
        for name in named
        if name not in names
        and name not in structs
        and ((top := name.partition(".")[0]) in structs or top not in names)
    ]
