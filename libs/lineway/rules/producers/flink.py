"""Holds the habits of Flink's listener, whose source is in OpenLineage's `integration/flink`."""

from msgspec.structs import replace

from lineway.rules.naming import fqn
from lineway.rules.openlineage.events import Dataset, Job

_SESSION_CATALOG = "default_catalog."


def within_job(dataset: Dataset, job: Job) -> Dataset:
    """A connector that gives no address is named as in the job's own SQL, so another job's namesake is not it."""
    if dataset.namespace or not dataset.name.startswith(_SESSION_CATALOG):
        return dataset
    name = f"{fqn.quote(job.name)}.{dataset.name.removeprefix(_SESSION_CATALOG)}"
    return replace(dataset, namespace=job.namespace, name=name)
