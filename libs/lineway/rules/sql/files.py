"""Statements that load files into a table, or export to files."""

from sqlglot import exp

from lineway.rules.sql.changes import by_position, empty
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import spelling
from lineway.rules.sql.queries import trace_query
from lineway.rules.sql.results import Name
from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.tables import Tables, unlisted
from lineway.rules.sql.values import Field, Relation, opaque, side_by_side

_MANY = "The columns of the files are not known."
_LOCATION_OPTIONS = {"path", "uri", "uris", "location", "external_location"}


def locations(properties: exp.Expr | None) -> list[str]:
    """The paths that a statement's options give."""
    found = []
    for option in properties.find_all(exp.Property) if properties else ():
        is_location = isinstance(option, exp.LocationProperty)
        if is_location or (type(option) is exp.Property and option.name.lower() in _LOCATION_OPTIONS):
            value = option.this if is_location else option.args["value"]
            found += [each.name for each in value.find_all(exp.Literal, exp.Var)]
    return [path for path in found if path != "?"]


def files_at(paths: list[str], scope: Scope, tables: Tables) -> Relation:
    if not paths:
        return opaque(scope.statement.unknown("The data comes from outside the database."))
    relations = [tables.read(exp.Literal.string(path), scope.statement) for path in paths]
    return (
        relations[0]
        if len(paths) == 1
        else opaque(side_by_side(relations, tables.work).whole(tables.work).doubted(_MANY))
    )


def copy(node: exp.Expr, scope: Scope, tables: Tables) -> Relation | None:
    """Applies a COPY. If it sends rows to the client, it gives them."""
    near, far = node.this, node.args["files"][0]
    table = near.this if isinstance(near, exp.Schema) else near
    columns = [spelling(each, tables.dialect) for each in near.expressions] if table is not near else None
    is_path = isinstance(far, exp.Literal) and far.name != "?"
    if isinstance(far, exp.Identifier) and "/" in far.name:
        is_path, far = True, exp.Literal.string(far.name)
    if not node.args.get("kind"):  # COPY ... TO
        result = trace_query(table, scope)
        if columns:
            scope = scope.child()
            scope.row = result
            result = Relation([Field(name, scope.column([name])) for name in columns], rows=result.rows)
        if not is_path:
            return result
        _export(tables.key(exp.Table(this=far) if "/" in far.name else far), result, scope, tables)
        return None
    key = tables.key(table)
    if isinstance(far, exp.Table | exp.Subquery):
        source = trace_query(far, scope)
    else:
        source = files_at([far.name] if is_path else [], scope, tables)
    if key.location:
        _export(key, source, scope, tables)
    else:
        _load(key, columns, source, scope, tables, in_order=isinstance(far, exp.Subquery))
    return None


def load(node: exp.Expr, scope: Scope, tables: Tables) -> None:
    path = node.args.get("inpath")
    source = files_at([path.name] if path else locations(node.args.get("files")), scope, tables)
    key = tables.key(node.this.this if isinstance(node.this, exp.Schema) else node.this)
    if node.args.get("overwrite") and not (node.args.get("partition") or node.this.args.get("partition")):
        empty(key, scope, tables)
    _load(key, None, source, scope, tables, in_order=False)


def export(node: exp.Expr, scope: Scope, tables: Tables) -> None:
    paths = locations(node.args.get("options"))
    if not paths:
        raise UnreadableError("The export names no location.")
    _export(tables.key(exp.Literal.string(paths[0])), trace_query(node.this, scope), scope, tables)


def _export(key: Name, result: Relation, scope: Scope, tables: Tables) -> None:
    tables.write(key, "append", result.fields + unlisted(result.rests), result.rows, scope.statement)


def _load(key: Name, columns: list[str] | None, source: Relation, scope: Scope, tables: Tables, in_order: bool) -> None:
    if not in_order:
        whole = source.whole(tables.work).doubted("A file's columns go by position or by name, as its format has it.")
        source = Relation([], opaque(whole).rests, source.rows)
    fields = by_position(source, columns or tables.layout(key), tables)
    tables.write(key, "append", fields, source.rows, scope.statement)
