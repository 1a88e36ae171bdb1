"""Works out how an asset's columns have changed. That two producers describe one table differently is no change."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from lineway.rules.lineage.column_types import same_type
from lineway.rules.lineage.descriptions import Description, in_order
from lineway.rules.lineage.evidence import Column
from lineway.rules.lineage.facts import Role
from lineway.rules.lineage.schemas import Columns, SchemaState, by_key, is_complete

Retyping = tuple[str, str | None, str | None]  # This is a column's name, its old type and its new type.


@dataclass(slots=True)
class Version:
    first_seen: datetime
    last_seen: datetime
    columns: list[Column]
    complete: bool
    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)
    no_longer_seen: list[str] = field(default_factory=list)  # Only partial schemas had listed these.
    retyped: list[Retyping] = field(default_factory=list)
    is_change: bool = False  # If it is not, the version only shows that more has become known.
    # This is set if the asset went back to an earlier schema. That happened between this time and `first_seen`.
    returned_after: datetime | None = None


def schema_versions(descriptions: Iterable[Description]) -> list[Version]:
    """Lists the schemas in order, as far as the first and last time of each description show them."""
    said = in_order(each for each in descriptions if _bears_on_columns(each))
    moments = [(each.first_seen, each) for each in said]
    moments += [(each.last_seen, each) for each in said if each.last_seen > each.first_seen]
    history, state = _History(), SchemaState()
    for time, each in sorted(moments, key=lambda moment: moment[0]):
        if state.whole is None or is_complete(each):
            state.take(each)
            history.note(state, each, time)
        elif each.profile.dropped:
            state.take(each)
    # The last version must agree with `schema_at`, which goes by the last times alone.
    today = SchemaState()
    for each in said:
        today.take(each)
    if deciding := [each for each in said if is_complete(each)] or said:
        history.note(today, deciding[-1], deciding[-1].last_seen)
    return history.versions


def _bears_on_columns(description: Description) -> bool:
    profile = description.profile
    return profile.columns is not None or bool(profile.mapped_columns or profile.dropped)


class _History:
    def __init__(self) -> None:
        self.versions: list[Version] = []
        self._columns: Columns = {}
        self._traced: set[str] = set()
        self._types: dict[int, dict[str, str]] = {}  # These are the last types from each source; see `_source`.
        self._jobs: set[int] = set()
        # This description began the last version, which was last seen to hold at this time.
        self._begun_by: Description | None = None
        self._held_at: datetime | None = None

    def note(self, state: SchemaState, cause: Description, time: datetime) -> None:
        """Adds a version if `state` differs from the last one."""
        complete, before = state.whole is not None, self._columns
        after = self._columns = state.columns() if state.whole is None else state.whole
        if not after and not complete and not self.versions:
            return
        version = Version(time, cause.last_seen, state.with_notes(after), complete)
        version.retyped = self._retyped(before, after, cause)
        last = self.versions[-1] if self.versions else None
        if last:
            version.added = [after[key].name for key in _only_in(after, before)]
            for key in _only_in(before, after):
                certain = last.complete or key in self._traced
                (version.removed if certain else version.no_longer_seen).append(before[key].name)
            # Partial schemas show a change only where a job lists something else than it did.
            version.is_change = last.complete or (not complete and cause.job in self._jobs)
        self._jobs.add(cause.job)
        self._traced = set(state.traced.columns)
        if not last or version.added or version.removed or version.no_longer_seen or version.retyped:
            version.returned_after = self._held_at if time > cause.first_seen else None
            self.versions.append(version)
            self._begun_by, self._held_at = cause, time
            return
        if cause is self._begun_by or by_key(cause.profile.columns or ()).keys() == after.keys():
            self._held_at = time
        last.complete = complete
        if cause.last_seen >= last.last_seen:
            last.last_seen, last.columns = cause.last_seen, version.columns

    def _retyped(self, before: Columns, after: Columns, cause: Description) -> list[Retyping]:
        """Engines have types of their own, so a type is compared only with the last one from a like source."""
        known = self._types.setdefault(_source(cause), {})
        retyped: list[Retyping] = []
        listed = {column.name.lower() for column in cause.profile.columns or () if column.type}
        for key, column in after.items():
            if column.type and key in listed:
                if key in before and not same_type(known.get(key), column.type):
                    retyped.append((column.name, known.get(key), column.type))
                known[key] = column.type
        return retyped


def _source(description: Description) -> int:
    """Returns a key for those whose types are comparable: one reading job, all writers, or the catalog."""
    if description.role == Role.READER:
        return description.job
    return Role.CATALOG if description.role in (Role.CATALOG, Role.PERSON) else Role.WRITER


def _only_in(one: Columns, other: Columns) -> list[str]:
    """Leaves out the fields of a column that `other` has too, but lists without any fields."""
    with_fields = {key.partition(".")[0] for key in other if "." in key}
    return [
        key
        for key in one
        if key not in other and ((top := key.partition(".")[0]) in with_fields or top not in other or top not in one)
    ]
