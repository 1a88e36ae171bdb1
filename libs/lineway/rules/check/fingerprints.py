"""Tells whether two queries compute a column, and their rows, in the same way.

A query's *frame* is all of it but the items of its SELECT lists. Two queries have the same rows only if their frames
are equal. Each item is *marked*: it gains made-up sources that stand for its text. The tracer carries those along like
any source, so a result column's sources then name every expression that it goes through.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from sqlglot import exp
from xxhash import xxh3_128

from lineway.rules.sql.results import Name
from lineway.rules.sql.values import IDENTITY, Field, Relation, Value

# These are the tables of the made-up sources.
EXPRESSION, CAST, BINDING = (Name(location=f"\0{each}") for each in ("expression", "cast", "binding"))
_ANY_NAME = "*"
_HOLD_QUERIES = (exp.With, exp.CTE, exp.From, exp.Join, exp.Subquery, exp.SetOperation, exp.Select)
_RETURNS_ROWS = re.compile(r"explode|inline|unnest|generate_?s|_to_table|_matches|jsonb?_\w*(?:each|elements|keys|set)")
_Marks = list[tuple[Name, str]]


class _Place(NamedTuple):
    """Says where a node is."""

    listed: bool  # The items of a SELECT here are marked, and are no part of the frame.
    lone_source: str | None = None  # The SELECT around it has one FROM item, of this name.


class Fingerprints:
    def __init__(self, query: exp.Expr, table: Callable[[exp.Table], str], renames: Mapping[str, str]) -> None:
        """`table` gives one name for all spellings of a table. `renames` gives the old names of renamed columns."""
        self._table, self._renames = table, renames
        self._selects: list[exp.Select] = []
        self._digests: dict[int, str] = {}
        self._marks: dict[int, tuple[_Marks, bool]] = {}
        self.frame = self._digest(query, _Place(listed=True))

    def names(self) -> dict[int, set[str]]:
        """Gives the names of each SELECT's items, by its place in the frame."""
        found = defaultdict(set)
        for number, select in enumerate(self._selects):
            found[number] = {_ANY_NAME if item.is_star else self._word(item.output_name) for item in select.expressions}
        return found

    def prepare(self, other: "Fingerprints") -> None:
        """An item's name counts only if the other query has it too, since only then can two items swap names."""
        names = other.names()
        for number, select in enumerate(self._selects):
            place, qualified = _place_in(select), _reads_one_thing_twice(select)
            for item, position in zip(select.expressions, _positions(select), strict=True):
                core, types = _without_casts(item.unalias())
                text, name = f"{number} {self._digest(core, place)}", self._word(item.output_name)
                marks = [(CAST, f"{text} {[self._digest(each, place) for each in types]}")] if types else []
                if core.is_star:
                    star = core if isinstance(core, exp.Star) else core.this
                    plain = isinstance(star, exp.Star) and not (star.args.get("replace") or star.args.get("rename"))
                else:
                    plain = isinstance(core, exp.Column) and not core.db
                if plain and core.text("table").lower() in ("", *_source_names(select)):
                    marks.append((EXPRESSION, f"{number} {core.text('table').lower() if qualified else ''}"))
                    keeps_name = core.is_star or name == self._word(core.name)
                else:
                    marks.append((EXPRESSION, text))
                    keeps_name = False
                if position is not None:
                    marks.append((BINDING, f"{text} at {position}"))
                elif not keeps_name and not names[number].isdisjoint((name, _ANY_NAME)):
                    marks.append((BINDING, f"{text} as {name}"))
                self._marks[id(item)] = marks, position is not None and core.is_star

    def mark(self, item: exp.Expr, columns: Relation) -> Relation:
        if id(item) not in self._marks:
            return columns
        marks, by_position = self._marks[id(item)]
        marked = columns.mapped(lambda value: _marked(value, marks))
        if by_position:
            placed = enumerate(marked.fields)
            marked.fields = [Field(name, _marked(value, [(BINDING, f"{at} {name}")])) for at, (name, value) in placed]
        return marked

    def _word(self, name: str) -> str:
        return self._renames.get(name.lower(), name.lower())

    def _digest(self, root: exp.Expr, place: _Place) -> str:
        """This does not recurse, since a chain of operators can be long."""
        if id(root) not in self._digests:
            digest = xxh3_128()
            stack: list[tuple[object, _Place]] = [(root, place)]
            while stack:
                node, place = stack.pop()
                if not isinstance(node, exp.Expr):
                    digest.update(repr(node).encode())
                    continue
                node = _plain(node)
                listed = place.listed and isinstance(node, _HOLD_QUERIES) and not node.args.get("pivots")
                place = _place_in(node) if isinstance(node, exp.Select) else place
                stack += [(each, place._replace(listed=listed)) for each in (")", *self._parts(node, place, listed))]
                digest.update(node.key.encode())
            self._digests[id(root)] = digest.hexdigest()
        return self._digests[id(root)]

    def _parts(self, node: exp.Expr, place: _Place, listed: bool) -> Iterator[object]:
        args = dict(node.args)
        if isinstance(node, exp.Identifier | exp.Var):
            args = {"this": self._word(node.name) if isinstance(node.parent, exp.Column) else node.name.lower()}
        elif isinstance(node, exp.Anonymous):
            args["this"] = node.name.lower()
        elif isinstance(node, exp.Column) and node.table.lower() == place.lone_source and not node.db:
            args["table"] = None
        elif isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
            args |= {"this": self._table(node), "db": None, "catalog": None}
            if place.lone_source and isinstance(node.parent, exp.From) and not node.alias_column_names:
                args["alias"] = None
        elif isinstance(node, exp.Join) and node.kind in ("INNER", "OUTER"):
            args["kind"] = None
        elif isinstance(node, exp.Select) and listed:
            self._selects.append(node)
            args["expressions"] = list(_items_that_decide_rows(node))
            args["aggregates"] = not node.args.get("group") and any(map(_aggregates, node.expressions))
        elif isinstance(node, exp.Group | exp.Ordered):
            args = {key: self._keys(value, node, place) for key, value in args.items()}
        for key, value in sorted(args.items()):
            if value is not None and value is not False and value != []:
                yield key
                yield from value if isinstance(value, list) else [value]

    def _keys(self, keys: object, clause: exp.Expr, place: _Place) -> object:
        """A position in GROUP BY or ORDER BY stands for its item, so that a new item may come before that one."""
        if isinstance(keys, list):
            return [self._keys(key, clause, place) for key in keys]
        select = clause.parent if isinstance(clause, exp.Group) else clause.parent and clause.parent.parent
        if not isinstance(keys, exp.Expr) or not isinstance(select, exp.Select):
            return keys
        if isinstance(keys, exp.Literal) and keys.is_int and 0 < int(keys.name) <= len(select.expressions):
            items = select.expressions[: int(keys.name)]
            keys = keys if any(item.is_star for item in items) else items[-1].unalias()
        return self._digest(keys, place._replace(listed=False))


def _marked(value: Value, marks: Iterable[tuple[Name, str]]) -> Value:
    marked = Value(value.work).add(value)
    marked.links.update({(table, text, IDENTITY, False): None for table, text in marks})
    return marked


def _plain(node: exp.Expr) -> exp.Expr:
    """Postgres gives a view's definition back with more brackets, and with casts of its strings."""
    while isinstance(node, exp.Paren) or (type(node) is exp.Cast and node.this.is_string and node.is_type("text")):
        node = node.this
    return node


def _without_casts(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    types = []
    while type(node := _plain(node)) is exp.Cast and not any(map(node.args.get, ("format", "safe", "default"))):
        types.append(node.args["to"])
        node = node.this
    return node, types


def _sources(select: exp.Expr) -> list[exp.Expr]:
    first = select.args.get("from_")
    joined = [each.this for each in (*([first] if first else []), *(select.args.get("joins") or ()))]
    return [*joined, *(select.args.get("laterals") or ())]


def _source_names(select: exp.Expr) -> list[str]:
    return [each.alias_or_name.lower() for each in _sources(select)]


def _place_in(select: exp.Expr) -> _Place:
    names = _source_names(select)
    return _Place(False, names[0] if len(names) == 1 else None)


def _reads_one_thing_twice(select: exp.Select) -> bool:
    """Then a column's sources do not show which FROM item it is of."""
    sources = _sources(select)
    tables = {each.name.lower() for each in sources if isinstance(each.this, exp.Identifier)}
    queries = sum(isinstance(each, exp.Subquery) and isinstance(each.this, exp.Select) for each in sources)
    is_nested = any(isinstance(each, exp.Subquery) and not isinstance(each.this, exp.Query) for each in sources)
    return is_nested or 1 < len(sources) != len(tables) + queries


def _positions(select: exp.Select) -> list[object]:
    """Gives what places each item in a later branch of a set operation, or under a list of names. Else None."""
    node: exp.Expr = select
    while isinstance(node.parent, exp.Subquery | exp.SetOperation | exp.CTE):
        above, count = node.parent, len(select.expressions)
        if above.alias_column_names:
            return list(range(count))
        if isinstance(above, exp.SetOperation) and node is not above.this:
            first = above
            while isinstance(first, exp.SetOperation | exp.Subquery):
                first = first.this
            names = [each.output_name for each in first.expressions]
            by_name = len(set(names) - {"", "*"}) == len(names) == count
            return list(names if by_name else range(count))
        node = above
    return [None] * len(select.expressions)


def _outside_queries(item: exp.Expr) -> Iterator[exp.Expr]:
    return item.walk(prune=lambda node: isinstance(node, exp.Query))


def _aggregates(item: exp.Expr) -> bool:
    nodes = item.walk(prune=lambda node: isinstance(node, exp.Query | exp.Window))
    return any(isinstance(node, exp.AggFunc) for node in nodes)


def _items_that_decide_rows(select: exp.Select) -> Iterator[exp.Expr]:
    by_all = (group := select.args.get("group")) and group.args.get("all")
    for item in select.expressions:
        calls = (each for each in _outside_queries(item) if isinstance(each, exp.Func))
        names = (each.name.lower() if isinstance(each, exp.Anonymous) else each.key for each in calls)
        if (by_all and not _aggregates(item)) or any(map(_RETURNS_ROWS.search, names)):
            yield item.unalias()
