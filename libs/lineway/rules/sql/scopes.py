"""What the names in one query can refer to."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from lineway.rules.sql.dialects import Dialect
from lineway.rules.sql.limits import Work
from lineway.rules.sql.results import Name
from lineway.rules.sql.values import TRANSFORMATION, Doubt, Relation, Value, either

_ROWS_ARE_VALUES = {"postgres", "bigquery", "duckdb"}
_NO_STRUCT_PATHS = {"postgres", "mysql", "snowflake", "oracle", "tsql"}
_KEYWORDS = {"default", "current_user", "session_user", "current_role", "current_schema", "current_catalog"}
_PSEUDO_COLUMNS = {
    "postgres": {"ctid", "xmin", "xmax", "tableoid"},
    "redshift": {"sysdate"},
    "oracle": {"sysdate", "systimestamp", "rownum", "rowid", "level", "ora_rowscn", "connect_by_isleaf"},
    "bigquery": {"_partitiontime", "_partitiondate", "_table_suffix", "_file_name"},
    "spark": {"_metadata", "_file", "_pos", "_partition", "_spec_id"},
    "databricks": {"_metadata"},
    "hive": {"input__file__name", "grouping__id"},
    "trino": {"$path", "$partition", "$file_modified_time"},
    "athena": {"$path", "$partition", "$file_modified_time"},
    "snowflake": {"metadata$filename", "metadata$file_row_number", "metadata$action", "metadata$isupdate"},
    "duckdb": {"rowid"},
    "tsql": {"system_user"},
}
# This is given each item of a SELECT with its columns, and returns the columns to use: see `lineway.rules.check`.
Mark = Callable[[exp.Expr, Relation], Relation]


class Pairing(NamedTuple):
    """Holds the names of two rows whose columns a statement matches one to one, as INSERT and UNION do."""

    longer: Sequence[str | None]
    shorter: Sequence[str | None]
    may_differ: bool = False  # The first row may have more columns than the second.


@dataclass(slots=True)
class Statement:
    """What all the scopes of one statement share. The callables let queries, expressions and tables nest."""

    text: str
    dialect: Dialect
    work: Work
    variables: dict[str, Value]
    query: Callable[[exp.Expr, "Scope"], Relation]
    table: Callable[[exp.Expr, "Statement"], Relation]
    change: Callable[[exp.Expr, "Scope"], Relation]
    named: Value  # Every column that the statement names: dropping one breaks it, even if its value is not used.
    sources: dict[Name, None] = field(default_factory=dict)
    ctes: set[str] = field(default_factory=set)
    implied: set[str | None] = field(default_factory=set)  # the names of result columns that the text does not give
    mark: Mark | None = None
    pairings: list[Pairing] = field(default_factory=list)

    def unknown(self, reason: str) -> Value:
        return Value(self.work, [Doubt(reason)])


class Scope:
    __slots__ = ("aliases", "ctes", "parent", "row", "statement", "tables", "windows")

    def __init__(self, statement: Statement, parent: "Scope | None" = None) -> None:
        self.statement, self.parent = statement, parent
        self.ctes: dict[str, Callable[[], Relation]] = {}
        self.tables: dict[str, list[tuple[tuple[str, ...], Relation]]] = {}  # by alias, with the name's earlier parts
        self.row = Relation([])  # the columns of the FROM clause
        self.aliases: dict[str, Value] = {}  # the result columns that may be referred to by name
        self.windows: dict[str, exp.Expr] = {}

    def child(self) -> "Scope":
        return Scope(self.statement, self)

    def outwards(self) -> Iterator["Scope"]:
        scope: Scope | None = self
        while scope:
            yield scope
            scope = scope.parent

    def add_table(self, parts: Sequence[str], relation: Relation) -> None:
        *qualifiers, name = (part.lower() for part in parts)
        self.tables.setdefault(name, []).append((tuple(qualifiers), relation))

    def cte(self, name: str) -> Relation | None:
        key = name.lower()
        return next((scope.ctes[key]() for scope in self.outwards() if key in scope.ctes), None)

    def table(self, parts: Sequence[str]) -> Relation | None:
        """The FROM item that an alias or a table's name refers to."""
        name, written = parts[-1].lower(), [part.lower() for part in parts[-2::-1]]
        for scope in self.outwards():
            for qualifiers, relation in scope.tables.get(name, ()):
                if not written or all(a == b for a, b in zip(written, reversed(qualifiers), strict=False)):
                    return relation
        return None

    def column(self, parts: Sequence[str]) -> Value:
        """What a dotted name refers to: a column, perhaps after its table and before the fields of a struct."""
        value, path = self._start(parts)
        for name in path:
            value = value.member(name)
        self.statement.named.add(value)
        return value

    def is_known(self, name: str) -> bool:
        return any(scope.row.known(name) or name.lower() in scope.aliases for scope in self.outwards())

    def _start(self, parts: Sequence[str]) -> tuple[Value, Sequence[str]]:
        statement = self.statement
        for count in range(1, min(len(parts), 4)):
            relation = self.table(parts[:count])
            if relation and (relation.known(parts[count]) or count + 1 == len(parts) or not self._longer(parts, count)):
                if not relation.known(parts[count]) and self._is_pseudo(parts[count]):
                    return Value(statement.work, from_rows=True), ()
                if found := relation.find(parts[count]):
                    return either(found), parts[count + 1 :]
        if len(parts) > 1 and not self.is_known(parts[0]):
            if parts[-1].lower() in ("nextval", "currval"):
                return Value(statement.work), ()
            if statement.dialect in _NO_STRUCT_PATHS or self.table(parts[:1]):
                return self._missing(".".join(parts)), ()
        return self._unqualified(parts[0]), parts[1:]

    def _longer(self, parts: Sequence[str], count: int) -> bool:
        """Whether the next part is a table too, as in `sales.sales.id`."""
        return self.table(parts[: count + 1]) is not None

    def _is_pseudo(self, name: str) -> bool:
        return name.lower() in _KEYWORDS or name.lower() in _PSEUDO_COLUMNS.get(self.statement.dialect, ())

    def _unqualified(self, name: str) -> Value:
        statement, key = self.statement, name.lower()
        candidates: list[Value] = []
        for scope in self.outwards():
            if known := scope.row.known(name):
                return either(candidates + known)
            candidates += scope.row.possible(name)
            if key in scope.aliases:
                return either([*candidates, scope.aliases[key]])
        if self._is_pseudo(name):
            return Value(statement.work, from_rows=key not in _KEYWORDS)
        if key in statement.variables:
            return statement.variables[key]
        if statement.dialect in _ROWS_ARE_VALUES and (relation := self.table([name])):
            row = relation.whole(statement.work, TRANSFORMATION)
            row.shape = relation
            return row
        for scope in self.outwards():
            candidates = candidates or scope.row.possible(name, expected=False)
        return either(candidates) if candidates else self._missing(name)

    def _missing(self, name: str) -> Value:
        reason = f"No source has the column {name[:100]}."
        return self.row.whole(self.statement.work).doubted(reason).add(self.statement.unknown(reason))
