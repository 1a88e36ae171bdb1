"""An application on a Spark standalone master, through its REST submission API."""

import re
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import urlsplit

from lineway_airflow.backends.base import SPARK_DEFAULT_REDACTION, CannotTell, JobDefinition, Phase, Status
from lineway_airflow.compat import AirflowException
from lineway_airflow.override import InvalidOverride, RunConfig
from lineway_airflow.web import Service, ServiceError, base_url, without_tokens

PHASES = {
    "SUBMITTED": Phase.ACTIVE,
    "RUNNING": Phase.ACTIVE,
    "RELAUNCHING": Phase.ACTIVE,
    "FINISHED": Phase.SUCCEEDED,
    "FAILED": Phase.FAILED,
    "ERROR": Phase.FAILED,
    "KILLED": Phase.FAILED,
}
USUAL_MASTER_PORT = 7077
LOG_BYTES = 32_768
NOT_IN_CHARGE = re.compile(r"Current state is not alive: (\w+)")
# A setting gives a secret by its own name, or inside its value, as in a JDBC URL.
GIVES_A_SECRET = re.compile(rf"(?:{SPARK_DEFAULT_REDACTION.removeprefix('(?i)')})[^=\s,]{{0,256}}=", re.IGNORECASE)
# Spark cannot start on Java 17 without these. spark-submit adds them; a master's REST API does not.
OPENED_PACKAGES = (
    "java.lang java.lang.invoke java.lang.reflect java.io java.net java.nio java.util java.util.concurrent "
    "java.util.concurrent.atomic jdk.internal.ref sun.nio.ch sun.nio.cs sun.security.action sun.util.calendar"
)
JAVA_OPTIONS = (
    "-XX:+IgnoreUnrecognizedVMOptions",
    "-Djdk.reflect.useDirectMethodHandle=false",
    "--add-opens=java.security.jgss/sun.security.krb5=ALL-UNNAMED",
    *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED_PACKAGES.split()),
)


class StandaloneApplication:
    def __init__(
        self,
        *,
        master_url: str,
        master_ui_url: str | None,
        application: str,
        main_class: str | None,
        name: str,
        verify: bool,
        timeout: float,
    ) -> None:
        if application.startswith("-") or application.endswith(".py") == bool(main_class):
            raise AirflowException("application must be a .py file, or a JAR together with main_class")
        self._submissions = Service(f"{base_url(master_url, 'master_url', 'http')}/v1/submissions", timeout, verify)
        self._ui = Service(base_url(master_ui_url, "master_ui_url", "http"), timeout, verify) if master_ui_url else None
        self._application = application
        self._main_class = main_class
        self._name = name

    def definition(self) -> JobDefinition:
        # The URL is looked up now, because an error in `submit` would pass for a submission whose answer was lost.
        _ = self._cluster_url
        return JobDefinition(spark_version=self._spark_version)

    def submit(self, config: RunConfig, marker: str) -> str:
        if config.tags:
            raise InvalidOverride(".resourceTags has no meaning on a standalone master")
        properties = {"spark.app.name": self._name, **config.spark_conf}
        java_options = [*JAVA_OPTIONS, properties.get("spark.driver.extraJavaOptions"), config.java_options]
        properties["spark.driver.extraJavaOptions"] = " ".join(filter(None, java_options))
        arguments = config.arguments or []
        if self._main_class:
            # The master gives the JAR to the driver alone; executors get what spark.jars lists.
            properties["spark.jars"] = ",".join(filter(None, [properties.get("spark.jars"), self._application]))
            program = {"appResource": self._application, "mainClass": self._main_class, "appArgs": arguments}
        else:
            # A master launches only JVM drivers, so a script runs under spark-submit's own main class.
            launcher = "org.apache.spark.deploy.SparkSubmit"
            command = [*self._launcher_options(properties), self._application, *arguments]
            program = {"appResource": "", "mainClass": launcher, "appArgs": command}
        body = {
            "action": "CreateSubmissionRequest",
            "clientSparkVersion": self._spark_version,
            "sparkProperties": properties,
            "environmentVariables": config.env_vars,
            **program,
        }
        reply = self._submissions.json("POST", "create", body=body)
        if not reply.get("success"):
            reason = without_tokens(str(reply.get("message")))
            raise ServiceError(f"The Spark master refused the submission: {reason}", status=200)
        return str(reply["submissionId"])

    def find(self, marker: str) -> str | None:
        raise CannotTell("a Spark master's REST API cannot list its drivers")

    def status(self, run_id: str) -> Status:
        reply = self._in_charge(self._driver(run_id))
        if not reply.get("success"):
            return Status(Phase.MISSING, "NOT_FOUND")
        state = str(reply.get("driverState") or "")
        return Status(PHASES.get(state, Phase.UNCLEAR), state, str(reply.get("message") or ""))

    def cancel(self, run_id: str) -> None:
        self._in_charge(self._submissions.json("POST", "kill", run_id))

    def log_tail(self, run_id: str, lines: int) -> list[str]:
        if self._ui is None:
            return ["(set master_ui_url to see the driver's output here)"]
        worker_id = self._driver(run_id).get("workerId")
        workers = self._ui.json("GET", "json", "").get("workers", ())
        address = next((worker["webuiaddress"] for worker in workers if worker["id"] == worker_id), None)
        if address is None:
            return []
        worker_ui = replace(self._ui, url=base_url(address, "The worker's UI"))
        tail: list[str] = []
        # The JVM logs to stderr, and a script's traceback goes to stdout.
        for stream in ("stderr", "stdout"):
            query = {"driverId": run_id, "logType": stream, "byteLength": str(LOG_BYTES)}
            _heading, *text = worker_ui.call("GET", "log", "", params=query).splitlines()
            tail += text[-(lines // 2) :]
        return tail

    def _launcher_options(self, properties: dict[str, str]) -> list[str]:
        """spark-submit puts its own defaults before a submission's properties, and would run the job in local mode."""
        settings = {**properties, "spark.master": properties.get("spark.master") or self._cluster_url}
        # Workers log these options as they are, so secrets stay properties only.
        pairs = (f"{key}={value}" for key, value in settings.items())
        return [word for pair in pairs if not GIVES_A_SECRET.search(pair) for word in ("--conf", pair)]

    def _in_charge(self, reply: dict[str, Any]) -> dict[str, Any]:
        """A master that is recovering or on standby knows no driver, which does not mean that the driver is gone."""
        if not reply.get("success") and (state := NOT_IN_CHARGE.search(str(reply.get("message")))):
            raise ServiceError(f"The Spark master is in the state {state[1]}", status=503)
        return reply

    @cached_property
    def _cluster_url(self) -> str:
        if self._ui:
            return str(self._ui.json("GET", "json", "")["url"])
        return f"spark://{urlsplit(self._submissions.url).hostname}:{USUAL_MASTER_PORT}"

    @cached_property
    def _spark_version(self) -> str:
        # Every reply names the version, including the one about a driver that does not exist.
        return str(self._driver("none").get("serverSparkVersion", ""))

    def _driver(self, run_id: str) -> dict[str, Any]:
        reply: dict[str, Any] = self._submissions.json("GET", "status", run_id)
        return reply
