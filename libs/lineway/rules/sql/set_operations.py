"""UNION, INTERSECT and EXCEPT."""

from functools import cache

from sqlglot import exp

from lineway.rules.sql.limits import Work
from lineway.rules.sql.scopes import Pairing, Statement
from lineway.rules.sql.values import FILTER, GROUP_BY, UNPLACED, Field, Relation, Rest, Value, either, merged


def branches_of(node: exp.Expr) -> tuple[exp.Expr, list[exp.Expr]]:
    """The first query of a chain, and the operations that each add one more. A chain can be too long to recurse on."""
    operations = [node]
    while isinstance(node := node.this, exp.SetOperation) and not node.args.get("with_"):
        operations.append(node)
    return node, operations[::-1]


def combined(first: Relation, others: list[tuple[exp.Expr, Relation]], statement: Statement) -> Relation:
    """Values come from the branches of a union. The other side of an INTERSECT or EXCEPT only filters."""
    work = statement.work
    rows = Value(work)
    for branch in (first, *(relation for _, relation in others)):
        rows.add(branch.rows or Value(work))
        statement.named.add(branch.whole(work))  # Without any one column, the branches would no longer match.
    result = first
    run: list[Relation] = []  # the branches that are still to be merged by position
    for operation, branch in others:
        if not operation.args.get("by_name"):
            statement.pairings.append(Pairing(first.names, branch.names))
        if not isinstance(operation, exp.Union):
            rows.add(branch.whole(work), FILTER)
        elif operation.args.get("by_name"):
            result, run = _by_name(_by_position(result, run, work), branch), []
        else:
            run.append(branch)
    result = _by_position(result, run, work)
    if any(not isinstance(operation, exp.Union) for operation, _ in others):
        rows.add(result.whole(work), FILTER)
    elif any(operation.args.get("distinct") for operation, _ in others):
        rows.add(result.whole(work), GROUP_BY)
    return Relation(result.fields, result.rests, rows, result.placed)


def _by_position(first: Relation, others: list[Relation], work: Work) -> Relation:
    if not others:
        return first
    # Branches of different widths show that a schema is out of date, and then no position can be trusted.
    placed = [
        0 if not (first.is_open or each.is_open) and len(each.fields) != len(first.fields) else each.placed
        for each in others
    ]
    tails = [each.whole(work, start=count).doubted(UNPLACED) for each, count in zip(others, placed, strict=True)]
    fields = []
    for index, (name, value) in enumerate(first.fields[: first.placed]):
        values = [
            each.fields[index].value if index < count else tail
            for each, count, tail in zip(others, placed, tails, strict=True)
        ]
        fields.append(Field(name, merged([value, *values])))
    if first.placed == len(first.fields) and not first.is_open:
        return Relation(fields)
    anywhere = merged([each.whole(work, start=min(first.placed, each.placed)).doubted(UNPLACED) for each in others])
    unplaced = Relation(first.fields[first.placed :], first.rests).mapped(lambda value: merged([value, anywhere]))
    return Relation(fields + unplaced.fields, unplaced.rests, placed=first.placed)


def _by_name(left: Relation, right: Relation) -> Relation:
    @cache
    def column(name: str) -> Value:
        found = [side.known(name) or side.possible(name) for side in (left, right)]
        return merged([either(values) for values in found if values])

    names = {field.name.lower(): field.name for field in reversed(left.fields + right.fields) if field.name}
    ordered = dict.fromkeys(names[field.name.lower()] for field in left.fields + right.fields if field.name)
    fields = [Field(name, column(name)) for name in ordered]
    fields += [field for field in left.fields + right.fields if not field.name]
    unlisted = [rest.whole for side in (left, right) for rest in side.rests if rest.expected]
    return Relation(fields, [Rest(column, merged(unlisted))] if unlisted else [])
