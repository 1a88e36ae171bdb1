"""Finds the source columns of an expression, and the role of each."""

import re
from collections.abc import Callable

from sqlglot import exp

from lineway.rules.sql.dialects import SPARK
from lineway.rules.sql.names import output_name, spelling
from lineway.rules.sql.roles import ARRANGED, INDIRECT_ARGUMENTS, MASKS, aggregates_and_masks
from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.values import (
    AGGREGATION,
    CONDITIONAL,
    FILTER,
    TRANSFORMATION,
    Field,
    Relation,
    Value,
    opaque,
)

_KEEPS_SHAPE = (exp.ArrayAgg, exp.AnyValue, exp.First, exp.Last, exp.Explode, exp.IgnoreNulls, exp.Order, exp.Limit)
_LEAVES = {exp.Literal, exp.Identifier, exp.DataType, exp.Var, exp.Null, exp.Boolean, exp.JSONPath, exp.Placeholder}
_SUBSTITUTES_TEXT = SPARK | {"hive"}  # There, `${name}` is replaced before parsing, so it may name columns.
_METHOD = "A name before a function may be a column or a schema."
_DATE_PART = re.compile(r"(?:year|quarter|month|week|day|hour|minute|(?:milli|micro)?second)s?|do[wy]|epoch|dd|mm|yy")


def trace(node: exp.Expr, scope: Scope) -> Value:
    """The value of an expression. That of a bare column is the column's own, and must not be changed."""
    while isinstance(node, exp.Alias | exp.Paren):
        node = node.this
    if (whole := _WHOLE.get(type(node))) and (value := whole(node, scope)):
        return value
    value = Value(scope.statement.work)
    gather(node, scope, value, TRANSFORMATION)
    if isinstance(node, _KEEPS_SHAPE) and (shape := _inner_shape(node, scope)):
        role = AGGREGATION if isinstance(node, exp.AggFunc) else TRANSFORMATION
        value.shape = shape.mapped(lambda member: _reshaped(member, role, node))
    return value


def gather(root: exp.Expr, scope: Scope, into: Value, role: int) -> None:
    """Adds the sources of an expression to `into`. It does not recurse, since a chain of operators can be long."""
    if _is_passed_over(root, scope):
        return
    stack, steps = [(root, role, False)], 0
    while stack:
        node, role, masked = stack.pop()
        kind: type = type(node)
        steps += 1
        if kind in _LEAVES:
            continue
        if (whole := _WHOLE.get(kind)) and (value := whole(node, scope)):
            into.add(value, role, root, masked)
            continue
        aggregates, masks = aggregates_and_masks(kind)
        if aggregates or kind is exp.Window or kind is exp.WithinGroup:
            into.from_rows = True
        if role <= AGGREGATION:
            role = AGGREGATION if aggregates or kind is exp.WithinGroup else role
            masked = masked or masks or (kind is exp.Anonymous and bool(MASKS.search(node.name.lower())))
        if arrange := ARRANGED.get(kind):
            stack += [
                (child, role if role > AGGREGATION else own or role, masked) for child, own in arrange(node, scope)
            ]
            continue
        indirect = INDIRECT_ARGUMENTS.get(kind) if role <= AGGREGATION else None
        for key, argument in node.args.items():
            if argument:
                own = indirect.get(key, role) if indirect else role
                if type(argument) is list:
                    stack += [(child, own, masked) for child in argument if isinstance(child, exp.Expr)]
                elif isinstance(argument, exp.Expr):
                    stack.append((argument, own, masked))
    scope.statement.work.spend(steps)


def _is_passed_over(node: exp.Expr, scope: Scope) -> bool:
    return scope.statement.work.tables_only and node.find(exp.Query, exp.Table) is None


def gather_condition(condition: exp.Expr | None, scope: Scope, into: Value, role: int) -> None:
    """Takes each term of a conjunction apart, so that an edge shows only the term that names its column."""
    terms = [condition] if condition and not _is_passed_over(condition, scope) else []
    while terms:
        term = terms.pop()
        if isinstance(term, exp.And):
            terms += [term.expression, term.this]
        elif isinstance(term, exp.Where | exp.Having | exp.Qualify | exp.Paren):
            terms.append(term.this)
        else:
            gather(term, scope, into, role)


def starred(node: exp.Expr, scope: Scope) -> Relation | None:
    """The columns that `*`, `table.*` or `struct.*` stands for. Any other expression gives None."""
    star = node.this if isinstance(node, exp.Column) else node.expression if isinstance(node, exp.Dot) else node
    if not isinstance(star, exp.Star):
        return None
    relation: Relation | None = scope.row
    if star is not node:
        parts = [part.name for part in node.parts[:-1]] if isinstance(node, exp.Column) else []
        relation = scope.table(parts) if parts else None
        if relation is None:
            struct = scope.column(parts) if parts else trace(node.this, scope)
            relation = struct.shape or opaque(struct.doubted("The fields of a struct are not known."))
    assert relation is not None
    return _adjusted(relation, star, scope) if any(star.args.values()) else relation


def _adjusted(relation: Relation, star: exp.Star, scope: Scope) -> Relation:
    dialect, work = scope.statement.dialect, scope.statement.work
    if star.args.get("ilike"):
        return opaque(relation.whole(work).doubted("Columns are chosen by a pattern."))
    left_out = star.args.get("except_") or []
    for column in left_out:
        for value in relation.find(column.name):
            scope.statement.named.add(value)
    relation = relation.without(column.name for column in left_out)
    changes = {each.alias.lower(): Field(each.alias, trace(each, scope)) for each in star.args.get("replace") or []}
    for each in star.args.get("rename") or []:
        key = each.this.name.lower()
        changes[key] = Field(output_name(each, dialect), changes[key].value if key in changes else trace(each, scope))
    rests = relation.without(changes).rests
    fields = [changes.pop((field.name or "").lower(), field) for field in relation.fields]
    return Relation([*fields, *changes.values()], rests, placed=relation.placed)


def _reshaped(value: Value, role: int, step: exp.Expr) -> Value:
    result = value.used(role, step)
    result.shape = value.shape
    return result


def _inner_shape(node: exp.Expr, scope: Scope) -> Relation | None:
    while isinstance(node, _KEEPS_SHAPE):
        node = node.this
    return trace(node, scope).shape if isinstance(node, exp.Column | exp.Struct) else None


def _column(node: exp.Expr, scope: Scope) -> Value:
    this, dialect = node.this, scope.statement.dialect
    if type(this) is not exp.Identifier:
        return _star(node, scope) if isinstance(this, exp.Star) else _by_position(this, scope)
    if node.args.get("table"):
        return scope.column([spelling(part, dialect) for part in node.parts])  # type: ignore[attr-defined]
    name = spelling(this, dialect)
    if not this.args.get("quoted") and name.lower() == "user" and dialect in ("postgres", "redshift", "oracle", "tsql"):
        return Value(scope.statement.work)
    if isinstance(node.parent, exp.Func) and _is_date_part(node, name) and not scope.is_known(name):
        return Value(scope.statement.work)
    return scope.column([name])


def _is_date_part(node: exp.Expr, name: str) -> bool:
    """sqlglot takes the unit for a column in date functions that it does not know."""
    call = node.parent
    if not isinstance(call, exp.Anonymous) or not _DATE_PART.fullmatch(name.lower()):
        return False
    return node.index == 0 and len(call.expressions) > 1 and bool(re.search("date|time", call.name.lower()))


def _star(node: exp.Expr, scope: Scope) -> Value:
    work = scope.statement.work
    relation = starred(node, scope)
    if relation is None or (isinstance(node, exp.Star) and isinstance(node.parent, exp.Count)):
        return Value(work, from_rows=True)
    return relation.whole(work, TRANSFORMATION)


def _by_position(node: exp.Expr, scope: Scope) -> Value:
    position = int(node.name) if node.name.isdecimal() else 0
    if 0 < position <= scope.row.placed:
        return scope.row.fields[position - 1].value
    return scope.row.unplaced(scope.statement.work)


def _parameter(node: exp.Expr, scope: Scope) -> Value:
    statement = scope.statement
    if node.name.isdecimal() and statement.dialect == "snowflake":
        return _by_position(node, scope)
    if statement.dialect in _SUBSTITUTES_TEXT and not _stands_for_a_value(node):
        return _chosen_at_run_time(node, scope)
    return statement.variables.get(node.name.lower()) or Value(statement.work)


def _stands_for_a_value(node: exp.Expr) -> bool:
    """Returns whether this is a LIMIT or on the right of a comparison, as in `day >= date_sub(${today}, 1)`."""
    while node.parent and not isinstance(node.parent, exp.Predicate | exp.Limit | exp.Query):
        node = node.parent
    return isinstance(node.parent, exp.Predicate | exp.Limit) and node.arg_key != "this"


def _chosen_at_run_time(node: exp.Expr, scope: Scope) -> Value:
    if isinstance(node, exp.DynamicIdentifier) and isinstance(node.this, exp.Literal) and node.name != "?":
        return scope.column([part.strip('"`') for part in node.this.name.split(".")])
    return scope.row.whole(scope.statement.work).doubted("Columns are chosen when the statement runs.")


def _dot(node: exp.Expr, scope: Scope) -> Value | None:
    path: list[str] = []
    base = node
    while isinstance(base, exp.Dot) and isinstance(base.expression, exp.Identifier):
        path.insert(0, spelling(base.expression, scope.statement.dialect))
        base = base.this
    if not path:
        if isinstance(node.expression, exp.Star):
            return _star(node, scope)
        if scope.statement.dialect == "duckdb" and isinstance(node.this, exp.Identifier | exp.Dot):
            # In `name.lower()`, what comes before the function is a column or else a schema.
            parts = [part.name for part in node.this.find_all(exp.Identifier, bfs=False)]
            value = scope.column(parts)
            value = value if scope.is_known(parts[0]) or scope.table(parts[:1]) else value.doubted(_METHOD)
            return value.used(TRANSFORMATION, node).add(trace(node.expression, scope))
        return None
    if isinstance(base, exp.Column) and isinstance(base.this, exp.Identifier):
        return scope.column([*(part.name for part in base.parts), *path])
    value = trace(base, scope)
    for name in path:
        value = value.member(name)
    return value


def _subscript(node: exp.Expr, scope: Scope) -> Value:
    indexes: list[exp.Expr] = []
    base = node
    while isinstance(base, exp.Bracket):
        indexes[:0] = base.expressions
        base = base.this
    value = trace(base, scope)
    for index in indexes:
        if index.is_string and value.shape and value.shape.known(index.name):
            value = value.member(index.name)
        else:
            shape = None if index.is_string else value.shape
            value = value.used(TRANSFORMATION, node)
            value.shape = shape
            gather(index, scope, value, CONDITIONAL)
    return value


def _struct(node: exp.Expr, scope: Scope) -> Value:
    fields, rests = [], []
    for member in node.expressions:
        if relation := starred(member, scope):
            fields += relation.fields
            rests += relation.rests
        elif isinstance(member, exp.PropertyEQ):
            fields.append(Field(member.name, trace(member.expression, scope)))
        else:
            fields.append(Field(output_name(member, scope.statement.dialect), trace(member, scope)))
    shape = Relation(fields, rests)
    value = shape.whole(scope.statement.work).used(TRANSFORMATION, node)
    value.shape = shape
    return value


def _subquery(node: exp.Expr, scope: Scope) -> Value:
    work = scope.statement.work
    relation = scope.statement.query(node, scope)
    value = relation.whole(work)
    if len(relation.fields) == 1 and not relation.is_open and not node.unnest().args.get("kind"):
        value.shape = relation.fields[0].value.shape
    else:
        value.shape = relation
    return value.add(relation.rows) if relation.rows else value


def _exists(node: exp.Expr, scope: Scope) -> Value | None:
    if not isinstance(node.this, exp.Query):
        return None  # Spark has a function of this name for arrays.
    value = Value(scope.statement.work, from_rows=True)
    rows = scope.statement.query(node.this, scope).rows
    return value.add(rows) if rows else value


def _comprehension(node: exp.Expr, scope: Scope) -> Value:
    inner = scope.child()
    items = trace(node.args["iterator"], scope)
    inner.row = Relation([Field(node.expression.name, items)])
    value = items.used(FILTER, node).add(trace(node.this, inner), TRANSFORMATION, node)
    gather_condition(node.args.get("condition"), inner, value, FILTER)
    return value


def _inserted_value(node: exp.Expr, scope: Scope) -> Value | None:
    """In MySQL's ON DUPLICATE KEY UPDATE, `VALUES(a)` is what others call `excluded.a`."""
    if scope.statement.dialect != "mysql" or node.name.upper() != "VALUES":
        return None
    return scope.column(["excluded", node.expressions[0].name])


def _table_argument(node: exp.Expr, scope: Scope) -> Value:
    relation = scope.cte(node.name) if not node.args.get("db") else None
    relation = relation or scope.statement.table(node, scope.statement)
    value = relation.whole(scope.statement.work)
    return (value.add(relation.rows) if relation.rows else value).doubted("A function is given a whole table.")


# These give the value of a whole expression, or None if it is an ordinary one after all.
_WHOLE: dict[type, Callable[[exp.Expr, Scope], Value | None]] = {
    exp.Column: _column,
    exp.Star: _star,
    exp.Dot: _dot,
    exp.Bracket: _subscript,
    exp.Struct: _struct,
    exp.Exists: _exists,
    exp.Parameter: _parameter,
    exp.PositionalColumn: _by_position,
    exp.Columns: _chosen_at_run_time,
    exp.DynamicIdentifier: _chosen_at_run_time,
    exp.Comprehension: _comprehension,
    exp.Table: _table_argument,
    exp.Anonymous: _inserted_value,
    **dict.fromkeys((exp.Subquery, exp.Select, exp.Union, exp.Except, exp.Intersect), _subquery),
}
