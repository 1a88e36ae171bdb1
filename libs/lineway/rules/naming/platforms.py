"""Each platform, known by its namespace's scheme, has its own way to spell namespaces and dataset names."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["table", "topic", "path", "dashboard"]


@dataclass(frozen=True, slots=True)
class Platform:
    kind: Kind | None = "table"  # With None, a name with a slash is a path and any other is a table.
    port: int | None = None
    database_in_url: bool = False  # The URL's path names a database, and is no part of the server's identity.
    has_schemas: bool = True
    default_schema: str | None = None  # If this is set, a name of two parts is database.table, not schema.table.
    slashed_names: bool = False  # Names are written as db/table.
    exact_case: bool = False
    container_at_host: bool = False  # The text before the @ is a storage container, not a credential.
    complete_parts: int = 3  # A table's name with fewer parts than this could be that of several tables.


def _database(port: int | None = None, *, has_schemas: bool = True, complete_parts: int = 3) -> Platform:
    parts = complete_parts if has_schemas else 2
    return Platform(port=port, database_in_url=True, has_schemas=has_schemas, complete_parts=parts)


_STORAGE = Platform("path", complete_parts=2)
_AZURE_STORAGE = Platform("path", container_at_host=True, complete_parts=2)
UNKNOWN = Platform(None, complete_parts=2)
GLUE = "arn:aws:glue"

PLATFORMS: dict[str, Platform] = {
    "postgres": Platform(port=5432, database_in_url=True, default_schema="public", complete_parts=2),
    "mysql": _database(3306, has_schemas=False),
    "oceanbase": _database(2881, has_schemas=False),
    "teradata": _database(1025, has_schemas=False),
    "clickhouse": _database(8123, has_schemas=False),
    "cassandra": _database(9042, has_schemas=False),
    "oracle": _database(1521),
    "db2": _database(6789),
    "crate": _database(5432, complete_parts=2),
    "redshift": _database(5439),
    "trino": _database(443),
    "hive": _database(9083, complete_parts=2),
    "hive2": _database(10000, complete_parts=2),
    "snowflake": _database(),
    "mssql": Platform(port=1433),  # The path in its URL names a server instance, not a database.
    "fabric-warehouse": Platform(port=1433),
    "milvus": Platform(port=19530, exact_case=True, complete_parts=2),
    "bigquery": Platform(exact_case=True),
    "azurecosmos": Platform(slashed_names=True, exact_case=True, complete_parts=1),
    "azurekusto": Platform(slashed_names=True, exact_case=True, complete_parts=2),
    GLUE: Platform(slashed_names=True, complete_parts=2),
    "spark": Platform(complete_parts=2),
    **dict.fromkeys(
        ["awsathena", "spanner", "unitycatalog", "unity-catalog", "databricks", "dremio", "duckdb"], Platform()
    ),
    "kafka": Platform("topic", port=9092),
    "pubsub": Platform("topic"),
    **dict.fromkeys(["s3", "gs", "hdfs", "file", "dbfs", "box", "filenet", "mssharepoint", "inmemory"], _STORAGE),
    **dict.fromkeys(["adl", "oss", "ftp", "sftp", "viewfs", "webhdfs"], _STORAGE),
    **dict.fromkeys(["abfss", "wasbs"], _AZURE_STORAGE),
}

SCHEME_ALIASES = {
    "postgresql": "postgres",
    "mariadb": "mysql",
    "sqlserver": "mssql",
    "s3a": "s3",
    "s3n": "s3",
    "gcs": "gs",
    "abfs": "abfss",
    "wasb": "wasbs",
}

# With no host, these schemes mean something different on every machine or workspace.
HOSTLESS_SCHEMES = frozenset({"file", "dbfs", "hdfs", "unity-catalog", "inmemory"})
