"""What a script has done to each table so far, so that later statements read what earlier ones wrote."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sqlglot import exp

from lineway.rules.sql.dialects import SPARK, Dialect
from lineway.rules.sql.limits import Work
from lineway.rules.sql.names import is_system, table_name
from lineway.rules.sql.results import Kind, Mode, Name, Schema, Schemas
from lineway.rules.sql.scopes import Pairing, Statement
from lineway.rules.sql.stored import stored_relation
from lineway.rules.sql.values import Field, Relation, Rest, Value, either, merged, opaque

Stay = tuple[int, Name]  # The statement since which some content has been under a name.


@dataclass(eq=False, slots=True)
class Content:
    """The rows that a script has put in a table. They move with it when it is renamed."""

    mode: Mode
    stay: Stay
    rows: Value
    named: Value
    earlier: Name | None  # the table whose rows from before the script are still there
    kind: Kind = "table"
    temporary: bool = False
    declared: Relation | None = None  # the columns, where the script makes the table
    written: dict[str, Field] = field(default_factory=dict)
    unnamed: bool = False  # Some values went to columns that cannot be named.
    sources: dict[Name, None] = field(default_factory=dict)
    location: str = ""
    was_read: bool = False


class Tables:
    """Tables are held by key, which is the same for every spelling of a name."""

    def __init__(self, dialect: Dialect, schemas: Schemas, work: Work, passing: frozenset[Stay]) -> None:
        self.dialect, self.work = dialect, work
        self.position = 0  # of the current statement
        self.prefix: tuple[Name, Name] = (Name(), Name())  # what USE has set, and its key
        self.names: dict[Name, Name] = {}
        self.contents: dict[Name, Content] = {}
        self.dropped: dict[Name, Kind] = {}
        self.ended: list[Content] = []
        self.left: set[Name] = set()  # the names that the script gave to tables, and that they have no more
        # Content that was read and then left its name. That is known too late, so a second run is told of it.
        self.passing, self.found_passing = passing, set[Stay]()
        self.asked: dict[Name, Schema | None] = {}
        self.unqualified: set[Name] = set()  # those that Spark SQL reads by a name of one part
        self.altered: dict[Name, list[str]] = {}
        self.redefined: set[Name] = set()  # those that an ALTER changes without moving rows
        self.pairings: list[Pairing] = []
        self._schemas = schemas
        self._stored: dict[Name, Relation] = {}

    def key(self, table: exp.Expr, temporary: bool = False) -> Name:
        name, key = table_name(table, self.dialect)
        is_held = key in self.contents and self.contents[key].temporary
        if self.prefix[0].parts and key.parts and not (temporary or is_held or is_system(name, self.dialect)):
            name, key = (_within(prefix, each) for prefix, each in zip(self.prefix, (name, key), strict=True))
        self.names.setdefault(key, name)
        return key

    def schema(self, key: Name) -> Schema | None:
        name = self.names[key]
        if name not in self.asked:
            self.asked[name] = self._schemas(name)
        return self.asked[name]

    def stored(self, key: Name) -> Relation:
        if key not in self._stored:
            self._stored[key] = stored_relation(self.names[key], self.schema(key), self.work)
        return self._stored[key]

    def layout(self, key: Name) -> list[str] | None:
        """The names of all of a table's columns in order, if they are known."""
        content = self.contents.get(key)
        if key in self.altered:
            return self.altered[key]
        relation = (content and content.declared) or self.stored((content and content.earlier) or key)
        names = [name for name, _ in relation.fields if name]
        return names if len(names) == relation.placed and not relation.is_open else None

    def read(self, table: exp.Expr, statement: Statement) -> Relation:
        key = self.key(table)
        if key not in self.contents:
            if is_system(key, self.dialect):
                return Relation([]) if key.parts[-1].lower() == "dual" else opaque(Value(self.work, from_rows=True))
            if self.dialect in SPARK and (key.parts[:-1] == ("global_temp",) or self._is_unknown_view(table, key)):
                return opaque(statement.unknown(f"{self.names[key]} may be a temporary view."))
            if key.parts and key.parts[-1].startswith(("#", "@")):
                return opaque(statement.unknown(f"The temporary table {self.names[key]} was made elsewhere."))
        return self.read_key(key, statement)

    def _is_unknown_view(self, table: exp.Expr, key: Name) -> bool:
        if len(table_name(table, self.dialect)[0].parts) != 1:
            return False
        self.unqualified.add(self.names[key])
        return self.schema(key) is None

    def read_key(self, key: Name, statement: Statement) -> Relation:
        content = self.contents.get(key)
        if content:
            content.was_read = True
        if content and (content.temporary or content.stay in self.passing):
            statement.sources |= content.sources
            if content.earlier:
                statement.sources[self.names[content.earlier]] = None
            statement.named.add(content.named)
            return self.relation(content)
        name = self.names[key]
        statement.sources[name] = None
        if content and (layout := self.layout(key)) is not None:
            self.work.spend(len(layout))
            if content.declared or key in self.altered or content.earlier != key:
                return stored_relation(name, Schema(tuple(layout), complete=True), self.work)
        elif content and content.declared:
            listed = tuple(each for each, _ in content.declared.fields if each)
            return stored_relation(name, Schema(listed, complete=False), self.work)
        return self.stored(key)

    def relation(self, content: Content, with_earlier: bool = True) -> Relation:
        """Each column of the content, in terms of the tables that its rows came from."""
        base = content.declared or Relation([])
        if content.earlier and with_earlier:
            base = self.stored(content.earlier)
        spilled = [content.rows.doubted("Values went to columns that cannot be named.")] if content.unnamed else []
        written = {key: Field(name, _copy(value)) for key, (name, value) in content.written.items()}
        fields = []
        for name, value in base.fields:
            later = written.pop((name or "").lower(), None)
            fields.append(Field(name, merged([*_unless_empty(value, later), *spilled])))
        for name, value in written.values():
            earlier = base.possible(name or "")
            fields.append(Field(name, merged([value, *([either(earlier)] if earlier else []), *spilled])))
        return Relation(fields, base.rests, _copy(content.rows), base.placed)

    def create(self, key: Name, columns: Relation | None, statement: Statement) -> Content:
        """Puts new content under a name. With no `columns`, the table keeps those it has."""
        old = self.contents.get(key)
        if columns is None and (layout := self.layout(key) if old and old.declared else None):
            columns = Relation([Field(name, Value(self.work, from_rows=True)) for name in layout])
        self._vacate(key)
        self.dropped.pop(key, None)
        content = self.contents[key] = self._content("replace", key, None)
        content.declared = columns
        self._take(content, columns.rows if columns else None, statement)
        return content

    def write(
        self, key: Name, mode: Mode, fields: Iterable[Field], rows: Value | None, statement: Statement
    ) -> Content:
        """Adds values to what a table holds."""
        if key not in self.contents:
            self.contents[key] = self._content(mode, key, key)
            self.contents[key].temporary = bool(key.parts) and key.parts[-1].startswith(("#", "@"))
            if self.contents[key].temporary:
                self.contents[key].earlier = None
                self.contents[key].declared = opaque(statement.unknown("A temporary table was made elsewhere."))
        content = self.contents[key]
        if content.mode in ("append", "rename"):
            content.mode = mode
        known = content.declared or self.stored(content.earlier or key)
        spellings = {name.lower(): name for name, _ in known.fields if name}
        for name, value in fields:
            if name is None:
                content.unnamed = True
                content.rows.add(value.doubted("A value goes to a column whose name is not known."))
            else:
                new = Field(spellings.get(name.lower(), name), Value(self.work))
                content.written.setdefault(name.lower(), new).value.add(value)
        self._take(content, rows, statement)
        return content

    def drop(self, key: Name, kind: Kind) -> None:
        content = self._vacate(key)
        gone = content.earlier if content else key
        if content and not content.temporary and content.declared is None and content.earlier is None:
            gone = key  # It was emptied, not made.
        if gone not in (None, key):
            self.left.add(key)  # The table had this name only on its way out.
        if gone and gone not in self.contents:
            self.dropped[gone] = kind

    def move(self, moves: dict[Name, Name], kind: Kind) -> None:
        """Gives each table its new name, all at once."""
        moving = {old: self._vacate(old, ends=False) or self._content("rename", old, old) for old in moves}
        for old, content in moving.items():
            new = moves[old]
            self._vacate(new)
            self.dropped.pop(new, None)
            if content.earlier:
                self.schema(content.earlier)
            if not content.declared:
                content.kind = kind
            if content.declared:
                self.left.add(old)
            content.stay, content.was_read = (self.position, new), False
            self.contents[new] = content

    def _content(self, mode: Mode, key: Name, earlier: Name | None) -> Content:
        return Content(mode, (self.position, key), Value(self.work), Value(self.work), earlier)

    def _take(self, content: Content, rows: Value | None, statement: Statement) -> None:
        if rows:
            content.rows.add(rows)
        content.named.add(statement.named)
        content.sources |= statement.sources

    def _vacate(self, key: Name, ends: bool = True) -> Content | None:
        self.altered.pop(key, None)
        content = self.contents.pop(key, None)
        if content and content.was_read and not content.temporary:
            self.found_passing.add(content.stay)
        if content and ends:
            self.ended.append(content)
        return content


def _within(prefix: Name, name: Name) -> Name:
    """`prefix` is a database and a schema, either of which may be empty."""
    missing = prefix.parts[: max(0, 3 - len(name.parts))]
    return Name((*filter(None, missing), *name.parts)) if missing and missing[-1] else name


def _copy(value: Value) -> Value:
    return Value(value.work).add(value)


def _unless_empty(first: Value, later: Field | None) -> list[Value]:
    """A column that is only declared adds nothing to what is later written to it."""
    if later is None:
        return [first]
    return [first, later.value] if first.links or first.doubts or not first.from_rows else [later.value]


def unlisted(rests: Iterable[Rest]) -> list[Field]:
    """The columns that cannot be listed, as values for `Tables.write`."""
    return [Field(None, rest.whole) for rest in rests if rest.expected]
