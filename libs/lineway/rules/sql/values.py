"""What a column or an expression is made from, and the rows of columns that queries hand to each other."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple, Self

from msgspec import Struct
from sqlglot import exp

from lineway.rules.sql.limits import Work
from lineway.rules.sql.results import Name

# The roles of a source column. Of two direct ones the greater wins; an indirect one wins over all that is inside it.
SUBTYPES = ("IDENTITY", "TRANSFORMATION", "AGGREGATION", "CONDITIONAL", "WINDOW", "SORT", "GROUP_BY", "FILTER", "JOIN")
IDENTITY, TRANSFORMATION, AGGREGATION, CONDITIONAL, WINDOW, SORT, GROUP_BY, FILTER, JOIN = range(len(SUBTYPES))

AMBIGUOUS = "A column could be of more than one source."
UNLISTED = "A star covers a source whose columns are not all known."
UNPLACED = "Columns go by position, and their order is not known."


class Doubt(Struct, frozen=True, gc=False):
    """Something that may affect a value. With no column it is any of the table's; with no table it is anything."""

    reason: str
    table: Name | None = None
    column: str | None = None


Link = tuple[Name, str, int, bool]  # table, column, role, masked
Doubts = set[Doubt] | frozenset[Doubt]
_NO_DOUBTS = frozenset[Doubt]()


class Value:
    """The source columns of one expression. It is changed only by the code that made it, before others see it."""

    __slots__ = ("doubts", "from_rows", "links", "shape", "work")

    def __init__(self, work: Work, doubts: Iterable[Doubt] = (), *, from_rows: bool = False) -> None:
        self.work = work
        self.links: dict[Link, exp.Expr | None] = {}  # each with the expression to show for it
        self.doubts: Doubts = frozenset(doubts) if doubts else _NO_DOUBTS
        self.from_rows = from_rows  # It is no constant, even if it has no links.
        self.shape: Relation | None = None  # the fields of a struct, or of the structs in an array

    def add(self, other: "Value", role: int = IDENTITY, step: exp.Expr | None = None, masked: bool = False) -> Self:
        """Takes in what `other` is made from, as used in `role` by the expression `step`."""
        self.work.spend(1 + len(other.links) + len(other.doubts))
        links = self.links
        if role == IDENTITY:
            links.update(other.links)
        else:
            for (table, column, inner, hidden), earlier in other.links.items():
                if role > AGGREGATION:
                    links.setdefault((table, column, role, False), step or earlier)
                elif inner > AGGREGATION:
                    links.setdefault((table, column, inner, False), earlier)
                else:
                    links.setdefault((table, column, max(role, inner), masked or hidden), step or earlier)
        if other.doubts:
            self.add_doubts(other.doubts)
        self.from_rows |= other.from_rows
        return self

    def add_doubts(self, doubts: Doubts) -> None:
        """All the columns of a table often have the same doubts, so a frozen set is shared until it has to grow."""
        if doubts is self.doubts:
            return
        if isinstance(doubts, frozenset) and self.doubts <= doubts:
            self.doubts = doubts
        elif isinstance(self.doubts, set):
            self.doubts |= doubts
        elif not doubts <= self.doubts:
            self.doubts = set(self.doubts) | doubts

    def used(self, role: int, step: exp.Expr | None = None) -> "Value":
        return Value(self.work).add(self, role, step)

    def doubted(self, reason: str) -> "Value":
        """The same sources, as ones that only may have an effect."""
        self.work.spend(1 + len(self.links) + len(self.doubts))
        added = [Doubt(reason, table, column) for table, column, _, _ in self.links]
        return Value(self.work, frozenset(self.doubts).union(added) if added else self.doubts)

    def member(self, name: str) -> "Value":
        """One field of a struct. Where the fields are not known, it is a part of the whole."""
        if self.shape and (found := self.shape.known(name) or self.shape.possible(name)):
            return either(found)
        if len({link[:2] for link in self.links if link[2] <= AGGREGATION}) > 1:
            return self.doubted("A field is taken from a value that is made of several columns.")
        return self.used(TRANSFORMATION)


def merged(values: Sequence[Value]) -> Value:
    """A value that comes from each of several in turn, as in a union."""
    if len(values) == 1:
        return values[0]
    result = Value(values[0].work)
    for value in values:
        result.add(value)
    if any(value.shape for value in values):
        whole = result.doubted(UNLISTED)
        result.shape = Relation([], [Rest(cache(lambda name: merged([each.member(name) for each in values])), whole)])
    return result


def either(values: Sequence[Value]) -> Value:
    """A value that is one of several, and it is not known which. Only what they share is certain."""
    if len(values) == 1:
        return values[0]
    shared = set.intersection(*({link[:2] for link in value.links} for value in values))
    result = Value(values[0].work, from_rows=True)
    result.links = {link: step for link, step in values[0].links.items() if link[:2] in shared}
    for value in values:
        result.add_doubts({each for each in value.doubted(AMBIGUOUS).doubts if (each.table, each.column) not in shared})
    return result


class Field(NamedTuple):
    name: str | None
    value: Value


@dataclass(eq=False, slots=True)
class Rest:
    """The columns of a relation that cannot be listed, but can be asked for by name."""

    column: Callable[[str], Value]
    whole: Value
    hidden: frozenset[str] = frozenset()
    expected: bool = True  # False behind a complete schema, which a query outlives when a column is dropped.


class Relation:
    """The columns of a table or query, and in `rows` what decides which rows it has."""

    __slots__ = ("_index", "fields", "placed", "rests", "rows")

    def __init__(
        self, fields: list[Field], rests: Iterable[Rest] = (), rows: Value | None = None, placed: int | None = None
    ) -> None:
        self.fields, self.rests, self.rows = fields, list(dict.fromkeys(rests)), rows
        # The number of leading fields whose positions are certain.
        self.placed = placed if placed is not None else 0 if self.is_open else len(fields)
        self._index: dict[str, list[Field]] | None = None

    @property
    def is_open(self) -> bool:
        return any(rest.expected for rest in self.rests)

    @property
    def names(self) -> list[str | None]:
        return [field.name for field in self.fields]

    def known(self, name: str) -> list[Value]:
        """The listed columns of that name, in any case unless some have the very spelling."""
        if self._index is None:
            self._index = {}
            for field in self.fields:
                if field.name is not None:
                    self._index.setdefault(field.name.lower(), []).append(field)
        found = self._index.get(name.lower(), [])
        if len(found) > 1:
            found = [field for field in found if field.name == name] or found
        return [field.value for field in found]

    def possible(self, name: str, expected: bool = True) -> list[Value]:
        """What an unlisted column of that name could be."""
        key = name.lower()
        return [rest.column(name) for rest in self.rests if rest.expected == expected and key not in rest.hidden]

    def find(self, name: str) -> list[Value]:
        return self.known(name) or self.possible(name) or self.possible(name, expected=False)

    def unplaced(self, work: Work) -> Value:
        """All the columns whose positions are not certain, as ones that may be at any of those positions."""
        return self.whole(work, start=self.placed).doubted(UNPLACED)

    def whole(self, work: Work, role: int = IDENTITY, start: int = 0) -> Value:
        """All of the columns together."""
        value = Value(work)
        for field in self.fields[start:]:
            value.add(field.value, role)
        for rest in self.rests:
            if rest.expected:
                value.add(rest.whole, role)
        return value

    def without(self, names: Iterable[str]) -> "Relation":
        keys = frozenset(name.lower() for name in names)
        kept = [(field.name or "").lower() not in keys for field in self.fields]
        fields = [field for field, keep in zip(self.fields, kept, strict=True) if keep]
        rests = [Rest(rest.column, rest.whole, rest.hidden | keys, rest.expected) for rest in self.rests]
        return Relation(fields, rests, self.rows, sum(kept[: self.placed]))

    def mapped(self, change: Callable[[Value], Value]) -> "Relation":
        """The same columns, each changed when it is asked for."""

        def changed(rest: Rest) -> Rest:
            return Rest(lambda name: change(rest.column(name)), change(rest.whole), rest.hidden, rest.expected)

        fields = [Field(name, change(value)) for name, value in self.fields]
        return Relation(fields, map(changed, self.rests), self.rows, self.placed)


def opaque(value: Value) -> Relation:
    """A relation with unknown columns, each of which is `value`."""
    return Relation([], [Rest(lambda _: value, value)], value if value.doubts else None)


def side_by_side(relations: Sequence[Relation], work: Work, rows: Value | None = None) -> Relation:
    fields: list[Field] = []
    rests: list[Rest] = []
    placed = None
    for relation in relations:
        if placed is None and (relation.placed < len(relation.fields) or relation.is_open):
            placed = len(fields) + relation.placed
        fields += relation.fields
        rests += relation.rests
    work.spend(len(fields) // 4 + len(rests))
    return Relation(fields, rests, rows, len(fields) if placed is None else placed)
