"""Finds calls of functions that users have defined in a database. The body of one may read any table."""

from collections.abc import Iterable

from sqlglot import exp

from lineway.rules.sql.dialects import Dialect

# In these dialects, a scalar function can hold a query.
_QUERYING = frozenset({"bigquery", "databricks", "mysql", "oracle", "postgres", "snowflake", "tsql"})
# Built-in functions are written under these names too.
_BUILT_IN = ("pg_catalog", "information_schema", "sys", "snowflake", "safe", "net", "ml", "ai", "keys", "aead")
_BUILT_IN_PREFIXES = ("dbms_", "utl_", "hll_", "kll_", "deterministic_")


def users_functions(trees: Iterable[exp.Expr | None], dialect: Dialect) -> tuple[str, ...]:
    """Only a call that gives its schema is found, since any other may be a built-in function that sqlglot lacks."""
    dots = (dot for tree in trees if tree and dialect in _QUERYING for dot in tree.find_all(exp.Dot))
    calls = {(dot.this.name.lower(), dot.expression.name.lower()) for dot in dots if _is_call(dot)}
    own = (call for call in calls if call[0] not in _BUILT_IN and not call[0].startswith(_BUILT_IN_PREFIXES))
    return tuple(sorted(map(".".join, own)))


def _is_call(dot: exp.Dot) -> bool:
    return isinstance(dot.expression, exp.Anonymous) and isinstance(dot.this, exp.Identifier | exp.Dot)
