"""Reads a FROM clause into a scope."""

from collections.abc import Sequence

from sqlglot import exp

from lineway.rules.sql.expressions import gather_condition, trace
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import spelling
from lineway.rules.sql.scopes import Pairing, Scope
from lineway.rules.sql.table_functions import function_rows, pivoted
from lineway.rules.sql.values import JOIN, Field, Relation, Rest, Value, either, merged, opaque, side_by_side

_FILE_READERS = {"read_parquet", "read_csv", "read_csv_auto", "read_json", "read_files", "readparquet", "readcsv"}
# In these, USING leaves the columns where they are, or nothing is documented.
_USING_KEEPS_ORDER = {"duckdb", "hive", "generic"}


def read_from(first: exp.Expr, joins: Sequence[exp.Expr], scope: Scope, rows: Value) -> None:
    """Adds the items of a FROM clause to the scope, and what decides its rows to `rows`."""
    earlier = scope.row
    joined = _joined(first, joins, scope, rows)
    scope.row = side_by_side([earlier, joined], rows.work) if earlier.fields or earlier.rests else joined


def _joined(first: exp.Expr, joins: Sequence[exp.Expr], scope: Scope, rows: Value) -> Relation:
    work, earlier = rows.work, scope.row
    done: list[Relation] = []  # A comma binds less tightly than a join.
    left = _item(first, scope, rows)
    for join in (*(first.args.get("joins") or ()), *joins):
        scope.row = side_by_side([earlier, *done, left], work)
        if isinstance(join, exp.Lateral):
            left = side_by_side([left, _item(join, scope, rows)], work)
            continue
        right = _joined(join.this, (), scope, rows)
        if not any(value for key, value in join.args.items() if key != "this"):
            done, left = [side_by_side([*done, left], work)], right
            continue
        both = _paired(left, right, join, scope, rows)
        only_these = scope.statement.dialect in ("postgres", "mysql") or not done
        scope.row = both if only_these else side_by_side([*done, both], work)
        for condition in ("on", "match_condition"):
            gather_condition(join.args.get(condition), scope, rows, JOIN)
        left = left if join.text("kind").upper() in ("SEMI", "ANTI") else both
        for pivot in join.args.get("pivots") or ():
            left = _aliased(pivoted(left, pivot, scope), pivot, scope, rows)
    scope.row = earlier
    return side_by_side([*done, left], work) if done else left


def _paired(left: Relation, right: Relation, join: exp.Expr, scope: Scope, rows: Value) -> Relation:
    statement, work = scope.statement, rows.work
    names = [spelling(each.this if isinstance(each, exp.Column) else each, statement.dialect) for each in _using(join)]
    if join.text("method").upper() == "NATURAL":
        names = [field.name for field in left.fields if field.name and right.known(field.name)]
        if left.is_open or right.is_open:
            unknown = side_by_side([left, right], work).whole(work)
            rows.add(unknown.doubted("A natural join is of a source whose columns are not all known."))
    if not names:
        return side_by_side([left, right], work)
    shared = {}
    for name in names:
        sides = [
            either(side.find(name) or [statement.unknown("A join's column is missing.")]) for side in (left, right)
        ]
        for value in sides:
            statement.named.add(value)
            rows.add(value, JOIN, exp.Var(this=f"USING ({name})"))
        side = join.text("side").upper()
        shared[name.lower()] = Field(name, merged(sides) if side == "FULL" else sides[side == "RIGHT"])
    if statement.dialect in _USING_KEEPS_ORDER and not left.is_open:
        fields = [shared.get((field.name or "").lower(), field) for field in left.fields]
        return side_by_side([Relation(fields, left.rests, placed=left.placed), right.without(names)], work)
    return side_by_side([Relation(list(shared.values())), left.without(names), right.without(names)], work)


def _using(join: exp.Expr) -> list[exp.Expr]:
    return join.args.get("using") or []


def _item(node: exp.Expr, scope: Scope, rows: Value) -> Relation:
    """Reads one table, subquery or function, and makes it known by its name."""
    if isinstance(node, exp.AtIndex | exp.Alias):
        return _redshift_array(node, scope, rows)
    is_call = isinstance(node, exp.Unnest) or isinstance(node.this, exp.Func | exp.Unnest)
    relation = _rows_of(node, scope, rows)
    parts = [part.name for part in node.parts] if isinstance(node, exp.Table) and not is_call else []
    relation = _aliased(relation, node, scope, rows, parts)
    for pivot in node.args.get("pivots") or ():
        inner = scope.child()
        inner.add_table([node.alias_or_name], relation)
        relation = _aliased(pivoted(relation, pivot, inner), pivot, scope, rows)
    return relation


def _aliased(relation: Relation, node: exp.Expr, scope: Scope, rows: Value, parts: Sequence[str] = ()) -> Relation:
    if relation.rows:
        rows.add(relation.rows)
    relation = renamed(relation, column_aliases(node, scope), scope)
    if name := [node.alias] if node.alias else parts:
        scope.add_table(name, relation)
    return relation


def column_aliases(node: exp.Expr, scope: Scope) -> list[str]:
    alias = node.args.get("alias")
    columns = alias.args.get("columns") or [] if isinstance(alias, exp.TableAlias) else []
    return [
        spelling(each.this if isinstance(each, exp.ColumnDef) else each, scope.statement.dialect) for each in columns
    ]


def renamed(relation: Relation, names: Sequence[str], scope: Scope) -> Relation:
    """The relation with new names for its first columns."""
    if not names:
        return relation
    may_be_short = scope.statement.dialect in ("postgres", "duckdb")  # Only there may a list be shorter than the row.
    scope.statement.pairings.append(Pairing(relation.names, names, may_be_short))
    if len(names) == 1 and relation.known(names[0]) and relation.placed == 0 and relation.fields[1:]:
        return relation
    if [field.name for field in relation.fields[: len(names)]] == list(names):
        return relation
    work = scope.statement.work
    fields = [Field(name, field.value) for name, field in zip(names, relation.fields[: relation.placed], strict=False)]
    for field in fields:
        scope.statement.named.add(field.value)
    if len(fields) == len(names):
        rests = [rest for rest in relation.rests if rest.expected]
        return Relation([*fields, *relation.fields[len(names) :]], rests, relation.rows, relation.placed)
    unplaced = relation.unplaced(work)
    scope.statement.named.add(unplaced)
    fields += [Field(name, unplaced) for name in names[len(fields) :]]
    short = may_be_short and relation.is_open
    return Relation(fields, [Rest(lambda _: unplaced, unplaced)] if short else [], relation.rows, len(fields))


def _rows_of(node: exp.Expr, scope: Scope, rows: Value) -> Relation:
    statement, inner = scope.statement, node.this
    if isinstance(node, exp.Stream):
        return _item(inner, scope, rows)
    if isinstance(node, exp.Subquery) and (
        isinstance(inner, exp.Table) or inner.args.get("alias") or _has_joins(inner)
    ):
        return _joined(inner, (), scope, rows)
    if isinstance(node, exp.Subquery | exp.Values):
        # Only a lateral subquery sees the items before it, though DuckDB needs no keyword for that.
        around = scope if statement.dialect == "duckdb" else scope.parent or scope
        return statement.query(inner if isinstance(node, exp.Subquery) else node, around)
    if isinstance(inner, exp.Query | exp.Values):
        return statement.query(inner, scope)
    if isinstance(node, exp.Unnest):
        return _call(node, node, scope)
    if calls := node.args.get("rows_from"):
        parts = [_call(each.this if isinstance(each, exp.Table) else each, each, scope) for each in calls]
        return opaque(side_by_side(parts, rows.work).whole(rows.work).doubted("ROWS FROM is not followed."))
    is_call = isinstance(inner, exp.Func) or (isinstance(inner, exp.Dot) and isinstance(inner.expression, exp.Func))
    if is_call and not isinstance(inner, exp.DynamicIdentifier):
        return _call(inner, node, scope)
    if isinstance(node, exp.Table) and not node.args.get("db") and (cte := scope.cte(node.name)):
        return cte
    if isinstance(node, exp.Table | exp.TableFromRows):
        return statement.table(node, statement)
    raise UnreadableError(f"A FROM item of the kind {node.key} is not understood.")


def _has_joins(node: exp.Expr) -> bool:
    return isinstance(node, exp.Subquery) and (bool(node.args.get("joins")) or isinstance(node.unnest(), exp.Table))


def _call(call: exp.Expr, node: exp.Expr, scope: Scope) -> Relation:
    if (call.name.lower() if isinstance(call, exp.Anonymous) else call.key) in _FILE_READERS:
        path = next(call.iter_expressions(), None)
        if path and path.is_string:
            return scope.statement.table(path, scope.statement)
        return opaque(scope.statement.unknown("The files that a function reads are not named."))
    names = column_aliases(node, scope)
    if not node.args.get("ordinality"):
        return function_rows(call, node.alias, names, scope)
    work = scope.statement.work
    relation = function_rows(call, node.alias, names[:-1] or names, scope)
    position = Value(work, from_rows=True).add(relation.rows or Value(work))
    return side_by_side([relation, Relation([Field("ordinality", position)])], work, relation.rows)


def _redshift_array(node: exp.Expr, scope: Scope, rows: Value) -> Relation:
    """Reads `t.items AS item AT position`."""
    item = node.this if isinstance(node, exp.AtIndex) else node
    value = trace(item, scope)
    rows.add(value, JOIN)
    position = [Field(node.expression.name, value.used(JOIN))] if item is not node else []
    return Relation([Field(item.alias, value), *position])
