"""Finds the notebook or job behind a Spark application on Databricks, Synapse or Fabric.

Every application on Databricks is called `Databricks Shell`, and the listener's DatabricksEnvironmentFacetBuilder lists
what it sends besides. Synapse and Fabric name an application after its session.
"""

from collections.abc import Mapping

import msgspec
from msgspec import Struct, field

from lineway.rules.naming.ids import storable
from lineway.rules.naming.volatile import is_volatile, masked
from lineway.rules.openlineage.events import Name
from lineway.rules.openlineage.facets import Facets, read

_CLUSTER_TAGS = "spark.databricks.clusterUsageTags.clusterAllTags"


class _Tag(Struct):
    key: str | None = None
    value: Name | None = None


class _Session(Struct):
    notebook: Name | None = field(default=None, name="spark.synapse.context.notebookname")
    artifact: Name | None = field(default=None, name="trident.artifact.name")


class _SparkProperties(Struct):
    properties: _Session | None = None


def databricks_name(environment: Mapping[str, object]) -> str | None:
    """Returns the name of the Databricks job or notebook, if the run's environment gives one."""
    job = environment.get("spark.databricks.job.id")
    name = (
        environment.get("spark.databricks.job.name")
        or _run_name(environment.get(_CLUSTER_TAGS), job)
        or (job and f"job_{job}")
        or environment.get("spark.databricks.notebook.path")
    )
    return storable(str(name)) if name else None


def _run_name(cluster_tags: object, job: object) -> str | None:
    """The listener does not send a job's name, but Databricks tags a job's own cluster with it."""
    if not isinstance(cluster_tags, str):
        return None
    try:
        tags = {tag.key: tag.value for tag in msgspec.json.decode(cluster_tags, type=list[_Tag])}
    except msgspec.DecodeError:
        return None
    of_this_job = not job or tags.get("JobId") in (None, str(job))
    return masked(name) if of_this_job and (name := tags.get("RunName")) else None


def session_notebook(run_facets: Facets) -> str | None:
    """Returns the notebook that a Synapse or Fabric session runs."""
    facet = read(run_facets, "spark_properties", _SparkProperties)
    name = facet and facet.properties and (facet.properties.notebook or facet.properties.artifact)
    return storable(name) if name else None


def job_of_notebook(job_name: str, notebook: str) -> str:
    """Puts the notebook in place of the session. An application that someone gave a lasting name keeps it."""
    application, dot, action = job_name.partition(".")
    return notebook + dot + action if is_volatile(application) else job_name
