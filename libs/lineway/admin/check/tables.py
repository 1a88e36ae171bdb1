"""Works out what a change does to each table: it places the table, and compares its new query with the last one."""

from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter

from asyncpg import Record
from msgspec.structs import replace

from lineway.admin.check import blind_spots
from lineway.admin.sql_preview import ask
from lineway.query.definitions import last_definition, load_writers, tables_of_file
from lineway.query.hidden import caller_is_restricted
from lineway.query.replies import BlindSpot
from lineway.query.scripts_using import LoadedScript
from lineway.query.sql_tables import find_tables
from lineway.rules.check.drafts import Draft, drafts_of, schema_after
from lineway.rules.check.results import Change, Comparing, Define, Difference, Move, Operation, Source
from lineway.rules.lineage import schemas
from lineway.rules.lineage.evidence import decode
from lineway.rules.reading.locating import TARGET
from lineway.rules.reading.questions import Question
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.results import Name, Schema
from lineway.store.database import Connection
from lineway.store.descriptions import load_descriptions

_NOTHING_KNOWN = schemas.Schema([], complete=False)


@dataclass
class Table:
    draft: Draft
    asset: int | None
    fqn: str | None
    writers: Sequence[Record]
    changes: list[Change] = field(default_factory=list)
    schema: Schema | None = None  # This is the one that it has after the change.
    # Its new query may use these columns of each asset, where None stands for any. This is None if it has no new query.
    uses: dict[Hashable, set[str | None]] | None = None

    @property
    def label(self) -> str:
        return self.fqn or str(self.draft.name)

    @property
    def added(self) -> list[str]:
        return [each.column for each in self.changes if each.kind == "added" and each.column]


class Tables:
    """A table's key is its asset's id, or else its name in lower case."""

    def __init__(self, connection: Connection, dialect: Dialect, within: str | None) -> None:
        self._connection, self._dialect, self._within = connection, dialect, within
        self._found: Mapping[Name, Mapping[int, str]] = {}
        self._schemas: dict[Hashable, schemas.Schema] = {}
        self.changed: dict[Hashable, Table] = {}
        self.spots: list[BlindSpot] = []

    async def apply(self, operations: Sequence[tuple[str, Operation]]) -> None:
        """Each operation comes with its file."""
        names = {name for _, each in operations for name in _names(each)}
        self._found = await find_tables(self._connection, names, self._within)
        drafts = drafts_of(operations, self._key)
        writers = await load_writers(self._connection, [key for key in drafts if isinstance(key, int)])
        for key, draft in drafts.items():
            asset = key if isinstance(key, int) else None
            fqn = None if asset is None else self._found[draft.name][asset]
            self.changed[key] = Table(draft, asset, fqn, [] if asset is None else writers[asset])
        for key in self._sources_first(drafts):
            table = self.changed[key]
            await (self._unplaced(table) if table.asset is None else self._placed(table))

    def new_script(self, table: Table) -> LoadedScript | None:
        """Gives the query with which the change makes the table, or None if it drops the table."""
        if (definition := table.draft.definition) is None or table.asset is None:
            return None
        assets = {name: key for name in definition.reads if isinstance(key := self._key(name), int)}
        return LoadedScript([definition.query or ""], self._dialect, assets | {TARGET: table.asset})

    def _key(self, name: Name) -> Hashable:
        found = self._found.get(name, ())
        return min(found) if len(found) == 1 else str(name).lower()

    def _sources_first(self, drafts: Mapping[Hashable, Draft]) -> list[Hashable]:
        reads = {key: each.definition.reads if each.definition else () for key, each in drafts.items()}
        graph = {key: [k for k in map(self._key, names) if k in drafts and k != key] for key, names in reads.items()}
        with suppress(CycleError):
            return list(TopologicalSorter(graph).static_order())
        return list(drafts)

    async def _known(self, key: Hashable) -> schemas.Schema:
        if isinstance(key, int) and key not in self._schemas:
            self._schemas[key] = schemas.schema_at((await load_descriptions(self._connection, [key]))[key])
        return self._schemas.get(key, _NOTHING_KNOWN)

    async def schema(self, key: Hashable) -> Schema:
        columns, complete = await self._known(key)
        return Schema(tuple(column.name for column in columns), complete)

    async def _placed(self, table: Table) -> None:
        draft, schema = table.draft, await self.schema(table.asset)
        if draft.gone:
            table.changes, table.uses = [draft.gone], {}
            return
        changes, after = [], None
        if draft.definition and draft.definition.query:
            difference = await self._compare(table, draft.definition, schema)
            changes, after = list(difference.changes), difference.schema
            if not all(row["defines"] for row in table.writers):
                changes.append(Change("rows"))  # What other jobs have written goes.
        elif draft.definition:
            changes = list(draft.declared((await self._known(table.asset)).columns))
            self.spots += [blind_spots.columns_unknown(table.label)] * (Change("unknown") in changes)
        altered = draft.altered()
        table.changes = list(dict.fromkeys(changes + altered))
        table.schema = schema_after(after, altered) if after else schema_after(schema, table.changes)

    async def _compare(self, table: Table, definition: Define, schema: Schema) -> Difference:
        query, stored = definition.query or "", await last_definition(self._connection, table.writers)
        sources = tuple([await self._source(name, table, stored.reads) for name in definition.reads])
        task = Comparing(definition.table.parts[-1] if definition.table.parts else "", schema, sources, stored.wrapped)
        question = Question(tuple(range(len(stored.texts) + 1)), self._dialect, check=task)
        difference = decode(await ask(question, query, *stored.texts), Difference)
        if difference.uses is not None:
            table.uses = {self._key(name): set() for name in definition.reads}
            for name, column in difference.uses:
                table.uses[self._key(name)].add(column)
            # A name that could mean several assets may use any column of each.
            alike = (self._found.get(name, {}) for name in definition.reads)
            table.uses |= {asset: {None} for found in alike if len(found) > 1 for asset in found}
        if difference.problems:
            self.spots += [blind_spots.unread(next(iter(table.draft.files)), each) for each in difference.problems]
        elif not difference.compared:
            self.spots.append(blind_spots.not_compared(table.label))
        elif definition.in_session:
            self.spots.append(blind_spots.in_session(table.label))
            return replace(difference, changes=(*difference.changes, Change("unknown")))
        elif Change("unknown") in difference.changes:
            self.spots.append(blind_spots.columns_unknown(table.label))
        return difference

    async def _source(self, name: Name, reader: Table, read_before: Collection[int]) -> Source:
        key = self._key(name)
        before, changed = await self.schema(key), self.changed.get(key)
        if changed is None or changed is reader or changed.schema is None:
            return Source(name, key in read_before or changed is reader, before, before)
        renames = tuple((c.column, c.to) for c in changed.changes if c.kind == "renamed" and c.column and c.to)
        return Source(name, key in read_before, before, changed.schema, renames)

    async def _unplaced(self, table: Table) -> None:
        draft, candidates = table.draft, sorted(self._found.get(table.draft.name, {}).values())
        if (draft.made_first or draft.definition) and not candidates:
            table.changes = [] if draft.gone else [Change("added")]
            if not draft.gone and (doubt := await self._doubt_of_new(draft)):
                table.changes = [Change("unknown")]
                self.spots.append(doubt)
            return
        table.changes = [draft.gone] if draft.gone else [Change("unknown")] if draft.definition else draft.altered()
        if any(each.kind != "added" for each in table.changes):
            self.spots.append(blind_spots.unplaced(str(draft.name), candidates))

    async def _doubt_of_new(self, draft: Draft) -> BlindSpot | None:
        """Says why a table that Lineway does not know may not be a new one."""
        name, definition = str(draft.name), draft.definition
        if caller_is_restricted.get():
            return blind_spots.new_or_hidden(name)
        if not definition or not draft.replaces or not draft.name.parts:
            return None
        if definition.named_by_file:
            return blind_spots.unplaced(name, [])
        keys = {each: self._key(each) for each in definition.reads}
        read = {key for key in keys.values() if isinstance(key, int)}
        if written := await tables_of_file(self._connection, next(iter(draft.files)), read):
            return blind_spots.maybe_moved(name, written)
        if keys and not read and self.changed.keys().isdisjoint(keys.values()):
            return blind_spots.unplaced(name, [])
        if any(key in read and each.parts[:-1] == draft.name.parts[:-1] for each, key in keys.items()):
            return None
        leaf = Name(draft.name.parts[-1:])
        namesakes = (await find_tables(self._connection, [leaf], None))[leaf]
        others = sorted(fqn for asset, fqn in namesakes.items() if asset not in read)
        return blind_spots.maybe_moved(name, others) if others else None


def _names(operation: Operation) -> Iterator[Name]:
    if isinstance(operation, Move):
        yield from (name for pair in operation.pairs for name in pair)
    else:
        yield operation.table
        yield from operation.reads if isinstance(operation, Define) else ()
