"""Holds the habits of Flink's listener, whose source is in OpenLineage's `integration/flink`."""

from collections.abc import Iterable

from msgspec.structs import replace

from lineway.rules.naming import fqn
from lineway.rules.openlineage.events import Dataset, Job
from lineway.rules.openlineage.facets import by_name

_SESSION_CATALOG = "default_catalog."
# Apache Flink's own connectors can look rows up in these platforms.
LOOKUP_SCHEMES = frozenset(
    {"crate", "db2", "hbase", "hive", "mongodb", "mssql", "mysql", "oceanbase", "oracle", "postgres"}
)


def may_look_up(datasets: Iterable[Dataset | None]) -> bool:
    """Flink lists only a job's scans and sinks (LineageGraphUtils), so no event shows the table of a lookup join.

    Only jobs in SQL or the Table API have such joins, and only their datasets get documentation, even if it is empty
    (TableLineageFacetVisitor).
    """
    return any(each and "documentation" in by_name(each.facets) for each in datasets)


def within_job(dataset: Dataset, job: Job) -> Dataset:
    """A connector that gives no address is named as in the job's own SQL, so another job's namesake is not it."""
    if dataset.namespace or not dataset.name.startswith(_SESSION_CATALOG):
        return dataset
    name = f"{fqn.quote(job.name)}.{dataset.name.removeprefix(_SESSION_CATALOG)}"
    return replace(dataset, namespace=job.namespace, name=name)
