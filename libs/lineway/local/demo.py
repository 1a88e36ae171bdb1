"""OpenLineage events for the made-up data platform that `demo.yaml` describes."""

import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import yaml

Json = dict[str, Any]

DAYS = 5
FIRST_DAYS = 3
FAILURE_DAY = 3
NIGHT = timedelta(hours=7)  # Every pipeline has ended this long after midnight.
EXAMPLE_TABLE = "analytics.marts.daily_revenue"
STALE_EXAMPLE = "features/demand"
PRODUCER = "urn:lineway:demo"
SCHEMA_URL = "https://openlineage.io/spec/2-0-2/OpenLineage.json#/$defs/"
SUBTYPES = {"copy": "IDENTITY", "compute": "TRANSFORMATION", "mask": "TRANSFORMATION", "aggregate": "AGGREGATION"}


def demo_events(now: datetime | None = None) -> list[Json]:
    """Return the events of the last five nights that are over, so that nothing is late. They change once a day."""
    platform = _platform()
    last = ((now or datetime.now(UTC)) - NIGHT).replace(hour=0, minute=0, second=0, microsecond=0)
    days = [Day(platform, number, last - timedelta(days=DAYS - 1 - number)) for number in range(DAYS)]
    return [event for day in days for pipeline in platform["pipelines"] for event in day.pipeline_events(pipeline)]


def demo_mappings() -> dict[str, str]:
    """Return the service for each namespace of the demo's databases and broker."""
    platform = _platform()
    return {platform["stores"][store]: service for store, service in platform["services"].items()}


def _platform() -> Json:
    return dict(yaml.safe_load(Path(__file__).with_name("demo.yaml").read_text(encoding="utf-8")))


@dataclass(frozen=True)
class Run:
    namespace: str
    name: str
    id: str
    kind: tuple[str, str]
    parent: "Run | None" = None

    def child(self, namespace: str, name: str, kind: tuple[str, str]) -> "Run":
        return Run(namespace, name, str(uuid.uuid5(uuid.UUID(self.id), name)), kind, self)

    @property
    def root(self) -> "Run":
        return self.parent.root if self.parent else self

    @property
    def reference(self) -> Json:
        return {"run": {"runId": self.id}, "job": {"namespace": self.namespace, "name": self.name}}

    def event(self, state: str, time: datetime, sql: str | None = None, error: str | None = None) -> Json:
        event = self.reference
        event["run"]["facets"] = facets(
            parent=self.parent and self.parent.reference | {"root": self.root.reference},
            errorMessage=error and {"message": error, "programmingLanguage": "JAVA"},
        )
        event["job"]["facets"] = facets(
            jobType={"processingType": "BATCH", "integration": self.kind[0], "jobType": self.kind[1]},
            sql=sql and {"query": sql},
        )
        origin = {"producer": PRODUCER, "schemaURL": f"{SCHEMA_URL}RunEvent"}
        return {"eventType": state, "eventTime": time.isoformat()} | origin | event


@dataclass(frozen=True)
class Day:
    platform: Json
    number: int
    midnight: datetime

    def pipeline_events(self, pipeline: Json) -> Iterator[Json]:
        namespace, name = pipeline["namespace"], pipeline["name"]
        # The id holds the day's number, because a later load of the demo gives the same date other events.
        run_id = uuid.uuid5(uuid.NAMESPACE_URL, f"{PRODUCER}:{name}:{self.midnight.date()}:{self.number}")
        root = Run(namespace, name, str(run_id), ("DBT", "JOB") if namespace == "dbt" else ("AIRFLOW", "DAG"))
        time = self.midnight + timedelta(hours=pipeline["hour"])
        yield root.event("START", time)
        for key in pipeline["jobs"]:
            yield from self.job_events(root, key, time)
            time += timedelta(minutes=10)
        yield root.event("FAIL" if any(map(self.error, pipeline["jobs"])) else "COMPLETE", time)

    def job_events(self, root: Run, key: str, start: datetime) -> Iterator[Json]:
        table, error = self.table(key), self.error(key)
        end = start + timedelta(seconds=40 + table["rows"] // 5000 + 7 * self.number)
        outcome = "FAIL" if error else "COMPLETE"
        if key in self.platform["dbt"]:
            run = root.child("dbt", self.address(key)["name"], ("DBT", "MODEL"))
        else:
            task = root.child("airflow", f"{root.name}.{key}", ("AIRFLOW", "TASK"))
            yield from [task.event("START", start), task.event(outcome, end, error=error)]
            application = task.child("spark", key, ("SPARK", "APPLICATION"))
            yield from [application.event("START", start), application.event("COMPLETE", end)]
            run = application.child("spark", f"{key}.overwrite", ("SPARK", "SQL_JOB"))

        inputs = [self.dataset(source) for source in self.sources(table)]
        output = self.dataset(key)
        output["facets"] |= facets(
            columnLineage=self.column_lineage(table), lifecycleStateChange={"lifecycleStateChange": "OVERWRITE"}
        )
        yield run.event("START", start, table["sql"]) | {"inputs": inputs, "outputs": [output]}
        rows = table["rows"] * (100 + self.number) // 100
        written = {"outputFacets": facets(outputStatistics=None if error else {"rowCount": rows, "size": rows * 64})}
        yield run.event(outcome, end, table["sql"], error) | {"inputs": inputs, "outputs": [output | written]}

    def table(self, key: str) -> Json:
        table: Json = (self.platform["sources"] | self.platform["spark"] | self.platform["dbt"])[key]
        return table | table.get("first_days", {}) if self.number < FIRST_DAYS else table

    def error(self, key: str) -> str | None:
        table = self.table(key)
        return table.get("fails_with") if self.number == table.get("fails_on_day", FAILURE_DAY) else None

    def address(self, key: str) -> Json:
        """Spark names a Hive table by its files, and gives the table's name in a symlink."""
        store, name = self.table(key)["at"].split()
        if store == "hive":
            store, name = "s3", f"warehouse/{name.replace('.', '.db/')}"
        return {"namespace": self.platform["stores"][store], "name": name}

    def dataset(self, key: str) -> Json:
        table = self.table(key)
        store, name = table["at"].split()
        symlink = {"namespace": self.platform["stores"][store], "name": name, "type": "TABLE"}
        tags = [{"key": tag, "value": "true", "field": column} for column, tag in table.get("tags", {}).items()]
        described = facets(
            tags={"tags": tags} if tags else None,
            schema={"fields": [{"name": name, "type": text.split()[0]} for name, text in table["columns"].items()]},
            symlinks={"identifiers": [symlink]} if store == "hive" else None,
            ownership={"owners": [{"name": table["owner"], "type": "MAINTAINER"}]} if "owner" in table else None,
            documentation={"description": table["about"]} if "about" in table else None,
        )
        return self.address(key) | {"facets": described}

    def sources(self, table: Json) -> list[str]:
        words = " ".join([*table["columns"].values(), *table.get("shaped_by", {}).values()]).split()
        return sorted({word.partition(".")[0] for word in words if "." in word})

    def column_lineage(self, table: Json) -> Json:
        fields = {}
        for name, text in table["columns"].items():
            _, _, how, *columns = text.split()
            direct = {"type": "DIRECT", "subtype": SUBTYPES[how], "masking": how == "mask"}
            fields[name] = {"inputFields": [self.input_field(column, direct) for column in columns]}
        whole_table = [
            self.input_field(column, {"type": "INDIRECT", "subtype": subtype, "masking": False})
            for subtype, columns in table.get("shaped_by", {}).items()
            for column in columns.split()
        ]
        return {"fields": fields, "dataset": whole_table}

    def input_field(self, column: str, transformation: Json) -> Json:
        key, field = column.split(".")
        return self.address(key) | {"field": field, "transformations": [transformation]}


def facets(**bodies: Any) -> Json:
    origin = {"_producer": PRODUCER, "_schemaURL": f"{SCHEMA_URL}BaseFacet"}
    return {name: origin | body for name, body in bodies.items() if body}
