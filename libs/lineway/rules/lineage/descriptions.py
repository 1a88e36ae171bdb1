"""Decides whose word counts about an asset or job. For its columns, see `schemas`."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from lineway.rules.lineage.evidence import Profile
from lineway.rules.lineage.facts import Role, trusted_until

_SUMMARISED = ("description", "owners", "tags", "location", "type", "storage")
_AUTHORITY = {Role.READER: 0, Role.CATALOG: 1, Role.PERSON: 1, Role.WRITER: 2, Role.UNKNOWN: 2}


class Description(NamedTuple):
    """Says that someone gave this profile at `first_seen`, at `last_seen`, and perhaps in between."""

    role: Role
    job: int  # This only tells jobs apart, and jobs that said the same may share it. 0 means that no job said it.
    first_seen: datetime
    last_seen: datetime
    profile: Profile
    tiebreak: int = 0  # This orders descriptions whose times are equal. It must not depend on the order of arrival.


def in_order(descriptions: Iterable[Description], time: datetime | None = None) -> list[Description]:
    """Returns what had been said by `time`, or by now, with what was said last at the end.

    A description that was given both before and after `time` counts as given at that time.
    """
    horizon, said = trusted_until(), []
    time = min(time or horizon, horizon)
    for each in descriptions:
        if each.last_seen <= time:
            said.append(each)
        elif each.first_seen <= time:
            said.append(each._replace(last_seen=time if each.last_seen <= horizon else each.first_seen))
    return sorted(said, key=lambda each: (each.last_seen, each.first_seen, each.tiebreak, each.role, each.job))


def summary(descriptions: Iterable[Description]) -> Profile:
    """Gives today's description, owners, tags and so on: the writers' newest, else the catalog's, else the readers'."""
    said: dict[str, Any] = {}
    for each in sorted(in_order(descriptions), key=lambda each: _AUTHORITY[each.role]):
        said |= {name: value for name in _SUMMARISED if (value := getattr(each.profile, name)) is not None}
    return Profile(**said)


def dropped_at(descriptions: Iterable[Description]) -> datetime | None:
    """Returns when the asset was dropped, unless it has come back since. A reader cannot drop it or bring it back."""
    said = in_order(each for each in descriptions if each.profile.dropped is not None and each.role != Role.READER)
    return said[-1].last_seen if said and said[-1].profile.dropped else None
