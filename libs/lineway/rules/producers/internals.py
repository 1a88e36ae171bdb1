"""Engines report their own bookkeeping as datasets. None of it is data, so none of it is an asset."""

import re

from lineway.rules.naming import fqn
from lineway.rules.naming.addresses import Address
from lineway.rules.naming.namespaces import parse_namespace

# A folder that is merely called `checkpoints` may hold data, so it counts only with what Spark keeps inside it.
_INTERNAL_PATH = re.compile(
    r"/(?:_delta_log|_spark_metadata|\.hoodie|[_.]checkpoints?|\.sparkStaging)(?:/|\Z)"
    r"|/[^/]{0,64}(?i:checkpoint|ckpt)[^/]*+(?:/[^/]++){0,2}/(?:offsets|commits|sources|state)(?>/[^/]*\d[^/]*+)*+\Z"
    r"|/[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/rdd-\d++\Z"  # `SparkContext.setCheckpointDir` makes these.
)
# Trino scans `_generated._generated_query` where it has pushed a query down to a database.
_INTERNAL_SCHEMA = re.compile(r"information_schema|pg_catalog|_generated|(?:.*_)?dbt_test__audit", re.IGNORECASE)
_TRINO_METADATA_TABLE = re.compile(
    r"\$(?:snapshots|history|files|partitions|(?:all_)?(?:manifests|entries)|refs|properties|metadata_log_entries)\Z"
)
# BigQuery keeps the result of every query that has no destination in a hidden dataset.
_BIGQUERY_RESULT = re.compile(r"\._[\da-f]{32,}+\.anon[\w-]++\Z")
_TEMPORARY_TABLE = {
    "bigquery": re.compile(r"(?:\A|\.)(?:_script[\da-f]{32,}+|_SESSION)\.[^.]++\Z"),
    "mssql": re.compile(r"(?:\A|\.)#[^.]++\Z"),
    **dict.fromkeys(["postgres", "redshift"], re.compile(r"(?:\A|\.)pg_temp(?:_\d++)?\.[^.]++\Z")),
}


def is_internal(address: Address) -> bool:
    if address.kind != "table":
        return address.kind == "path" and _INTERNAL_PATH.search(address.name) is not None
    scheme, parts = parse_namespace(address.namespace).scheme, fqn.split(address.name)
    return bool(
        (len(parts) > 1 and _INTERNAL_SCHEMA.fullmatch(parts[-2]))
        or (scheme == "trino" and _TRINO_METADATA_TABLE.search(parts[-1]))
        or (scheme == "bigquery" and _BIGQUERY_RESULT.search(address.name))
    )


def is_temporary(address: Address) -> bool:
    """Tells whether the name alone shows that the dataset ends with its session."""
    scheme = parse_namespace(address.namespace).scheme
    pattern = _TEMPORARY_TABLE.get(scheme)
    return scheme == "inmemory" or bool(pattern and pattern.search(address.name))
