"""Which dialect a job's SQL is in. The names are sqlglot's."""

import re
from typing import Literal, get_args

Dialect = Literal[
    "athena",
    "bigquery",
    "databricks",
    "duckdb",
    "hive",
    "mysql",
    "oracle",
    "postgres",
    "redshift",
    "snowflake",
    "spark",
    "trino",
    "tsql",
    "generic",
]
DIALECTS: tuple[Dialect, ...] = get_args(Dialect)
SPARK = frozenset({"spark", "databricks"})

_SPELLINGS: dict[str, Dialect] = {
    **{name: name for name in DIALECTS if name != "generic"},
    **dict.fromkeys(("postgresql", "pg", "greenplum", "cockroachdb", "alloydb", "timescaledb"), "postgres"),
    **dict.fromkeys(("mariadb", "tidb", "oceanbase"), "mysql"),
    **dict.fromkeys(("mssql", "sqlserver", "ms", "synapse", "fabric", "azuresql", "t-sql"), "tsql"),
    **dict.fromkeys(("presto", "starburst"), "trino"),
    **dict.fromkeys(("sparksql", "pyspark"), "spark"),
    **dict.fromkeys(("hive2", "hiveql"), "hive"),
    "awsathena": "athena",
    "googlesql": "bigquery",
    "motherduck": "duckdb",
    "unitycatalog": "databricks",
}
_FIRST_WORD = re.compile(r"\s*(?:jdbc:)?([a-z0-9-]*)")


def dialect_of(declared: str | None = None, *, engine: str | None = None, namespace: str | None = None) -> Dialect:
    """The dialect that the `sql` facet declares, else that of the engine, else that of a namespace's scheme.

    The engine (`spark`, `trino`) comes before the namespace because it runs its own SQL on other platforms' tables.
    A name that is no dialect, such as `dbt` or `s3`, is passed over.
    """
    for hint in (declared, engine, namespace):
        word = _FIRST_WORD.match((hint or "").lower())
        if word and word[1] in _SPELLINGS:
            return _SPELLINGS[word[1]]
    return "generic"
