"""Spark-shaped events as byte templates, so that making one costs a substitution and no encoding."""

from typing import NamedTuple

import msgspec

# Stands in every name for the site: one copy of a workload, which shares no job, table or column with another.
SITE = "@@@@"
JOBS = f"yarn://site-{SITE}"
FILES = "hdfs://namenode:8020"
METASTORE = "hive://metastore:9083"
LISTENER = "https://github.com/OpenLineage/OpenLineage/tree/1.37.0/integration/spark"
ROWS = "%(rows)d"


class Script(NamedTuple):
    """What one execution sends. Templates take `time`, `rows`, `serial`, `day`, `driver` and `run0`, `run1`..."""

    key: bytes
    events: list[tuple[int, bytes]]  # milliseconds from its start, and the template
    run_ids: int
    finished_runs: int


class Table(NamedTuple):
    schema: str
    name: str
    fields: list[dict]

    @property
    def qualified(self):
        return f"{self.schema}.{self.name}"


def facet(kind, **fields):
    return {
        "_producer": LISTENER,
        "_schemaURL": f"https://openlineage.io/spec/facets/1-1-0/{kind}.json#/$defs/{kind}",
    } | fields


def folder(table, partition=""):
    return {"namespace": FILES, "name": f"/lake/{table.schema}.db/{table.name}{partition}"}


def stored_table(table, partition=""):
    link = {"namespace": METASTORE, "name": table.qualified, "type": "TABLE"}
    return folder(table, partition) | {
        "facets": {
            "dataSource": facet("DatasourceDatasetFacet", name=FILES, uri=FILES),
            "schema": facet("SchemaDatasetFacet", fields=table.fields),
            "symlinks": facet("SymlinksDatasetFacet", identifiers=[link]),
        }
    }


def written(target, sources, change, rng):
    """`target` with each column traced to some column of `sources`, and how it was changed."""
    traced = {}
    for column in target["facets"]["schema"]["fields"]:
        source = rng.choice(sources)
        subtype = rng.choices(["IDENTITY", "TRANSFORMATION", "AGGREGATION"], [2, 1, 1])[0]
        origin = {
            "namespace": source["namespace"],
            "name": source["name"],
            "field": rng.choice(source["facets"]["schema"]["fields"])["name"],
            "transformations": [{"type": "DIRECT", "subtype": subtype, "description": "", "masking": False}],
        }
        traced[column["name"]] = {"inputFields": [origin]}
    more = {
        "columnLineage": facet("ColumnLineageDatasetFacet", fields=traced),
        "lifecycleStateChange": facet("LifecycleStateChangeDatasetFacet", lifecycleStateChange=change),
    }
    return target | {"facets": target["facets"] | more}


class Application:
    def __init__(self, name, run_id="%(run0)b"):
        self.name, self._run_id = name, run_id
        self.key = f"run:{JOBS}/{name}".encode()  # as the official client's Kafka transport chooses it

    def event(self, event_type):
        details = facet(
            "RunFacet",
            master="yarn",
            appName=self.name,
            applicationId="application_1700000000000_%(serial)d",
            deployMode="cluster",
            driverHost="127.0.0.1",
            userName="etl",
            uiWebUrl="http://127.0.0.1:4040",
        )
        job_type = facet("JobTypeJobFacet", processingType="NONE", integration="SPARK", jobType="APPLICATION")
        job = {"name": self.name, "facets": {"jobType": job_type}}
        return self._template(event_type, self._run_id, {"spark_applicationDetails": details}, job, [], [])

    def action(self, event_type, run, name, sql, inputs, output, processing="BATCH"):
        if event_type == "COMPLETE":
            statistics = facet("OutputStatisticsOutputDatasetFacet", rowCount=ROWS, size=ROWS)
            output = output | {"outputFacets": {"outputStatistics": statistics}}
        parent = facet("ParentRunFacet", run={"runId": self._run_id}, job={"namespace": JOBS, "name": self.name})
        job_type = facet("JobTypeJobFacet", processingType=processing, integration="SPARK", jobType="SQL_JOB")
        facets = {"jobType": job_type} | ({"sql": facet("SQLJobFacet", query=sql)} if sql else {})
        job = {"name": f"{self.name}.{name}", "facets": facets}
        return self._template(event_type, f"%(run{run})b", {"parent": parent}, job, inputs, [output])

    def _template(self, event_type, run_id, run_facets, job, inputs, outputs):
        engine = facet("ProcessingEngineRunFacet", version="3.5.7", name="spark", openlineageAdapterVersion="1.37.0")
        properties = facet("RunFacet", properties={"spark.master": "yarn", "spark.app.name": self.name})
        event = {
            "eventTime": "%(time)b",
            "producer": LISTENER,
            "schemaURL": "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/RunEvent",
            "eventType": event_type,
            "run": {
                "runId": run_id,
                "facets": run_facets | {"spark_properties": properties, "processing_engine": engine},
            },
            "job": {"namespace": JOBS} | job,
            "inputs": inputs,
            "outputs": outputs,
        }
        return msgspec.json.encode(event).replace(f'"{ROWS}"'.encode(), ROWS.encode())
