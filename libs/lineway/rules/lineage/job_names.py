"""Names an event's job and pipeline, as far as that one event can. The binder settles the rest."""

from typing import NamedTuple

from lineway.rules.naming.ids import UNNAMED_QUERY
from lineway.rules.naming.pipelines import DAG, PipelineCandidate, Rank, RunRef, pipeline_candidate
from lineway.rules.naming.volatile import is_volatile
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read
from lineway.rules.producers import airflow_runs, notebooks, trino_jobs
from lineway.rules.producers.recognition import Producer


class StableNames(NamedTuple):
    """Holds the names in a run's facets that can stand in for one that is new on every run."""

    databricks: str | None = None
    notebook: str | None = None
    query_sender: str | None = None


NO_STABLE_NAMES = StableNames()
_NAMING_FACETS = frozenset({"environment-properties", "spark_properties", "trino_query_context"})


def read_stable_names(run_facets: Facets) -> StableNames:
    if _NAMING_FACETS.isdisjoint(run_facets):
        return NO_STABLE_NAMES
    environment = read(run_facets, "environment-properties", shapes.Environment)
    return StableNames(
        notebooks.databricks_name(environment.properties) if environment and environment.properties else None,
        notebooks.session_notebook(run_facets),
        trino_jobs.query_sender(run_facets),
    )


class JobClues(NamedTuple):
    """Holds all that an event says which bears on the names of its job and pipeline."""

    job: RunRef
    job_type: str
    producer: str
    parent: RunRef | None
    root: RunRef | None
    stable: StableNames
    target: str | None  # This is the name of an output.
    reads: bool


def name_job(event: JobClues) -> tuple[str, PipelineCandidate]:
    """Returns the name of the job, and the pipeline."""
    job, parent, stable = event.job, event.parent, event.stable
    if event.job_type == DAG:
        return job.job_name, PipelineCandidate(Rank.OWN_DAG, job.namespace, job.job_name)
    is_task = event.producer == Producer.AIRFLOW and event.job_type == "TASK"
    if is_task and parent and airflow_runs.is_task_of(job.job_name, parent.job_name):
        return job.job_name, PipelineCandidate(Rank.DAG, parent.namespace, parent.job_name)
    pipeline = pipeline_candidate(job, parent, event.root, stable.databricks)
    if event.producer == Producer.TRINO and trino_jobs.is_named_by_query_id(job.job_name):
        # A START has no datasets, so its names must lose to those of the query's last event.
        informed, name = event.target or event.reads, event.target or stable.query_sender or trino_jobs.ANYONES_QUERIES
        own = PipelineCandidate(Rank.OWN_JOB if informed else Rank.UNNAMED, job.namespace, name)
        return name if informed else UNNAMED_QUERY, own if pipeline.rank == Rank.OWN_JOB else pipeline
    if stable.notebook:
        if pipeline.rank <= Rank.PARENT and is_volatile(pipeline.name.partition(".")[0]):
            pipeline = PipelineCandidate(Rank.NOTEBOOK, pipeline.namespace, stable.notebook)
        return notebooks.job_of_notebook(job.job_name, stable.notebook), pipeline
    return job.job_name, pipeline
