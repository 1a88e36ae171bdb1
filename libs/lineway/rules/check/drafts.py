"""Applies the operations of a change in order, and keeps what they have done to each table in the end."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field

from lineway.rules.check.results import REMOVALS, Alter, Change, Define, Move, Operation
from lineway.rules.lineage.column_types import same_type
from lineway.rules.lineage.evidence import Column
from lineway.rules.sql.results import Name, Schema


@dataclass
class Draft:
    """Holds what the change does to the table of one name."""

    name: Name
    files: dict[str, None] = field(default_factory=dict)
    made_first: bool = False  # The change begins by making the table, so it need not be known.
    gone: Change | None = None
    emptied: bool = False  # Its earlier rows went, whatever it holds now.
    definition: Define | None = None
    changes: list[Change] = field(default_factory=list)  # These name each column as it was before the change.
    # This gives the earlier name of each column that was renamed, and None for one that was added.
    former: dict[str, str | None] = field(default_factory=dict)

    @property
    def replaces(self) -> bool:
        """Tells whether the change would succeed if a table of this name existed."""
        return self.definition is not None and (self.emptied or self.definition.replaces)

    def alter(self, change: Change) -> None:
        if change.column is None:
            if change.kind == "dropped":
                self.vacate(change)
            else:
                self.changes.append(change)
            return
        key = change.column.lower()
        if change.kind == "added":
            self.former[key] = None
            self.changes.append(change)
            return
        if (column := self.former.get(key, change.column)) is not None:
            self.changes.append(Change(change.kind, column, change.to))
        if change.kind in REMOVALS:
            self.former.pop(key, None)
        if change.kind == "renamed" and change.to:
            self.former[change.to.lower()] = column

    def vacate(self, how: Change) -> None:
        self.gone, self.emptied, self.definition, self.changes, self.former = how, True, None, [], {}

    def altered(self) -> list[Change]:
        """A column whose name has gone to another one is still there, with other values."""
        found = []
        for change in self.changes:
            key = (change.column or "").lower()
            if change.kind in REMOVALS and key in self.former:
                found.append(Change("recomputed", change.column))
            elif change.kind != "added" or self.former.get(key, "") is None:
                found.append(change)
        return list(dict.fromkeys(found))

    def declared(self, known: Iterable[Column]) -> Iterator[Change]:
        """Compares the columns that a CREATE TABLE declares with those that the table has."""
        assert self.definition is not None
        if self.definition.columns is None:
            yield Change("unknown")
            return
        new = {name.lower(): (name, type_name) for name, type_name in self.definition.columns}
        old = {column.name.lower(): column for column in known if "." not in column.name}
        for key, column in old.items():
            if key not in new:
                yield Change("dropped", column.name)
            elif not same_type(column.type, new[key][1]):
                yield Change("retyped", column.name, new[key][1])
        yield from (Change("added", name) for key, (name, _) in new.items() if key not in old)
        if self.replaces:
            yield Change("rows")


def drafts_of(operations: Iterable[tuple[str, Operation]], key_of: Callable[[Name], Hashable]) -> dict[Hashable, Draft]:
    """Each operation comes with its file. `key_of` gives one key for all names of a table."""
    drafts: dict[Hashable, Draft] = {}

    def draft_of(name: Name, file: str, made: bool = False) -> Draft:
        draft = drafts.setdefault(key_of(name), Draft(name, made_first=made))
        draft.files[file] = None
        return draft

    for file, operation in operations:
        match operation:
            case Alter(table, change):
                draft_of(table, file).alter(change)
            case Define():
                draft = draft_of(operation.table, file, made=True)
                draft.gone, draft.definition = None, operation
            case Move(pairs):
                moving = []
                for old, new in pairs:
                    draft = draft_of(old, file)
                    moving.append((new, draft.definition, draft.changes))
                    draft.vacate(Change("renamed", to=str(new)))
                for new, definition, changes in moving:
                    draft = draft_of(new, file, made=True)
                    draft.gone, draft.emptied, draft.definition = None, True, definition
                    draft.changes, draft.former = [] if definition and not changes else [Change("rows")], {}
    return drafts


def schema_after(schema: Schema, changes: Iterable[Change]) -> Schema:
    listed = [each for each in changes if each.column]
    new_names = {(each.column or "").lower(): each.to for each in listed if each.kind in REMOVALS}
    kept = (new_names.get(name.lower(), name) for name in schema.columns)
    added = [each for each in listed if each.kind == "added"]
    # A column that goes anywhere but at the end is put first, where it lines up with none that does.
    columns = (*(each.column for each in added if each.inserted), *kept, *(each.column for each in added))
    return Schema(tuple(dict.fromkeys(filter(None, columns))), schema.complete)
