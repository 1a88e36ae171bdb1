"""What the upgrade tests store with 0.1.0, and how they compare the answers of two versions."""

import json

from tests.support.events import (
    WAREHOUSE,
    at,
    column,
    dataset,
    event,
    fqn,
    lifecycle,
    mapped,
    schema,
    symlink,
    table,
    under,
)
from tests.support.workload import workload

AIRFLOW_DAG = {"jobType": {"integration": "AIRFLOW", "jobType": "DAG"}}
AIRFLOW_TASK = {"jobType": {"integration": "AIRFLOW", "jobType": "TASK"}}
SETTINGS = {
    "namespaceToServiceMapping": {"mysql://primary": "shop", "mysql://replica": "shop"},
    "pathRules": ["s3://lake/out/*"],
    "tableAliases": {"trino.hive": "lake.default"},
}
CATALOG = [
    {"fqn": "erp.sales.public.invoices", "columns": [{"name": "id", "type": "int"}], "location": "s3://lake/invoices"},
    {"fqn": "erp.sales.public.unused", "description": "No job reads it.", "owners": ["finance"]},
]
CORRECTIONS = [
    {"kind": "retire-job", "namespace": "jobs", "job": "retired_job"},
    {"kind": "retire-pipeline", "pipeline": "openlineage.jobs-retired_pipeline"},
    {"kind": "delete-pipeline", "pipeline": "openlineage.jobs-deleted_pipeline"},
    {"kind": "delete-asset", "asset": fqn("deleted_asset_out")},
    {"kind": "suppress-edge", "source": fqn("suppressed_in"), "target": fqn("suppressed_out"), "reason": "A test run"},
    {
        "kind": "add-edge",
        "source": fqn("people"),
        "target": fqn("suppressed_in"),
        "columns": [{"source": "id", "target": "id"}],
    },
]


def simple_run(job, **options):
    return event([f"{job}_in"], [f"{job}_out"], job=job, **options)


def expiring_events():
    """These are stored first, so that retention can delete them. The second run supersedes an edge of the first."""
    target = mapped(table("yearly", schema=schema("id")), {"id": [column(table("ledger"), "id")]})
    return [
        event(["draft"], ["yearly"], job="yearly", hour=-50),
        event([table("ledger", schema=schema("id", "sum"))], [target], job="yearly", hour=-40),
    ]


def events_of_every_kind():
    people = table(
        "people",
        schema=schema("id", "email"),
        documentation={"description": "Everyone"},
        ownership={"owners": [{"name": "team:hr"}]},
        tags={"tags": [{"key": "pii", "value": "true", "field": "email"}]},
    )
    contacts = mapped(
        table("contacts", schema=schema("id", "digest"), lifecycleStateChange=lifecycle("OVERWRITE")),
        {"id": [column(people, "id")], "digest": [column(people, "email", "TRANSFORMATION", masking=True)]},
        [column(people, "id", "FILTER")],
    ) | {"outputFacets": {"outputStatistics": {"rowCount": 7, "size": 700}}}
    task = {"job": "nightly.copy", "run": "copy", "job_facets": AIRFLOW_TASK, "run_facets": under("nightly", "dag")}
    folder = dataset("s3://lake", "stock", symlinks=symlink("hive://metastore:9083", "shop.stock"))
    renamed = lifecycle("RENAME", previousIdentifier={"namespace": WAREHOUSE, "name": "dw.public.staged"})
    job_event = {key: value for key, value in simple_run("view").items() if key not in ("run", "eventType")}
    return [
        *workload(40, jobs=3),
        {"eventTime": at(0), "dataset": people},
        job_event,
        event(kind="START", job="nightly", run="dag", job_facets=AIRFLOW_DAG),
        event([people], [], "START", hour=1, **task),
        event([people], [contacts], hour=2, **task),
        event(job="nightly", run="dag", job_facets=AIRFLOW_DAG, hour=3),
        event([dataset("mysql://replica", "shop.orders")], [folder], job="stock"),
        event([dataset("s3://lake", "invoices")], [dataset("s3://lake", "out/17")], job="files"),
        event([dataset("kafka://broker:9092", "clicks")], ["clicks"], "RUNNING", job="streaming"),
        event([], [table("live", lifecycleStateChange=renamed)], job="swap"),
        event([], [table("scratch", lifecycleStateChange=lifecycle("DROP"))], job="tidy"),
        simple_run("failing", kind="FAIL", run_facets={"errorMessage": {"message": "Out of memory"}}),
        simple_run("aborted", kind="ABORT"),
        *map(simple_run, ["retired_job", "retired_pipeline", "deleted_pipeline", "deleted_asset", "suppressed"]),
    ]


def answers(lineway):
    """Returns the replies to a wide range of reads, by what was asked."""
    found = {record: lineway.export(record) for record in ("asset", "pipeline", "run", "edge")}
    for path in ("/system/settings/openLineageSettings", "/catalog/services", "/corrections", "/tokens", "/audit"):
        found[path] = lineway.get(path)
    for name in (fqn("people"), fqn("contacts"), fqn("yearly"), *(entry["fqn"] for entry in CATALOG)):
        found["/asset", name] = lineway.get("/asset", fqn=name)
    found["/asset/runs"] = lineway.get("/asset/runs", fqn=fqn("contacts"))
    found["/edge"] = lineway.get("/edge", source=fqn("people"), target=fqn("contacts"))
    found["/graph"] = lineway.get("/graph", asset=fqn("yearly"), at=at(-45))
    for run in ("copy", "failing-0"):
        found["/run", run] = lineway.get("/run", namespace="jobs", runId=run)
    found["/archive"] = sorted(
        json.dumps(json.loads(line), sort_keys=True) for line in lineway.http.get("/api/v1/archive").text.splitlines()
    )
    return found


def without_new_fields(new, old):
    """Returns `new` with only the fields that `old` has, at any depth."""
    if isinstance(new, dict) and isinstance(old, dict):
        return {key: without_new_fields(value, old[key]) for key, value in new.items() if key in old}
    if isinstance(new, list) and isinstance(old, list):
        return [*map(without_new_fields, new, old), *new[len(old) :]]
    return new


def assert_same(new, old):
    for question, answer in old.items():
        assert without_new_fields(new[question], answer) == answer, question
