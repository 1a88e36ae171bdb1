"""The relations that functions make: UNNEST, explode and their kin, and PIVOT and UNPIVOT."""

import re

from sqlglot import exp

from lineway.rules.sql.expressions import gather, trace
from lineway.rules.sql.names import spelling
from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.values import (
    CONDITIONAL,
    FILTER,
    GROUP_BY,
    JOIN,
    TRANSFORMATION,
    WINDOW,
    Field,
    Relation,
    Value,
    merged,
    opaque,
    side_by_side,
)

# Any other function that sqlglot does not know may be a user's, which can read any table.
_BUILT_IN = re.compile(r"jsonb?_|regexp_|string_|generate_|(?:str|split_)tok|split_to|pos|explode|inline|stack|range$")
_ONE_COLUMN = re.compile(r"regexp_|string_to_table|generate_|jsonb?_object_keys")
_FIXED_COLUMNS = {
    **dict.fromkeys(("json_each", "jsonb_each", "json_each_text", "jsonb_each_text"), ("key", "value")),
    **{f"{kind}_array_elements{end}": ("value",) for kind in ("json", "jsonb") for end in ("", "_text")},
    "string_split": ("value",),
    "split_to_table": ("seq", "index", "value"),
}
_FLATTEN = ("seq", "key", "path", "index", "value", "this")


def function_rows(call: exp.Expr, alias: str, names: list[str], scope: Scope) -> Relation:
    """The rows of a function in FROM. `names` are those that its alias gives to its columns."""
    statement = scope.statement
    if isinstance(call, exp.Unnest):
        return _unnest(call, alias, names, scope)
    if isinstance(call, exp.Dot):
        call = call.expression
    function = call.name.lower() if isinstance(call, exp.Anonymous) else ""
    value = trace(call, scope)
    rows = value.used(JOIN, call)
    if function and not _BUILT_IN.match(function):
        reason = f"The table function {function[:100]} may read anything."
        value = rows = value.doubted(reason).add(statement.unknown(reason))
    elif isinstance(call, exp.Explode) and statement.dialect == "snowflake":
        names, value = names or list(_FLATTEN), value.used(TRANSFORMATION)
    elif isinstance(call, exp.GenerateSeries) or _ONE_COLUMN.match(function):
        names = names or [alias or function or "generate_series"]
    elif function in _FIXED_COLUMNS:
        names = names or list(_FIXED_COLUMNS[function])
    if not names:
        return Relation([], opaque(value).rests, rows)
    fields = [Field(name, value) for name in names]
    if isinstance(call, exp.Posexplode):
        fields[0] = Field(names[0], value.used(WINDOW))
    elif isinstance(call, exp.Inline) or function == "stack":
        fields = [Field(name, value.doubted("It is not known which field a column takes.")) for name in names]
    return Relation(fields, rows=rows)


def _unnest(call: exp.Unnest, alias: str, names: list[str], scope: Scope) -> Relation:
    work, dialect = scope.statement.work, scope.statement.dialect
    arrays = [trace(array, scope) for array in call.expressions]
    rows, elements = Value(work), []
    for array in arrays:
        rows.add(array, JOIN, call)
    for array in arrays:
        element = array.used(TRANSFORMATION, call)
        element.shape = array.shape
        elements.append(element.add(rows) if len(arrays) > 1 else element)
    if len(names) > len(elements) == 1:  # A map or an array of rows gives several columns.
        members = elements[0].shape.fields if elements[0].shape else []
        elements = [field.value for field in members] if len(members) == len(names) else elements * len(names)
    elif len(names) > len(elements):
        elements = [merged(elements).doubted("It is not known which array a column comes from.")] * len(names)
    default = alias or (None if dialect == "bigquery" else "unnest")
    fields = [Field(names[index] if index < len(names) else default, each) for index, each in enumerate(elements)]
    relation = Relation(fields)
    if dialect == "bigquery" and len(fields) == 1 and (shape := fields[0].value.shape):
        # The fields of a struct are columns too. What a star gives depends on the element's type.
        relation = Relation([*shape.fields, *fields[: len(names)]], shape.rests, placed=0)
    elif dialect in ("bigquery", "trino", "athena") and not names:
        relation = (elements[0].shape if len(elements) == 1 else None) or opaque(merged(elements))
    if offset := call.args.get("offset"):
        name = spelling(offset, dialect) if isinstance(offset, exp.Expr) else "ordinality"
        position = rows.used(WINDOW)
        position.from_rows = True
        relation = side_by_side([relation, Relation([Field(name, position)])], work)
    return Relation(relation.fields, relation.rests, rows, relation.placed)


def pivoted(relation: Relation, pivot: exp.Expr, outer: Scope) -> Relation:
    scope = outer.child()
    scope.row = relation
    work = scope.statement.work
    rows = Value(work).add(relation.rows) if relation.rows else Value(work)
    clauses = pivot.args.get("fields") or []
    used = [column.name for part in (*pivot.expressions, *clauses) for column in part.find_all(exp.Column)]
    kept = relation.without(used)
    if pivot.args.get("unpivot"):
        made = _unpivoted(pivot, scope)
        rows.add(made.whole(work), FILTER)
    else:
        made = _spread(pivot, scope)
        rows.add(kept.whole(work), GROUP_BY)
    return side_by_side([kept, made], work, rows)


def _spread(pivot: exp.Expr, scope: Scope) -> Relation:
    keys = Value(scope.statement.work)
    for clause in pivot.args.get("fields") or []:
        gather(clause.this, scope, keys, CONDITIONAL)
        for query in (clause.args.get("query"), *clause.expressions):
            if isinstance(query, exp.Query):
                gather(query, scope, keys, CONDITIONAL)
    values = [Value(keys.work).add(trace(aggregate, scope)).add(keys) for aggregate in pivot.expressions]
    listed = all(
        clause.expressions and not any(isinstance(each, exp.PivotAny | exp.Query) for each in clause.expressions)
        for clause in pivot.args.get("fields") or []
    )
    names = [name.name for name in pivot.args.get("columns") or []]
    if not listed or not names:
        return opaque(merged(values).doubted("The columns of a pivot depend on its data."))
    return Relation([Field(name, values[index % len(values)]) for index, name in enumerate(names)])


def _unpivoted(pivot: exp.Expr, scope: Scope) -> Relation:
    def members(node: exp.Expr) -> list[exp.Expr]:
        node = node.this if isinstance(node, exp.Alias) else node
        return node.expressions if isinstance(node, exp.Tuple) else [node.unnest()]

    clause, dialect = pivot.args["fields"][0], scope.statement.dialect
    groups = [members(each) for each in clause.expressions]
    label = Field(clause.this.name, Value(scope.statement.work, from_rows=True))
    values = [
        Field(name.name, merged([trace(group[index], scope) for group in groups]))
        for index, name in enumerate(members(pivot.expressions[0]))
    ]
    return Relation([*values, label] if dialect in ("bigquery", "tsql") else [label, *values])
