"""What part each argument plays in a function or operator, and which functions aggregate or mask."""

import re
from collections.abc import Callable, Iterator
from functools import cache

from sqlglot import exp

from lineway.rules.sql.scopes import Scope
from lineway.rules.sql.values import CONDITIONAL, FILTER, GROUP_BY, SORT, WINDOW

# Tags stop at a mask, so names that only look like one are left out: `geohash`, `hashtags`, `crypto_price` and so on.
MASKS = re.compile(
    r"md5|(?<![a-z])sha\d*(?:digest|_|$)|crc32|fingerprint|^hmac|^(?:digest|crypt|mask)(?![a-z])|encrypt(?!ed)"
    r"|(?<!geo)(?<!geo_)(?<!un)hash(?!_?(?:tag|map|set|table))"
)
_COUNTS = (exp.Count, exp.CountIf, exp.ApproxDistinct)
_OF_ONE_ROW = (exp.Lag, exp.Lead, exp.FirstValue, exp.LastValue, exp.NthValue)
# The arguments that only choose or order the values of the others.
INDIRECT_ARGUMENTS: dict[type, dict[str, int]] = {
    exp.Case: {"this": CONDITIONAL},
    exp.If: {"this": CONDITIONAL},
    exp.Nvl2: {"this": CONDITIONAL},
    exp.Nullif: {"expression": CONDITIONAL},
    exp.Filter: {"expression": FILTER},
    exp.Order: {"expressions": SORT},
    exp.HavingMax: {"expression": FILTER},
    exp.ArgMax: {"expression": SORT},
    exp.ArgMin: {"expression": SORT},
    exp.Grouping: {"expressions": GROUP_BY},
    exp.In: {"query": FILTER},
    exp.Window: {"partition_by": WINDOW, "order": WINDOW, "spec": WINDOW},
}


@cache
def aggregates_and_masks(kind: type) -> tuple[bool, bool]:
    """Whether a kind of expression aggregates, and whether it masks."""
    aggregates = issubclass(kind, exp.AggFunc) and kind not in _OF_ONE_ROW
    return aggregates, kind in _COUNTS or bool(MASKS.search(kind.__name__.lower()))


Children = Iterator[tuple[exp.Expr, int]]  # each with its own role, or with 0 if it has that of its parent


def _window(node: exp.Expr, scope: Scope) -> Children:
    yield node.this, 0
    window: exp.Expr | None = node
    for _ in range(len(scope.windows) + 1):  # One named window may build on another.
        if window is not None:
            keys = [*(window.args.get("partition_by") or []), window.args.get("order"), window.args.get("spec")]
            yield from ((key, WINDOW) for key in keys if key)
            window = scope.windows.get(window.text("alias").lower())


def _within_group(node: exp.Expr, _: Scope) -> Children:
    yield node.this, 0
    only_sorts = isinstance(node.this, exp.GroupConcat | exp.ArrayAgg)
    yield from ((key, SORT if only_sorts else 0) for key in node.expression.expressions)


def _decode(node: exp.Expr, _: Scope) -> Children:
    last = len(node.expressions) - 1
    for index, argument in enumerate(node.expressions):
        yield argument, CONDITIONAL if index == 0 or (index % 2 and index < last) else 0


# The roles of the arguments of these do not follow from their names alone.
ARRANGED: dict[type, Callable[[exp.Expr, Scope], Children]] = {
    exp.Window: _window,
    exp.WithinGroup: _within_group,
    exp.DecodeCase: _decode,
}
