"""Builders of small OpenLineage events."""

from datetime import UTC, datetime, timedelta

WAREHOUSE = "postgres://warehouse:5432"
BEGINNING = datetime(2026, 3, 1, tzinfo=UTC)
SPARK_ACTION = {"jobType": {"integration": "SPARK", "jobType": "SQL_JOB"}}
SPARK_APPLICATION = {"jobType": {"integration": "SPARK", "jobType": "APPLICATION"}}


def at(hour):
    return (BEGINNING + timedelta(hours=hour)).isoformat()


def dataset(namespace, name, **facets):
    return {"namespace": namespace, "name": name, "facets": facets}


def table(name, **facets):
    return dataset(WAREHOUSE, f"dw.public.{name}", **facets)


def fqn(name):
    """Of `table(name)`."""
    return f"{WAREHOUSE}.dw.public.{name}"


def schema(*names):
    return {"fields": [{"name": name, "type": "text"} for name in names]}


def symlink(namespace, name, kind="TABLE"):
    return {"identifiers": [{"namespace": namespace, "name": name, "type": kind}]}


def lifecycle(change, **more):
    return {"lifecycleStateChange": change, **more}


def column(source, name, subtype="IDENTITY", masking=False):
    kind = "DIRECT" if subtype in ("IDENTITY", "TRANSFORMATION", "AGGREGATION") else "INDIRECT"
    how = {"type": kind, "subtype": subtype, "masking": masking}
    return {"namespace": source["namespace"], "name": source["name"], "field": name, "transformations": [how]}


def mapped(target, columns, whole_table=()):
    """`target` with column lineage: `columns` is {name: [column(...)]}."""
    facet = {
        "fields": {name: {"inputFields": sources} for name, sources in columns.items()},
        "dataset": list(whole_table),
    }
    return target | {"facets": target["facets"] | {"columnLineage": facet}}


def under(job, run, root=None, root_run=None, namespace="jobs"):
    """Run facets with a parent."""
    parent = {"job": {"namespace": namespace, "name": job}, "run": {"runId": run}}
    if root:
        parent["root"] = {"job": {"namespace": namespace, "name": root}, "run": {"runId": root_run or run}}
    return {"parent": parent}


def by(integration, sql=None, job_type="QUERY"):
    """Job facets that name the producer."""
    return {"jobType": {"integration": integration, "jobType": job_type}} | ({"sql": {"query": sql}} if sql else {})


def event(
    inputs=(),
    outputs=(),
    kind="COMPLETE",
    *,
    hour=0,
    run=None,
    job="load",
    namespace="jobs",
    run_facets=None,
    job_facets=None,
):
    """Inputs and outputs are datasets, or names for `table`. By default each job and hour is a run of its own."""

    def datasets(items):
        return [table(item) if isinstance(item, str) else item for item in items]

    return {
        "eventType": kind,
        "eventTime": at(hour),
        "producer": "https://example.com/tests",
        "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
        "run": {"runId": run or f"{job}-{hour}", "facets": run_facets or {}},
        "job": {"namespace": namespace, "name": job, "facets": job_facets or {}},
        "inputs": datasets(inputs),
        "outputs": datasets(outputs),
    }


def with_sql(query, integration="AIRFLOW", job_type="TASK", **more):
    """Job facets."""
    return {"jobType": {"integration": integration, "jobType": job_type}, "sql": {"query": query, **more}}


def model(name, query, inputs=(), **more):
    """An event of the dbt model that makes `table(name)`."""
    return event(inputs, [name], **{"job": name, "job_facets": with_sql(query, "DBT", "MODEL")} | more)
