"""The columns of a table as it stood before the script, from its schema."""

from lineway.rules.sql.limits import Work
from lineway.rules.sql.results import Name, Schema
from lineway.rules.sql.values import IDENTITY, TRANSFORMATION, UNLISTED, Doubt, Field, Relation, Rest, Value


def stored_relation(table: Name, schema: Schema | None, work: Work) -> Relation:
    columns, complete = _Columns(table, schema, work), bool(schema and schema.complete)
    rest = Rest(columns.guessed, Value(work, [Doubt(UNLISTED, table)]), expected=not complete)
    return Relation(columns.listed(""), [rest])


class _Columns:
    """Closures that called each other would keep every value alive until the garbage collector ran."""

    def __init__(self, table: Name, schema: Schema | None, work: Work) -> None:
        self._table, self._work = table, work
        self._children: dict[str, list[str]] = {}
        self._unlisted: dict[str, Value] = {}
        paths = dict.fromkeys(schema.columns if schema else ())
        for path in paths:
            parent = path.rpartition(".")[0]
            self._children.setdefault(parent if parent in paths else "", []).append(path)

    def listed(self, parent: str) -> list[Field]:
        """The fields of a struct, or with no `parent` the table's columns."""
        fields, start = [], len(parent) + 1 if parent else 0
        for path in self._children.get(parent, ()):
            value = self._plain(path)
            if path and path in self._children:
                value.shape = Relation(self.listed(path))
            fields.append(Field(path[start:], value))
        return fields

    def guessed(self, path: str) -> Value:
        """A column or field that only the SQL shows. It keeps its first spelling."""
        if path.lower() not in self._unlisted:
            value = self._unlisted[path.lower()] = self._plain(path)
            whole = value.used(TRANSFORMATION).doubted("The fields of a struct are not known.")
            value.shape = Relation([], [Rest(lambda name: self.guessed(f"{path}.{name}"), whole)])
        return self._unlisted[path.lower()]

    def _plain(self, path: str) -> Value:
        value = Value(self._work)
        value.links[self._table, path, IDENTITY, False] = None
        return value
