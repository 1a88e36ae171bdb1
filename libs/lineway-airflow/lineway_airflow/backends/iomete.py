"""A Spark job defined on IOMETE, through the platform's SDK routes."""

import re
from functools import cached_property
from typing import Any

from lineway_airflow.backends.base import CannotTell, JobDefinition, Phase, Status
from lineway_airflow.override import InvalidOverride, RunConfig, text_map
from lineway_airflow.web import Service, ServiceError, base_url, path_segment

PHASES = {
    "ENQUEUED": Phase.ACTIVE,
    "SUBMITTED": Phase.ACTIVE,
    "RUNNING": Phase.ACTIVE,
    "ABORTING": Phase.STOPPING,
    "COMPLETED": Phase.SUCCEEDED,
    "FAILED": Phase.FAILED,
    "ABORTED": Phase.FAILED,
    "SUBMISSION_FAILED": Phase.FAILED,
}
MARKER_TAG = "airflow-submission"
UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
# Logs are asked for by age, and a deferred task may resume long after its run ended.
LOG_RANGES = ("5m", "1h", "24h")


def jobs_service(host: str, domain: str, token: str, verify: bool, timeout: float) -> Service:
    url = f"{base_url(host, 'host')}/api/v2/domains/{path_segment(domain)}/sdk/spark/jobs"
    return Service(url, timeout, verify, {"X-API-TOKEN": token})


class IometeJob:
    def __init__(self, jobs: Service, id_or_name: str) -> None:
        self._jobs = jobs
        self._id_or_name = id_or_name

    def definition(self) -> JobDefinition | None:
        template = self._job.get("template")
        if not isinstance(template, dict):
            return None
        try:
            config = RunConfig(
                env_vars=text_map(template.get("envVars"), "envVars"),
                spark_conf=text_map(template.get("sparkConf"), "sparkConf"),
            )
        except InvalidOverride:
            return None
        dependencies = template.get("deps") or {}
        libraries = (*(dependencies.get("jars") or ()), *(dependencies.get("packages") or ()))
        # Only the stock images are known to be tagged with their Spark version.
        stock_image = re.search(r"iomete/spark(?:-py)?:(\d[\d.]*)", template.get("image") or "")
        return JobDefinition(config, libraries, stock_image[1] if stock_image else "")

    def submit(self, config: RunConfig, marker: str) -> str:
        # A run's tags may replace the job's, so the marker is added only when those can be repeated.
        tags = {**_tags(self._job), **config.tags, MARKER_TAG: marker} if self._job else config.tags
        body = {
            "arguments": config.arguments,
            "envVars": config.env_vars or None,
            "sparkConf": config.spark_conf or None,
            "javaOptions": config.java_options,
            "resourceTags": [{"key": key, "value": value} for key, value in tags.items()] or None,
        }
        given = {name: value for name, value in body.items() if value is not None}
        run = self._jobs.json("POST", self._id, "runs", body=given)
        if not run.get("id"):
            raise ServiceError("IOMETE accepted the submission but gave no run id")
        return str(run["id"])

    def find(self, marker: str) -> str | None:
        listing = self._jobs.json("GET", self._id, "runs", expect=(list, dict))
        runs = listing if isinstance(listing, list) else listing.get("items")
        if not isinstance(runs, list):
            raise CannotTell("IOMETE's list of runs has an unexpected form")
        for run in runs:
            if _tags(run).get(MARKER_TAG) == marker:
                return str(run["id"])
        for run in runs:
            if MARKER_TAG not in _tags(run) and _status(run).phase not in (Phase.SUCCEEDED, Phase.FAILED):
                raise CannotTell(f"run {run.get('id')} of the job is active, and IOMETE does not show who started it")
        return None

    def status(self, run_id: str) -> Status:
        try:
            return _status(self._jobs.json("GET", self._id, "runs", run_id))
        except ServiceError as error:
            if error.status == 404:
                return Status(Phase.MISSING, "NOT_FOUND")
            raise

    def cancel(self, run_id: str) -> None:
        try:
            self._jobs.call("DELETE", self._id, "runs", run_id)
        except ServiceError as error:
            # IOMETE refuses to cancel a run that is over or already stopping.
            if error.transient or self.status(run_id).phase not in (Phase.STOPPING, Phase.SUCCEEDED, Phase.FAILED):
                raise

    def log_tail(self, run_id: str, lines: int) -> list[str]:
        for age in LOG_RANGES:
            entries = self._jobs.json("GET", self._id, "runs", run_id, "logs", params={"range": age}, expect=list)
            if entries:
                # The order is not documented. Dates are all numbers or all ISO text.
                if entries[0].get("date", 0) > entries[-1].get("date", 0):
                    entries.reverse()
                return [str(entry.get("logLine", "")) for entry in entries[-lines:]]
        return []

    @cached_property
    def _job(self) -> dict[str, Any]:
        """This is empty if the job is not found or the token may not read it. A submission then shows which."""
        path = (self._id_or_name,) if UUID.fullmatch(self._id_or_name) else ("name", self._id_or_name)
        try:
            job: dict[str, Any] = self._jobs.json("GET", *path)
        except ServiceError as error:
            if error.status in (403, 404):
                return {}
            raise
        return job

    @property
    def _id(self) -> str:
        return self._id_or_name if UUID.fullmatch(self._id_or_name) else str(self._job.get("id", self._id_or_name))


def _status(run: dict[str, Any]) -> Status:
    state = str(run.get("driverStatus") or run.get("status") or "")
    return Status(PHASES.get(state, Phase.UNCLEAR), state, str(run.get("driverErrorMessage") or ""))


def _tags(job_or_run: dict[str, Any]) -> dict[str, str]:
    return {tag["key"]: tag["value"] for tag in job_or_run.get("resourceTags") or ()}
