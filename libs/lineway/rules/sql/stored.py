"""The columns of a table as it stood before the script, from its schema."""

from lineway.rules.sql.limits import Work
from lineway.rules.sql.results import Name, Schema
from lineway.rules.sql.values import IDENTITY, TRANSFORMATION, UNLISTED, Doubt, Field, Relation, Rest, Value


def stored_relation(table: Name, schema: Schema | None, work: Work) -> Relation:
    paths = dict.fromkeys(schema.columns if schema else ())
    children: dict[str, list[str]] = {}
    for path in paths:
        parent = path.rpartition(".")[0]
        children.setdefault(parent if parent in paths else "", []).append(path)
    unlisted: dict[str, Value] = {}

    def plain(path: str) -> Value:
        value = Value(work)
        value.links[table, path, IDENTITY, False] = None
        return value

    def members(parent: str) -> list[Field]:
        return [Field(path[len(parent) + 1 :] if parent else path, listed(path)) for path in children.get(parent, ())]

    def listed(path: str) -> Value:
        value = plain(path)
        if path and path in children:
            value.shape = Relation(members(path))
        return value

    def guessed(path: str) -> Value:
        """A column or field that only the SQL shows. It keeps its first spelling."""
        if path.lower() not in unlisted:
            value = unlisted[path.lower()] = plain(path)
            whole = value.used(TRANSFORMATION).doubted("The fields of a struct are not known.")
            value.shape = Relation([], [Rest(lambda name: guessed(f"{path}.{name}"), whole)])
        return unlisted[path.lower()]

    complete = bool(schema and schema.complete)
    return Relation(members(""), [Rest(guessed, Value(work, [Doubt(UNLISTED, table)]), expected=not complete)])
