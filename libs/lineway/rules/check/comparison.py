"""Compares a table's new query with the one that last made it."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from sqlglot import exp

from lineway.rules.check.fingerprints import BINDING, CAST, Fingerprints
from lineway.rules.check.results import Change, Comparing, Difference, Source
from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.joins import renamed
from lineway.rules.sql.limits import TOO_DEEP, UnreadableError
from lineway.rules.sql.names import spelling, table_name
from lineway.rules.sql.parsing import Parsed, parse_rewritten, split_script
from lineway.rules.sql.results import Name, Problem, Schema
from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.statements import Run
from lineway.rules.sql.values import Relation, Value

_Sources = frozenset[tuple[Name | None, str | None]]
_UNLISTED = "\0"  # This is asked for in place of all the columns that a star covers and no schema lists.


class _Query(NamedTuple):
    parsed: Parsed
    tree: exp.Expr
    names: list[str]  # The statement lists these for the result's columns.


def compare(texts: Sequence[str], dialect: Dialect, task: Comparing) -> Difference:
    try:
        if (query := _query_in(texts[0], dialect, None)) is None:
            raise UnreadableError("The query of this statement cannot be compared.")
        if task.wrapped:
            held = (each.text for text in texts[1:] for each in split_script([text], dialect, exact=True))
            earlier = query if any(f"({texts[0]})" in each for each in held) else None
        else:
            earlier = next(filter(None, (_query_in(text, dialect, task.table) for text in texts[1:])), None)
        new, old = _Side(query, dialect, task, is_new=True), earlier and _Side(earlier, dialect, task, is_new=False)
        new.trace(old or new)
        if old:
            old.trace(new)
        changes = _changes(old, new, task.schema) if old else _by_names_alone(new, task.schema)
        columns = tuple(name for name, _ in new.result.fields if name)
        return Difference(tuple(changes), Schema(columns, not new.result.is_open), new.uses(), old is not None)
    except UnreadableError as error:
        return Difference(problems=(Problem(1, str(error), ""),))
    except RecursionError:
        return Difference(problems=(Problem(1, TOO_DEEP, ""),))


def _query_in(text: str, dialect: Dialect, table: str | None) -> _Query | None:
    """Finds the query that is the whole text, or that the last statement to make the table holds."""
    statements = list(split_script([text], dialect, exact=True))
    script = [each for statement in statements for each in parse_rewritten(statement, dialect)]
    for parsed in reversed(script):
        tree = parsed.tree
        if isinstance(tree, exp.Query | exp.Values) and len(script) == 1 and not tree.args.get("into"):
            return _Query(parsed, _unwrapped(tree), [])
        if isinstance(tree, exp.Create) and isinstance(tree.expression, exp.Query) and not tree.args.get("with_"):
            listed = tree.this.expressions if isinstance(tree.this, exp.Schema) else []
            made = tree.this.this if isinstance(tree.this, exp.Schema) else tree.this
            if table is None or made.name.lower().removesuffix("__dbt_tmp") == table.lower():
                names = [spelling(each.this if isinstance(each, exp.ColumnDef) else each, dialect) for each in listed]
                return _Query(parsed, _unwrapped(tree.expression), names)
        if not isinstance(tree, exp.Create | exp.Drop):
            break  # This statement may have changed what an earlier one made.
    return None


def _unwrapped(query: exp.Expr) -> exp.Expr:
    while isinstance(query, exp.Subquery) and not any(value for key, value in query.args.items() if key != "this"):
        query = query.this
    return query


class _Side:
    """Holds the new query or the old one."""

    def __init__(self, query: _Query, dialect: Dialect, task: Comparing, is_new: bool) -> None:
        self._query, self._dialect, self._is_new = query, dialect, is_new
        self._by_leaf: dict[str, list[Source]] = {}
        for source in task.sources:
            if source.name.parts and (is_new or source.read_before):
                self._by_leaf.setdefault(source.name.parts[-1].lower(), []).append(source)
        self._old_names = {(each.name, new.lower()): old.lower() for each in task.sources for old, new in each.renames}
        self._ctes = {cte.alias.lower() for cte in query.tree.find_all(exp.CTE)}
        self._placed: dict[Name, Name] = {}
        self.fingerprints = Fingerprints(query.tree, self._table, {key[1]: old for key, old in self._old_names.items()})
        self.result = Relation([])
        self.listed: dict[str, None] = {}

    def trace(self, other: "_Side") -> None:
        self.fingerprints.prepare(other.fingerprints)
        run = Run(self._dialect, self._schema, frozenset(), tables_only=False)
        run.mark = self.fingerprints.mark
        run.follow(self._query.parsed._replace(tree=self._query.tree))
        if run.problems or not run.queries:
            raise UnreadableError(run.problems[0].reason if run.problems else "The query has no result.")
        result, self._statement = run.queries[-1]
        self.result = renamed(result, self._query.names, Scope(self._statement))
        self.listed = dict.fromkeys(name for name, _ in self.result.fields if name)

    def column(self, name: str) -> _Sources | None:
        """Gives None if the result has no such column. Only Postgres has names that differ in nothing but case."""
        values = self.result.known(name) if self._dialect != "postgres" or name in self.listed else []
        values = values or self.result.possible(name)
        return self.sources(*values) if values else None

    def sources(self, *values: Value | None) -> _Sources:
        found: set[tuple[Name | None, str | None]] = set()
        for value in filter(None, values):
            found.update(link[:2] for link in value.links)
            found.update((doubt.table, doubt.column) for doubt in value.doubts)
        return frozenset(self._comparable(*each) for each in found)

    def uses(self) -> tuple[tuple[Name, str | None], ...]:
        work = self._statement.work
        used = self.result.whole(work).add(self._statement.named).add(self.result.rows or Value(work))
        found = {*(link[:2] for link in used.links), *((each.table, each.column) for each in used.doubts)}
        return tuple((source.name, column) for table, column in found if table and (source := self._source(table)))

    def _comparable(self, table: Name | None, column: str | None) -> tuple[Name | None, str | None]:
        if table is None or not table.parts:
            return table, column
        if table not in self._placed:
            source = self._source(table)
            self._placed[table] = source.name if source else Name(("", *table.parts))
        table, column = self._placed[table], column and column.lower()
        return table, self._old_names.get((table, column or ""), column) if self._is_new else column

    def _source(self, name: Name) -> Source | None:
        alike = self._by_leaf.get(name.parts[-1].lower(), []) if name.parts else []
        found = [each for each in alike if each.name == name] or [
            each
            for each in alike
            if all(a.lower() == b.lower() for a, b in zip(each.name.parts[::-1], name.parts[::-1], strict=False))
        ]
        return found[0] if len(found) == 1 else None

    def _schema(self, name: Name) -> Schema:
        source = self._source(name)
        return (source and (source.after if self._is_new else source.before)) or Schema((), complete=False)

    def _table(self, table: exp.Table) -> str:
        if not table.db and table.name.lower() in self._ctes:
            return table.name.lower()
        name = table_name(table, self._dialect)[0]
        source = self._source(name)
        return f"table {source.name if source else name}"


def _changes(old: _Side, new: _Side, schema: Schema) -> Iterator[Change]:
    same_rows = old.fingerprints.frame == new.fingerprints.frame
    same_rows = same_rows and old.sources(old.result.rows) == new.sources(new.result.rows)
    names = dict(old.listed)
    if old.result.is_open:
        others = [*schema.columns, *sorted({name for rest in new.result.rests for name in rest.hidden})]
        unlisted = {name.lower(): name for name in others if "." not in name and not old.result.known(name)}
        names |= dict.fromkeys(name for name in unlisted.values() if old.result.possible(name))
    lowered = set(map(str.lower, names))
    added: dict[_Sources, list[str]] = {}
    for name in new.listed:
        if name.lower() not in lowered or old.column(name) is None:
            added.setdefault(_without(new.column(name), BINDING), []).append(name)
    for name in names:
        before, after = old.column(name), new.column(name)
        if after is None:
            alike = added.get(_without(before, BINDING))
            yield Change("renamed", name, alike.pop(0)) if alike else Change("dropped", name)
        elif before != after and (same_rows or _without(before, CAST) == _without(after, CAST)):
            yield Change("retyped" if _without(before, CAST) == _without(after, CAST) else "recomputed", name)
    yield from (Change("moved", name) for name in _moved(old.listed, new.listed))
    yield from (Change("added", name) for each in added.values() for name in each)
    unnamed = [[side.sources(value) for name, value in side.result.fields if not name] for side in (old, new)]
    unlisted_differ = old.result.is_open and not schema.complete and old.column(_UNLISTED) != new.column(_UNLISTED)
    if not same_rows:
        yield Change("rows")
    elif unlisted_differ or unnamed[0] != unnamed[1]:
        yield Change("unknown")


def _moved(old: Collection[str], new: Collection[str]) -> list[str]:
    """Lists the columns that change places, which matters to a consumer that takes them by position."""
    kept = set(map(str.lower, old)).intersection(map(str.lower, new))
    before, after = ([name for name in names if name.lower() in kept] for names in (old, new))
    return [one for one, other in zip(before, after, strict=False) if one.lower() != other.lower()]


def _without(sources: _Sources | None, mark: Name) -> _Sources:
    return frozenset(each for each in sources or () if each[0] != mark)


def _by_names_alone(new: _Side, schema: Schema) -> Iterator[Change]:
    columns = (name for name in schema.columns if "." not in name)
    yield from (Change("dropped", name) for name in columns if new.column(name) is None)
    yield Change("unknown")
