"""Statements that make, alter, rename or drop a table or view."""

from sqlglot import exp

from lineway.rules.sql.changes import by_position
from lineway.rules.sql.files import files_at, locations
from lineway.rules.sql.joins import renamed
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import spelling, table_name
from lineway.rules.sql.queries import trace_query
from lineway.rules.sql.results import Kind, Name
from lineway.rules.sql.scopes import Scope, Statement
from lineway.rules.sql.tables import Tables, unlisted
from lineway.rules.sql.values import Field, Relation, Value, opaque, side_by_side

_DEFINITIONS = (exp.ColumnDef, exp.Schema, exp.AlterColumn, exp.RenameColumn, exp.AddConstraint, exp.Drop)
_RENAMES_INTO_CURRENT_SCHEMA = {"mysql", "snowflake", "hive"}


def _kind(node: exp.Expr) -> Kind:
    kind = node.text("kind").upper()
    if kind not in ("TABLE", "VIEW"):
        raise UnreadableError(f"{node.key.upper()} {kind[:40]} is not followed.")
    properties = node.args.get("properties")
    if node.args.get("materialized") or (properties and properties.find(exp.MaterializedProperty)):
        return "materialized view"
    return "view" if kind == "VIEW" else "table"


def create(node: exp.Expr, scope: Scope, tables: Tables) -> None:
    kind, statement, properties = _kind(node), scope.statement, node.args.get("properties")
    table = node.this.this if isinstance(node.this, exp.Schema) else node.this
    options = {type(each): each for each in properties.expressions} if properties else {}
    # Oracle's global temporary tables outlast a session, though their rows do not.
    temporary = exp.TemporaryProperty in options or exp.VolatileProperty in options or table.name.startswith("#")
    if exp.GlobalProperty in options and kind == "view":
        table = exp.Table(this=table.this, db=exp.to_identifier("global_temp"))
    temporary = temporary or table.text("db").lower() in ("pg_temp", "_session")
    key, paths = tables.key(table, temporary), locations(properties)
    declared = declared_columns(node.this.expressions if isinstance(node.this, exp.Schema) else [], scope, tables)
    query = node.expression or (node.args["clone"].this if node.args.get("clone") else None)
    if query:
        columns = _with_declared(trace_query(query, scope), declared, scope, kind != "table")
        columns = columns if temporary else named_as_known(columns, tables.layout(key), statement)
    elif temporary and paths:
        columns = files_at(paths, scope, tables)
    else:
        partitions = options.get(exp.PartitionedByProperty)
        more = [each for each in partitions.this.expressions if isinstance(each, exp.ColumnDef)] if partitions else []
        like = [options[exp.LikeProperty]] if exp.LikeProperty in options else []
        columns = side_by_side([declared, declared_columns(more + like, scope, tables)], tables.work)
        if not columns.fields or exp.InheritsProperty in options:
            columns = Relation(columns.fields, opaque(Value(tables.work, from_rows=True)).rests)
    if node.args.get("exists") and not temporary and key not in tables.dropped:
        # The table may be there already, with other rows and columns.
        if key not in tables.contents and tables.layout(key) is None and not columns.is_open:
            tables.altered[key] = [name for name, _ in columns.fields if name]
        fields = columns.fields + unlisted(columns.rests) if query else []
        content = tables.write(key, "append", fields, columns.rows, statement)
    else:
        content = tables.create(key, columns, statement)
        content.temporary = temporary
    content.kind, content.location = kind, paths[0] if paths and not temporary else ""


def declared_columns(definitions: list[exp.Expr], scope: Scope, tables: Tables) -> Relation:
    empty = Value(tables.work, from_rows=True)
    fields: list[Field] = []
    known = True
    for each in definitions:
        if isinstance(each, exp.LikeProperty):
            layout = tables.layout(tables.key(each.this))
            fields += [Field(name, empty) for name in layout or ()]
            known = known and layout is not None
        elif isinstance(each, exp.ColumnDef | exp.Identifier):
            name = spelling(each.this if isinstance(each, exp.ColumnDef) else each, scope.statement.dialect)
            rule = each.find(exp.ComputedColumnConstraint, exp.GeneratedAsIdentityColumnConstraint)
            is_computed = rule and rule.find(exp.Column)
            fields.append(Field(name, scope.statement.unknown("The column is generated.") if is_computed else empty))
    return Relation(fields, [] if known else opaque(empty).rests)


def _with_declared(result: Relation, declared: Relation, scope: Scope, is_view: bool) -> Relation:
    names = [name for name, _ in declared.fields if name]
    if scope.statement.dialect == "mysql" and names and not is_view:
        extra = [field for field in declared.fields if not result.known(field.name or "")]  # MySQL matches by name.
        return side_by_side([Relation(extra), result], scope.statement.work, result.rows)
    return renamed(result, names, scope)


def named_as_known(result: Relation, layout: list[str] | None, statement: Statement) -> Relation:
    """Spells result columns as the table's schema does. Those that the text does not name go by position."""
    if layout is None:
        return result
    spellings = {name.lower(): name for name in layout} | {name: name for name in layout}
    given = {name.lower() for name, _ in result.fields if name and name not in statement.implied}
    in_order = len(layout) == len(result.fields) == result.placed and not result.is_open
    fields = []
    for index, (name, value) in enumerate(result.fields):
        if in_order and (name or "").lower() not in given and layout[index].lower() not in given:
            name = layout[index]
        fields.append(Field(name and spellings.get(name, spellings.get(name.lower(), name)), value))
    return Relation(fields, result.rests, result.rows, result.placed)


def make(table: exp.Expr, result: Relation, scope: Scope, tables: Tables, temporary: bool) -> None:
    """Makes a table of a query's result, as SELECT INTO and CACHE TABLE do."""
    tables.create(tables.key(table, temporary), result, scope.statement).temporary = temporary


def drop(node: exp.Expr, _: Scope, tables: Tables) -> None:
    kind = _kind(node)
    for table in node.args.get("tables") or [node.this]:
        key = tables.key(table)
        if key in tables.contents or not str(key).startswith("#"):
            tables.drop(key, kind)


def alter(node: exp.Expr, scope: Scope, tables: Tables) -> None:
    kind, key = _kind(node), tables.key(node.this)
    for action in node.args.get("actions") or ():
        if isinstance(action, exp.AlterRename):
            tables.move({key: _new_key(key, action.this, tables)}, kind)
        elif isinstance(action, exp.SwapTable):
            other = tables.key(action.this)
            tables.move({key: other, other: key}, kind)
        elif isinstance(action, exp.Query):
            tables.create(key, trace_query(action, scope), scope.statement).kind = kind
        else:
            _alter_columns(key, action, scope, tables)
            if isinstance(action, _DEFINITIONS):
                tables.redefined.add(key)


def _new_key(old: Name, table: exp.Expr, tables: Tables) -> Name:
    if tables.dialect in _RENAMES_INTO_CURRENT_SCHEMA:
        return tables.key(table, old in tables.contents and tables.contents[old].temporary)
    name, key = table_name(table, tables.dialect)
    key = Name(old.parts[: -len(key.parts)] + key.parts)
    tables.names.setdefault(key, Name(tables.names[old].parts[: -len(name.parts)] + name.parts))
    return key


def _alter_columns(key: Name, action: exp.Expr, scope: Scope, tables: Tables) -> None:
    added = [
        spelling(each.this, tables.dialect) for each in action.find_all(exp.ColumnDef) if each.depth - action.depth < 2
    ]
    changes: dict[str, str | None] = {}
    if isinstance(action, exp.RenameColumn):
        changes[action.this.name.lower()] = spelling(action.args["to"].this, tables.dialect)
    elif isinstance(action, exp.Drop) and action.text("kind").upper() == "COLUMN":
        changes = {each.name.lower(): None for each in action.args.get("tables") or [action.this]}
    elif not added:
        return
    content = tables.contents.get(key)
    if content and content.declared:
        now = tables.relation(content)
        kept = now.without(name for name, new in changes.items() if new is None)
        fields = [Field(changes.get((name or "").lower(), name), value) for name, value in kept.fields]
        fields += [
            Field(new, found[0])
            for old, new in changes.items()
            if new and not now.known(old) and (found := now.possible(old))
        ]
        fields += [Field(name, Value(tables.work, from_rows=True)) for name in added if not now.known(name)]
        content.declared, content.written = Relation(fields, now.without(changes).rests), {}
        return
    layout = tables.layout(key)
    if isinstance(action, exp.RenameColumn):
        scope = scope.child()
        scope.row = tables.read_key(key, scope.statement)
        scope.statement.sources.pop(tables.names[key], None)
        moved = Relation([Field(None, scope.column([action.this.name]))])
        tables.write(
            key, "update", by_position(moved, [*filter(None, changes.values())], tables), None, scope.statement
        )
    if layout is not None:
        names = [new for name in layout if (new := changes.get(name.lower(), name))]
        tables.altered[key] = names + [name for name in added if name.lower() not in map(str.lower, names)]


def use(node: exp.Expr, _: Scope, tables: Tables) -> None:
    """Sets the database or schema of later names."""
    kind = node.text("kind").upper()
    if kind not in ("", "DATABASE", "SCHEMA", "CATALOG", "NAMESPACE"):
        return
    sets_database = kind == "CATALOG" or (kind != "SCHEMA" and tables.dialect in ("snowflake", "tsql"))

    def prefix(earlier: Name, name: Name) -> Name:
        if len(name.parts) > 1:
            return Name(name.parts[-2:])
        return Name(
            (name.parts[0], "") if sets_database else (earlier.parts[0] if earlier.parts else "", name.parts[0])
        )

    name, key = table_name(node.this, tables.dialect)
    tables.prefix = prefix(tables.prefix[0], name), prefix(tables.prefix[1], key)
