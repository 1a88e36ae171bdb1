"""Holds the habits of Spark's listener, whose source is in OpenLineage's `integration/spark`."""

import re
from collections.abc import Iterable

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.namespaces import parse_namespace, without_password
from lineway.rules.naming.platforms import PLATFORMS, UNKNOWN
from lineway.rules.naming.tables import REST_SCHEMES
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read
from lineway.rules.producers.operations import CHANGING, Operation, first_word

# The listener names a job `APPLICATION.STEP.TABLE`, where the step is the root of Spark's plan.
_CHANGING_STEP = re.compile(
    r"\.(execute_(merge_into|update|delete)_\w*command\w*|replace_(\w+_)?data|write_(\w+_)?delta)\b"
)
_DEFINING_STEP = re.compile(r"\.(execute_)?(create|drop|truncate|alter)_(data_source_)?table(?!_as_|_rename)")
_NEVER_QUERIED = ("hive", "cassandra")  # Spark reads these by its own plan.


def without_connection_database(namespace: str, name: str) -> str:
    """The listener puts a JDBC URL's database in front of `dbtable`, even where that names a database itself."""
    if parse_namespace(namespace).scheme == "mysql" and len(parts := fqn.split_sql(name)) == 3:
        return fqn.join(parts[1:])
    return name


def name_in_warehouse(table: Address, dataset_facets: Facets) -> str | None:
    """One Iceberg REST server can hold several warehouses, and the listener's symlink gives only the server.

    The `catalog` facet has the warehouse, which is the table's database. Other catalogs have one table of a name.
    """
    catalog = read(dataset_facets, "catalog", shapes.Catalog)
    if not catalog or catalog.deleted or (catalog.type or "").lower() != "rest":
        return None
    warehouse = parse_namespace(without_password(catalog.warehouse_uri or "")).text.strip("/")
    if not warehouse or parse_namespace(table.namespace).scheme not in REST_SCHEMES:
        return None
    return None if fqn.split(table.name)[:-2] == [warehouse] else f"{fqn.quote(warehouse)}.{table.name}"


def reads_by_jdbc(scheme: str) -> bool:
    return scheme not in _NEVER_QUERIED and PLATFORMS.get(scheme, UNKNOWN).database_in_url


def drops_reads(storage: str | None) -> bool:
    """In a session with Delta, the listener takes some actions for Delta's own, and sends nothing (DeltaEventFilter).

    One is any whose plan ends in a filter. `storage` is that of one of the session's tables.
    """
    return (storage or "").lower().startswith("delta")


def columns_fetched(table: Address, schema: Iterable[str]) -> tuple[str, ...] | None:
    """A database runs a JDBC `query` itself, so its joins and filters are not in Spark's plan.

    The listener does not say that there was a query, but lists only its result as the schema of each table in it.
    A topic's schema is always Kafka's envelope, so no field of its messages is known to be among those fetched.
    """
    if table.kind == "topic":
        return ()
    if not reads_by_jdbc(parse_namespace(table.namespace).scheme):
        return None
    return tuple(sorted({name.partition(".")[0].lower() for name in schema}))


def only_reads_schema(job_name: str) -> bool:
    """The listener reports Spark's look at a Parquet folder's schema as a step, which depends on no one column."""
    return job_name.partition(".")[2] == "map_partitions_parallel_collection"


def may_wrap_a_write(job_name: str) -> bool:
    """Listeners 1.36 and 1.37 give CREATE TABLE AS no inputs, and report the insert within it as another step."""
    return "_table_as_select_command" in job_name


def is_own_read(job_name: str) -> bool:
    """Such a step writes nothing. It reads a schema, or is the scan behind a JDBC write."""
    return only_reads_schema(job_name) or job_name.partition(".")[2] in ("deserialize_to_object", "adaptive_spark_plan")


def operation(job_name: str, sql: str) -> Operation:
    """The column lineage of a MERGE looks whole, and is not.

    On Delta it has only plain copies, and lacks the columns of ON and WHEN (MergeIntoDeltaColumnLineageVisitor). On
    Iceberg with Spark 4 it lacks the columns that the MERGE copies.
    """
    if _CHANGING_STEP.search(job_name) or first_word(sql) in CHANGING:
        return Operation.CHANGE
    return Operation.DEFINE if _DEFINING_STEP.search(job_name) else Operation.UNSTATED
