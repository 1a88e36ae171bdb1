"""Statements that change a table's rows: INSERT, UPDATE, DELETE, MERGE, TRUNCATE and those that load or export."""

from collections.abc import Iterator, Sequence

from sqlglot import exp

from lineway.rules.sql.dialects import SPARK
from lineway.rules.sql.expressions import gather, gather_condition, trace
from lineway.rules.sql.joins import read_from
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import spelling
from lineway.rules.sql.queries import select, trace_query, with_ctes
from lineway.rules.sql.results import Mode, Name
from lineway.rules.sql.scopes import Pairing, Scope
from lineway.rules.sql.tables import Tables, unlisted
from lineway.rules.sql.values import CONDITIONAL, FILTER, JOIN, SORT, Field, Relation, Value, either

_MISMATCH = "The statement has another number of values than the table has columns."


def change(node: exp.Expr, scope: Scope, tables: Tables) -> Relation:
    """Applies an INSERT, UPDATE, DELETE or MERGE, and gives what it returns. `scope` holds its CTEs."""
    returning = node.args.get("returning")
    if returning and returning.args.get("into"):
        raise UnreadableError("OUTPUT ... INTO is not followed.")
    inner, rows = scope.child(), Value(tables.work)
    if isinstance(node, exp.Insert):
        key = insert(node, inner, tables)
    elif isinstance(node, exp.Merge):
        key = _merge(node, inner, tables, rows)
    else:
        key = _update_or_delete(node, inner, tables, rows)
    if not returning:
        return Relation([])
    if isinstance(node, exp.Insert):
        read_from(_table_of(node.this), (), inner, rows)
    scope.statement.sources[tables.names[key]] = None
    result = select(returning, inner)
    return Relation(result.fields, result.rests, rows, result.placed)


def _table_of(target: exp.Expr) -> exp.Expr:
    return target.this if isinstance(target, exp.Schema) else target


def _target(table: exp.Expr, scope: Scope, tables: Tables) -> Name:
    if scope.statement.dialect == "tsql" and not table.args.get("db") and scope.cte(table.name):
        raise UnreadableError("A change that goes through a CTE is not followed.")
    return tables.key(table)


def _name(column: exp.Expr, scope: Scope) -> str:
    return spelling(column.this if isinstance(column, exp.Column | exp.ColumnDef) else column, scope.statement.dialect)


def by_position(
    relation: Relation, names: Sequence[str] | None, tables: Tables, may_be_short: bool = False
) -> list[Field]:
    tables.pairings.append(Pairing(names or (), relation.names, may_be_short))
    if names is None:
        return [Field(None, value) for _, value in relation.fields] + unlisted(relation.rests)
    width = len(relation.fields)
    if not relation.is_open and may_be_short:
        names = names[:width]
    if width > len(names) or (width < len(names) and not relation.is_open):
        doubt = relation.whole(tables.work).doubted(_MISMATCH)
        return [Field(name, doubt) for name in (*names, None)]
    unplaced = relation.unplaced(tables.work)
    return [
        Field(name, relation.fields[index].value if index < relation.placed else unplaced)
        for index, name in enumerate(names)
    ]


def _by_name(relation: Relation, names: Sequence[str] | None) -> list[Field]:
    if names is None or not relation.is_open:
        return relation.fields + unlisted(relation.rests)
    return [Field(name, either(found)) for name in names if (found := relation.known(name) or relation.possible(name))]


def insert(node: exp.Expr, scope: Scope, tables: Tables, given: Relation | None = None) -> Name:
    """`given` is the rows to insert, where they come from a statement that fills several tables."""
    statement, table = scope.statement, _table_of(node.this)
    key, query = _target(table, scope, tables), node.expression or node.args.get("source")
    reading = with_ctes(query, scope).child() if isinstance(query, exp.Select) else scope
    if given is None:
        given = select(query, reading) if isinstance(query, exp.Select) else trace_query(query or exp.Values(), scope)
    partition = table.args.get("partition") or node.args.get("partition")
    keys = partition.expressions if partition else []
    fixed = [Field(_name(each.this, scope), Value(tables.work)) for each in keys if isinstance(each, exp.EQ)]
    alias = table.args.get("alias")
    listed = node.this.expressions if table is not node.this else alias.args.get("columns") if alias else None
    names = [_name(each, scope) for each in listed] if listed else tables.layout(key)
    if names is not None and keys and statement.dialect in SPARK | {"hive"}:
        last = [_name(each, scope) for each in keys if not isinstance(each, exp.EQ)]
        apart = {name.lower() for name in last} | {(name or "").lower() for name, _ in fixed}
        names = [name for name in names if name.lower() not in apart] + last
    if node.args.get("by_name") or (key.location and names is None):
        fields = _by_name(given, names)
        if node.args.get("by_name"):  # Each value needs a column of its name.
            wanted = {name.lower() for name in names or ()}
            tables.pairings.append(Pairing([each for each in given.names if (each or "").lower() not in wanted], ()))
    elif given.fields or given.rests:
        fields = by_position(given, names, tables, not listed and statement.dialect in ("postgres", "redshift"))
    else:
        fields = []
    rows = Value(tables.work).add(given.rows) if given.rows else Value(tables.work)
    mode: Mode = "update" if node.args.get("alternative") or node.args.get("where") else "append"
    if node.args.get("overwrite") and keys:
        mode = "update"
    if conflict := node.args.get("conflict"):
        updates = _on_conflict(conflict, table, Relation(fields), reading, tables, rows)
        fields, mode = fields + updates, "update" if updates else mode
    if node.args.get("overwrite") and not keys:
        empty(key, scope, tables)
    tables.write(key, mode, fields + fixed, rows, statement)
    return key


def _on_conflict(
    conflict: exp.Expr, table: exp.Expr, new: Relation, reading: Scope, tables: Tables, rows: Value
) -> list[Field]:
    statement = reading.statement
    scope = reading.child() if conflict.args.get("duplicate") else (reading.parent or reading).child()
    before = dict(statement.sources)
    scope.row = tables.read(table, statement)
    statement.sources = before
    scope.add_table([table.alias_or_name], scope.row)
    scope.add_table(["excluded"], new)
    if alias := conflict.parent and conflict.parent.expression and conflict.parent.expression.alias:
        scope.add_table([alias], new)
    gather_condition(conflict.args.get("where"), scope, rows, FILTER)
    for key in conflict.args.get("conflict_keys") or ():
        gather(key, scope, rows, JOIN)
    return [field for _, field in _assignments(conflict.expressions, scope)]


def empty(key: Name, scope: Scope, tables: Tables) -> None:
    old = tables.contents.get(key)
    sources, scope.statement.sources = scope.statement.sources, {}
    content = tables.create(key, None, scope.statement)
    scope.statement.sources = sources
    content.temporary = old.temporary if old else str(key).startswith(("#", "@")) and not key.location
    content.location = old.location if old else ""


def insert_into_several(node: exp.Expr, scope: Scope, tables: Tables) -> None:
    """Applies Oracle's and Snowflake's INSERT ALL, or Hive's FROM ... INSERT ... INSERT."""
    inner, rows = scope.child(), Value(tables.work)
    source = node.args["source"]
    if isinstance(source, exp.Table | exp.Subquery):
        read_from(source, source.args.get("laterals") or (), inner, rows)
    else:
        inner.row = trace_query(source, scope)
        rows.add(inner.row.rows or rows.used(FILTER))
    for branch in node.expressions:
        if isinstance(branch, exp.ConditionalInsert):
            gather_condition(branch.expression, inner, rows, FILTER)
            branch = branch.this
        query, own = branch.expression, scope.child()
        own.row, own.tables = inner.row, dict(inner.tables)
        given = select(query, own) if isinstance(query, exp.Select) else trace_query(query, own) if query else own.row
        all_rows = Value(tables.work).add(rows).add(given.rows or rows)
        insert(branch, inner, tables, Relation(given.fields, given.rests, all_rows, given.placed))


def _assignments(assignments: Sequence[exp.Expr], scope: Scope) -> Iterator[tuple[str, Field]]:
    """Each column that is set, after the alias that it is qualified by."""
    work = scope.statement.work
    for assignment in assignments:
        if not isinstance(assignment, exp.EQ):
            raise UnreadableError("An assignment is not understood.")
        left, right = assignment.this.unnest(), assignment.expression
        targets = left.expressions if isinstance(left, exp.Tuple) else [left]
        if len(targets) == 1:
            values = [trace(right, scope)]
        elif isinstance(right, exp.Subquery):
            row = trace_query(right, scope)
            cells = [each.value for each in row.fields[: row.placed]] + [row.unplaced(work)] * len(targets)
            values = [Value(work).add(cell).add(row.rows or cell) for cell in cells[: len(targets)]]
        else:
            values = [trace(each, scope) for each in right.expressions]
        for target, value in zip(targets, values, strict=True):
            while isinstance(target, exp.Bracket | exp.Dot):
                value = Value(work).add(value)
                for index in target.expressions:
                    gather(index, scope, value, CONDITIONAL)
                target = target.this
            if not isinstance(target, exp.Column):
                raise UnreadableError("An assignment is not to a column.")
            parts = [spelling(part, scope.statement.dialect) for part in target.parts]
            skipped = next((count for count in range(len(parts) - 1, 0, -1) if scope.table(parts[:count])), 0)
            yield parts[skipped - 1].lower() if skipped else "", Field(parts[skipped], value)


def _items(first: exp.Expr) -> Iterator[exp.Expr]:
    yield first
    for join in first.args.get("joins") or ():
        yield from _items(join.this)


def _update_or_delete(node: exp.Expr, scope: Scope, tables: Tables, rows: Value) -> Name:
    statement, clause = scope.statement, node.args.get("from_")
    named = node.args.get("tables") or [node.this]
    listed = [*([node.this] if node.this and node.args.get("tables") else []), *(node.args.get("using") or ())]
    listed += [clause.this] if clause else []
    # In T-SQL and MySQL, the target may be one of the FROM items, by its alias or its name.
    items = {each.alias_or_name.lower(): each for first in listed for each in _items(first)}
    if statement.dialect == "tsql":
        items = {each.name.lower(): each for each in items.values()} | items
    refers = statement.dialect in ("tsql", "mysql") or node.args.get("tables")
    found = [items.get(each.name.lower()) if refers and not each.alias else None for each in named]
    targets = [each or own for each, own in zip(found, named, strict=True)]
    keys = [_target(target, scope, tables) for target in targets]
    filters = (where := node.args.get("where")) and not (isinstance(where.this, exp.Boolean) and where.this.this)
    is_partial = listed or filters or node.args.get("limit") or node.args.get("returning")
    if isinstance(node, exp.Delete) and not is_partial and not named[0].args.get("joins"):
        empty(keys[0], scope, tables)
        return keys[0]
    for first in [own for each, own in zip(found, named, strict=True) if each is None] + listed:
        read_from(first, (), scope, rows)
    gather_condition(node.args.get("where"), scope, rows, FILTER)
    if order := node.args.get("order"):
        gather(order, scope, rows, SORT)
    joined = {each.alias_or_name.lower(): each for each in _items(named[0])} if found[0] is None else {}
    changed: dict[Name, list[Field]] = {} if node.expressions else {key: [] for key in keys}
    for alias, field in _assignments(node.expressions, scope):
        if not alias and len(joined) > 1:
            alias = _owner(field.name or "", list(joined), scope)
        changed.setdefault(tables.key(joined[alias]) if alias in joined else keys[0], []).append(field)
    sources = statement.sources
    for key, fields in changed.items():
        statement.sources = {name: None for name in sources if name != tables.names[key]}
        tables.write(key, "update", fields, rows, statement)
    return keys[0]


def _owner(column: str, aliases: list[str], scope: Scope) -> str:
    relations = {alias: scope.table([alias]) or Relation([]) for alias in aliases}
    owners = [alias for alias, each in relations.items() if each.known(column)]
    owners = owners or [alias for alias, each in relations.items() if each.is_open]
    if len(owners) != 1:
        raise UnreadableError(f"It is not known which table has the column {column[:100]} that is set.")
    return owners[0]


def _merge(node: exp.Expr, scope: Scope, tables: Tables, rows: Value) -> Name:
    statement, table = scope.statement, _table_of(node.this)
    key = _target(table, scope, tables)
    # A row that is not matched has the columns of only one side.
    source, target = scope.child(), scope.child()
    read_from(node.args["using"], (), source, rows)
    read_from(table, (), target, rows)
    statement.sources.pop(tables.names[key], None)
    scope = scope.child()
    scope.tables = target.tables | source.tables
    scope.row = Relation(target.row.fields + source.row.fields, target.row.rests + source.row.rests)
    gather_condition(node.args.get("on"), scope, rows, JOIN)
    for column in node.args.get("using_cond") or ():
        for side in (source, target):
            rows.add(side.column([column.name]), JOIN)
    fields: list[Field] = []
    for when in node.args["whens"].expressions:
        seen = scope if when.args.get("matched") else target if when.args.get("source") else source
        action = when.args["then"]
        for condition in (when.args.get("condition"), action.args.get("where")):
            gather_condition(condition, seen, rows, FILTER)
        if isinstance(action, exp.Insert | exp.Update):
            fields += _merged_fields(action, seen, source.row, tables.layout(key), tables)
    tables.write(key, "update", fields, rows, statement)
    return key


def _merged_fields(
    action: exp.Expr, scope: Scope, source: Relation, layout: list[str] | None, tables: Tables
) -> list[Field]:
    first = action.this if isinstance(action, exp.Insert) else next(iter(action.expressions), None)
    if isinstance(first, exp.Star) or (first is None and isinstance(action, exp.Update)):
        fields = _by_name(source.without(each.name for each in (first and first.args.get("except_")) or ()), layout)
        # Each column needs a value of its name.
        tables.pairings.append(Pairing([name for name in layout or () if not source.known(name)], ()))
        if layout is None or "with schema evolution" in scope.statement.text[:40].lower():
            return fields
        scope.statement.named.add(source.whole(tables.work))  # A session's settings may add the other columns too.
        wanted = {name.lower() for name in layout}
        return [field for field in fields if (field.name or "").lower() in wanted]
    if isinstance(action, exp.Update):
        return [field for _, field in _assignments(action.expressions, scope)]
    if not action.expression:
        return by_position(source, layout, tables)
    values = Relation([Field(None, trace(each, scope)) for each in _members(action.expression)])
    return by_position(values, [_name(each, scope) for each in _members(first)] if first else layout, tables)


def _members(node: exp.Expr) -> list[exp.Expr]:
    return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]
