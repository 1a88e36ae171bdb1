"""Works out an asset's columns from all that was said of them.

A writer's typed schema and a catalog's are complete. A reader's is partial, and so are the columns that a writer only
documents or traces. To add the result columns of SQL that makes a table, describe them in the role `CATALOG`.
"""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from lineway.rules.lineage.descriptions import Description, in_order
from lineway.rules.lineage.evidence import Column
from lineway.rules.lineage.facts import NOTHING, Role

# Spark lists these beside the columns of what it reads: the first for files, and the others for Iceberg.
_HIDDEN = frozenset({"_metadata", "_file", "_spec_id"})
# A table may really have columns of these names, so they count as hidden only beside Iceberg's `_file`.
_HIDDEN_BESIDE_FILE = frozenset({"_pos", "_partition", "_deleted", "_row_id", "_last_updated_sequence_number"})

Columns = dict[str, Column]  # The keys are those of `by_key`.


class Schema(NamedTuple):
    columns: list[Column]
    complete: bool  # The asset is known to have no other columns.


def schema_at(descriptions: Iterable[Description], time: datetime | None = None) -> Schema:
    """Returns the schema that held at `time`, or that holds now."""
    state = SchemaState()
    for each in in_order(descriptions, time):
        state.take(each)
    return state.schema()


def nearest_schema(descriptions: Sequence[Description], time: datetime) -> Schema:
    """Returns the complete schema at `time`, else the first complete one after it, else the nearest partial one."""
    then = schema_at(descriptions, time) if any(each.first_seen <= time for each in descriptions) else Schema([], False)
    if then.complete:
        return then
    if later := [each.first_seen for each in in_order(descriptions) if each.first_seen > time and is_complete(each)]:
        return schema_at(descriptions, min(later))
    return then if then.columns else schema_at(descriptions)


def columns_ever_named(descriptions: Iterable[Description]) -> list[str]:
    """Lists every column that anyone has named at any time, whether or not the asset still has it."""
    named: Columns = {}
    for each in sorted(descriptions, key=lambda each: (each.last_seen, each.tiebreak)):
        named |= by_key(map(Column, each.profile.mapped_columns or ())) | _listed(each)
    return [column.name for column in named.values()]


def is_complete(description: Description) -> bool:
    columns, role = description.profile.columns, description.role
    if columns is None or role == Role.READER:
        return False
    return role in (Role.CATALOG, Role.PERSON) or not columns or any(column.type for column in columns)


def by_key(columns: Iterable[Column]) -> Columns:
    """Producers differ in case, so the key ignores it, unless one list has two columns that differ in nothing else."""
    found: Columns = {}
    for column in columns:
        if found.setdefault(column.name.lower(), column).name != column.name:
            found.setdefault(f"\0{column.name}", column)
    return found


class _PartialSchemas:
    """Adds up the columns that each job listed last."""

    def __init__(self) -> None:
        self.columns: Columns = {}
        self._by_job: dict[int, Columns] = {}
        self._listings: dict[str, int] = {}  # This counts the jobs that list each column.

    def take(self, job: int, listed: Columns) -> None:
        for key in listed:
            self._listings[key] = self._listings.get(key, 0) + 1
        for key in self._by_job.get(job, ()):
            self._listings[key] -= 1
            if not self._listings[key]:
                del self.columns[key]
        self._by_job[job] = listed
        self.columns |= _adding_to(self.columns, listed)


class SchemaState:
    """Holds what is known of the columns after some descriptions, which must come oldest first."""

    def __init__(self) -> None:
        self.whole: Columns | None = None  # This is the complete schema.
        # Since then, writers have named these in column lineage, and have listed those without types, as dbt does.
        self.traced, self._documented = _PartialSchemas(), _PartialSchemas()
        self._read = _PartialSchemas()
        self._written: dict[int, Columns] = {}  # This is each job's last complete schema.
        self._dropped = False
        self._notes: dict[str, str] = {}
        self._readers_notes: dict[str, str] = {}

    def take(self, description: Description) -> None:
        profile, job, listed = description.profile, description.job, _listed(description)
        reader = description.role == Role.READER
        notes = self._readers_notes if reader else self._notes
        notes |= {key: column.description for key, column in listed.items() if column.description}
        if is_complete(description):
            self._take_complete(description, listed)
        elif not reader:
            if profile.mapped_columns:
                self.traced.take(job, by_key(map(Column, profile.mapped_columns)))
            if profile.columns is not None:
                self._documented.take(job, listed)
        elif profile.columns is not None:
            self._read.take(job, listed)
        if profile.dropped and not reader:
            self._dropped = True

    def columns(self) -> Columns:
        """Gives the complete schema and what writers have named since. Without one, all partial schemas add up."""
        written = self.traced.columns | self._documented.columns
        if self.whole is None:
            return written | _adding_to(written, self._read.columns)
        return self.whole | _adding_to(self.whole, written)

    def schema(self) -> Schema:
        columns = self.columns()
        return Schema(self.with_notes(columns), self.whole is not None and len(columns) == len(self.whole))

    def with_notes(self, columns: Columns) -> list[Column]:
        """Gives each column its newest description. A reader's counts only where there is no other."""
        notes = self._readers_notes | self._notes
        return [
            column if column.description == notes.get(key) else Column(column.name, column.type, notes.get(key))
            for key, column in columns.items()
        ]

    def _take_complete(self, description: Description, listed: Columns) -> None:
        before, profile = self.whole or {}, description.profile
        if description.role in (Role.CATALOG, Role.PERSON):
            listed = _with_details(listed, before)
        if self._dropped or not listed or _replaces(description):
            self.whole = listed
        else:
            # The write may be an append. Unless it is known to be one, a column is gone if its job stops listing it.
            gone = () if profile.appended else self._written.get(description.job, {}).keys() - listed.keys()
            kept = {key: column for key, column in before.items() if key not in gone}
            self.whole = listed if kept.keys() <= listed.keys() else kept | listed
        self._written[description.job], self._dropped = listed, False
        self.traced, self._documented = _PartialSchemas(), _PartialSchemas()


def _adding_to(known: Columns, listed: Columns) -> Columns:
    """Leaves out those of `listed` that are known already and have no type to add."""
    return {key: column for key, column in listed.items() if column.type or key not in known}


def _replaces(description: Description) -> bool:
    """A job's write replaces the schema if it states a change of the table's life cycle that is no append."""
    profile = description.profile
    if description.role != Role.WRITER or description.job == NOTHING:
        return True
    return profile.dropped is not None and not profile.appended


def _listed(description: Description) -> Columns:
    """A writer that lists a hidden column's name has really stored it, so only a reader's are left out."""
    listed = by_key(description.profile.columns or ())
    if description.role != Role.READER or _HIDDEN.isdisjoint(listed):
        return listed
    hidden = _HIDDEN | _HIDDEN_BESIDE_FILE if "_file" in listed else _HIDDEN
    return {key: column for key, column in listed.items() if key.partition(".")[0] not in hidden}


def _with_details(listed: Columns, before: Columns) -> Columns:
    """A catalog may give no types, and lists no nested fields, so those that were known stay."""
    nested: dict[str, Columns] = {}
    for key, column in before.items():
        if (parent := key.partition(".")[0]) != key and parent in before:
            nested.setdefault(parent, {})[key] = column
    with_fields = {key.partition(".")[0] for key in listed if "." in key}
    found: Columns = {}
    for key, column in listed.items():
        untyped = not column.type and key in before
        found[key] = Column(column.name, before[key].type, column.description) if untyped else column
        if key in nested and key not in with_fields:
            found |= nested[key]
    return found
