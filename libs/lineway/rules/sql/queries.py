"""Traces the result columns of a query. Each subquery and CTE is walked once, unless it is recursive."""

from collections.abc import Callable, Iterator
from functools import partial

from sqlglot import exp

from lineway.rules.sql.dialects import SPARK
from lineway.rules.sql.expressions import gather, gather_condition, starred, trace
from lineway.rules.sql.joins import column_aliases, read_from, renamed
from lineway.rules.sql.limits import UnreadableError
from lineway.rules.sql.names import implied_name, output_name, spelling
from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.set_operations import branches_of, combined
from lineway.rules.sql.values import (
    FILTER,
    GROUP_BY,
    JOIN,
    SORT,
    UNPLACED,
    Field,
    Relation,
    Value,
    merged,
    opaque,
    side_by_side,
)

_SELECT_SEES_ALIASES = SPARK | {"snowflake", "redshift", "duckdb", "generic"}
_WHERE_SEES_ALIASES = {"snowflake", "redshift", "duckdb", "generic"}
_RECURSES_UNASKED = {"tsql", "oracle", "snowflake"}
_KEY_LISTS = (exp.Tuple, exp.Rollup, exp.Cube, exp.GroupingSets, exp.Paren, exp.Ordered)


def trace_query(node: exp.Expr, outer: Scope) -> Relation:
    scope = with_ctes(node, outer)
    if isinstance(node, exp.Select):
        return select(node, scope.child())
    if isinstance(node, exp.SetOperation):
        first, others = branches_of(node)
        return _sorted(_set_operation(trace_query(first, scope), others, scope), node, scope)
    if isinstance(node, exp.Subquery | exp.Paren):
        return _sorted(trace_query(node.this, scope), node, scope)
    if isinstance(node, exp.Values):
        return _values(node, scope)
    if isinstance(node, exp.Table):
        inner, rows = scope.child(), Value(scope.statement.work)
        read_from(node, (), inner, rows)
        return Relation(inner.row.fields, inner.row.rests, rows, inner.row.placed)
    if isinstance(node, exp.Pivot):
        return _not_followed(trace_query(node.this, scope), "The columns of a pivot depend on its data.", scope)
    if isinstance(node, exp.Insert | exp.Update | exp.Delete | exp.Merge):
        return scope.statement.change(node, scope)
    raise UnreadableError(f"A query of the kind {node.key} is not understood.")


def with_ctes(node: exp.Expr, outer: Scope) -> Scope:
    """A scope that holds the CTEs of a statement or query."""
    clause = node.args.get("with_")
    if not clause:
        return outer
    scope, recursive = outer.child(), bool(clause.args.get("recursive"))
    started: set[int] = set()

    def define(cte: exp.Expr) -> Relation:
        if id(cte) in started:
            raise UnreadableError("A recursive CTE has no first part that ends the recursion.")
        started.add(id(cte))
        scope.statement.ctes.add(cte.alias)
        relation = _cte(cte, scope, recursive)
        scope.ctes[cte.alias.lower()] = lambda: relation
        return relation

    if recursive and scope.statement.dialect == "postgres":  # There, a CTE may refer to a later one.
        scope.ctes = {cte.alias.lower(): partial(define, cte) for cte in clause.expressions}
    for cte in clause.expressions:
        if id(cte) not in started:
            define(cte)
    return scope


def _cte(cte: exp.Expr, scope: Scope, recursive: bool) -> Relation:
    names, body = column_aliases(cte, scope), cte.this
    may_recurse = recursive or scope.statement.dialect in _RECURSES_UNASKED
    if not may_recurse or not isinstance(body := body.unnest(), exp.SetOperation):
        return renamed(trace_query(cte.this, scope), names, scope)
    inner = with_ctes(body, scope).child()
    first, others = branches_of(body)
    result = anchor = renamed(trace_query(first, inner), names, scope)
    recursed = False

    def so_far() -> Relation:
        nonlocal recursed
        recursed = True
        return result

    inner.ctes[cte.alias.lower()] = so_far
    while True:  # Links only add up, so this ends when a round adds none.
        before, result = _size(result), _set_operation(anchor, others, inner)
        if not recursed or _size(result) <= before:
            return _sorted(result, body, inner)


def _size(relation: Relation) -> int:
    values = [field.value for field in relation.fields] + ([relation.rows] if relation.rows else [])
    return sum(len(value.links) + len(value.doubts) + value.from_rows for value in values)


def _set_operation(first: Relation, others: list[exp.Expr], scope: Scope) -> Relation:
    return combined(first, [(each, trace_query(each.expression, scope)) for each in others], scope.statement)


def _values(node: exp.Values, scope: Scope) -> Relation:
    rows = [row.expressions if isinstance(row, exp.Tuple) else [row] for row in node.expressions]
    columns = [merged([trace(cell, scope) for cell in column]) for column in zip(*rows, strict=False)]
    name = "col{}" if scope.statement.dialect in SPARK else "column{}"
    return Relation([Field(name.format(number), value) for number, value in enumerate(columns, 1)])


def select(node: exp.Expr, scope: Scope) -> Relation:
    """Traces a SELECT in a scope of its own, which may hold FROM items already."""
    args, work, dialect = node.args, scope.statement.work, scope.statement.dialect
    rows = Value(work)
    if source := args.get("from_"):
        read_from(source.this, [*_in_order(node)], scope, rows)
    elif laterals := args.get("laterals"):
        read_from(laterals[0], laterals[1:], scope, rows)
    if args.get("match") or any(isinstance(each, exp.QueryTransform) for each in node.expressions):
        row = Relation(scope.row.fields, scope.row.rests, rows)
        return _not_followed(row, "MATCH_RECOGNIZE and TRANSFORM ... USING are not followed.", scope)
    if connect := args.get("connect"):
        scope.aliases["level"] = Value(work, from_rows=True)
        gather(connect, scope, rows, JOIN)
    scope.windows = {window.name.lower(): window for window in args.get("windows") or ()}
    if dialect not in _WHERE_SEES_ALIASES:
        gather_condition(args.get("where"), scope, rows, FILTER)
    if dialect in SPARK:
        _add_time_windows(node, scope)
    result = _projected(node, scope, rows)
    scope.aliases |= {name.lower(): value for name, value in result.fields if name}
    if dialect in _WHERE_SEES_ALIASES:
        gather_condition(args.get("where"), scope, rows, FILTER)
    for clause in ("having", "qualify"):
        gather_condition(args.get(clause), scope, rows, FILTER)
    _group(node, result, scope, rows)
    _sort(node, result, scope, rows)
    for window in scope.windows.values():
        _name_keys(window, scope)
    return result


def _add_time_windows(node: exp.Expr, scope: Scope) -> None:
    """Grouping by `window(...)` or `session_window(...)` gives a column of that name, with a start and an end."""
    for key in group.expressions if (group := node.args.get("group")) else ():
        if isinstance(key, exp.Anonymous) and (name := key.name.lower()) in ("window", "session_window"):
            window = scope.aliases[name] = trace(key, scope)
            window.shape = Relation([Field(bound, trace(key, scope)) for bound in ("start", "end")])


def _name_keys(window: exp.Expr, scope: Scope) -> None:
    for key in window.iter_expressions():
        trace(key, scope)


def _in_order(node: exp.Expr) -> Iterator[exp.Expr]:
    """Joins and lateral views. sqlglot keeps them apart, so a view comes as soon as the tables that it names have."""
    views, seen = list(node.args.get("laterals") or ()), {node.args["from_"].this.alias_or_name.lower()}
    for join in node.args.get("joins") or ():
        while views and all(column.table.lower() in seen for column in views[0].find_all(exp.Column)):
            seen.add(views[0].alias.lower())
            yield views.pop(0)
        seen.add(join.this.alias_or_name.lower())
        yield join
    yield from views


def _projected(node: exp.Expr, scope: Scope, rows: Value) -> Relation:
    statement = scope.statement
    dialect = statement.dialect
    parts: list[Relation] = []
    fields: list[Field] = []
    name: str | None
    for item in node.expressions:
        if expanded := starred(item, scope) or _many_columns(item, scope):
            parts += [Relation(fields), statement.mark(item, expanded) if statement.mark else expanded]
            fields = []
            continue
        if dialect == "tsql" and isinstance(item, exp.EQ) and item.this.is_string:
            name, value = item.this.name, trace(item.expression, scope)
        else:
            name, value = output_name(item, dialect), trace(item, scope)
        if statement.mark:
            value = statement.mark(item, Relation([Field(name, value)])).fields[0].value
        if name is None and dialect in ("postgres", "redshift"):
            name = implied_name(item, statement.text) or "?column?"
            statement.implied.add(name)
        elif name and dialect in _SELECT_SEES_ALIASES and isinstance(item, exp.Alias):
            scope.aliases[name.lower()] = value
        fields.append(Field(name, value))
    return side_by_side([*parts, Relation(fields)], statement.work, rows)


def _many_columns(item: exp.Expr, scope: Scope) -> Relation | None:
    """The columns of an item that is no star, and yet may give more than one."""
    dialect = scope.statement.dialect
    if isinstance(item, exp.Aliases):
        value = trace(item.this, scope)
        return Relation([Field(spelling(name, dialect), value) for name in item.expressions])
    generates = isinstance(item, exp.Explode | exp.Inline) and dialect in SPARK | {"hive"}
    if generates or (dialect == "duckdb" and item.find(exp.Columns)):
        return Relation([], opaque(trace(item, scope).doubted("An expression gives unknown columns.")).rests)
    return None


def _group(node: exp.Expr, result: Relation, scope: Scope, rows: Value) -> None:
    if group := node.args.get("group"):
        if group.args.get("all") and not group.expressions:
            for item in node.expressions:
                if not item.find(exp.AggFunc):
                    gather(item.unalias(), scope, rows, GROUP_BY)
        _keys(list(group.iter_expressions()), result, scope, partial(_use, rows, GROUP_BY), prefer_result=False)
    if distinct := node.args.get("distinct"):
        if keys := distinct.args.get("on"):
            _keys([keys], result, scope, partial(_use, rows, GROUP_BY), prefer_result=True)
        else:
            rows.add(result.whole(rows.work), GROUP_BY)


def _sort(node: exp.Expr, result: Relation, scope: Scope, rows: Value) -> None:
    for clause in ("order", "sort", "cluster", "distribute"):
        if keys := node.args.get(clause):
            _keys(list(keys.iter_expressions()), result, scope, partial(_use, rows, SORT), prefer_result=True)
    for clause in ("limit", "offset"):
        if count := node.args.get(clause):
            gather(count, scope, rows, FILTER)


def _use(rows: Value, role: int, value: Value) -> None:
    rows.add(value, role)


def _keys(
    keys: list[exp.Expr], result: Relation, scope: Scope, use: Callable[[Value], None], prefer_result: bool
) -> None:
    """Uses each key of a GROUP BY or an ORDER BY, which may be a result column's position or name."""
    work = scope.statement.work
    keys.reverse()
    while keys:
        key = keys.pop()
        if isinstance(key, _KEY_LISTS):
            keys += key.iter_expressions()
        elif isinstance(key, exp.Literal) and key.is_int:
            position = int(key.name)
            is_placed = 0 < position <= result.placed
            value = result.fields[position - 1].value if is_placed else result.whole(work).doubted(UNPLACED)
            scope.statement.named.add(value)
            use(value)
        elif isinstance(key, exp.Var) and key.name.upper() == "ALL":
            use(result.whole(work))
        elif prefer_result and isinstance(key, exp.Column) and not key.table and (found := result.known(key.name)):
            scope.statement.named.add(merged(found))
            use(merged(found))
        else:
            use(trace(key, scope))


def _sorted(relation: Relation, node: exp.Expr, outer: Scope) -> Relation:
    """Applies the ORDER BY and LIMIT that follow a set operation or a query in brackets."""
    if not any(node.args.get(clause) for clause in ("order", "sort", "cluster", "distribute", "limit", "offset")):
        return relation
    scope, rows = outer.child(), Value(outer.statement.work)
    scope.row = relation
    _sort(node, relation, scope, rows.add(relation.rows) if relation.rows else rows)
    return Relation(relation.fields, relation.rests, rows, relation.placed)


def _not_followed(source: Relation, reason: str, scope: Scope) -> Relation:
    value = source.whole(scope.statement.work)
    return opaque((value.add(source.rows) if source.rows else value).doubted(reason))
