"""The Spark settings that make a run report to Lineway as a child of its task."""

import logging
import re
from dataclasses import replace

from lineway_airflow.backends.base import SPARK_DEFAULT_REDACTION, JobDefinition
from lineway_airflow.hooks import Lineway
from lineway_airflow.lineage.identity import Run
from lineway_airflow.lineage.listener import default_listener
from lineway_airflow.override import RunConfig

log = logging.getLogger(__name__)

LISTENER_CLASS = "io.openlineage.spark.agent.OpenLineageSparkListener"
PREFIX = "spark.openlineage."
MAVEN_COORDINATE = re.compile(r"[\w.-]+:[\w.-]+:[\w.-]+")


def with_lineage(config: RunConfig, job: JobDefinition, lineway: Lineway, task: Run, root: Run) -> RunConfig:
    """Adds to what the job and the override set, and replaces none of it.

    The job's own settings are repeated, because a service may take a run's settings in their place.
    """
    conf = {**job.config.spark_conf, **config.spark_conf}
    env = {**job.config.env_vars, **config.env_vars}
    _add_listener(conf, job, lineway)
    _add_transport(conf, env, lineway)
    _add_parents(conf, task, root)
    conf.setdefault(f"{PREFIX}namespace", task["namespace"])
    return replace(config, spark_conf=conf, env_vars=env)


def _add_listener(conf: dict[str, str], job: JobDefinition, lineway: Lineway) -> None:
    libraries = [*job.libraries, conf.get("spark.jars", ""), conf.get("spark.jars.packages", "")]
    # A job that already names the listener gets it from somewhere, and a second version would clash with that.
    has_jar = LISTENER_CLASS in conf.get("spark.extraListeners", "") or "openlineage-spark" in ",".join(libraries)
    _add_to_list(conf, "spark.extraListeners", LISTENER_CLASS)
    source = default_listener(job.spark_version) if lineway.listener is None else lineway.listener
    if source and not has_jar:
        _add_to_list(conf, "spark.jars.packages" if MAVEN_COORDINATE.fullmatch(source) else "spark.jars", source)


def _add_transport(conf: dict[str, str], env: dict[str, str], lineway: Lineway) -> None:
    own = (f"{PREFIX}transport.", "OPENLINEAGE__TRANSPORT", "OPENLINEAGE_URL", "OPENLINEAGE_CONFIG")
    if any(key.startswith(own) for key in (*conf, *env)):
        log.warning("The job has its own OpenLineage transport. It is kept, and the run gets no Lineway token.")
        return
    conf[f"{PREFIX}transport.type"] = "http"
    conf[f"{PREFIX}transport.url"] = f"{lineway.url}/api/v1/lineage"
    # As a Spark property the token would be in the driver's command line, which workers log and show in their UI.
    env["OPENLINEAGE__TRANSPORT__TYPE"] = "http"
    env["OPENLINEAGE__TRANSPORT__AUTH__TYPE"] = "api_key"
    env["OPENLINEAGE__TRANSPORT__AUTH__API_KEY"] = lineway.token
    # On Kubernetes, variables can turn into properties (spark.kubernetes.driverEnv.*), which the Spark UI lists.
    conf["spark.redaction.regex"] = f"{conf.get('spark.redaction.regex') or SPARK_DEFAULT_REDACTION}|API_KEY"


def _add_parents(conf: dict[str, str], task: Run, root: Run) -> None:
    if any(key.startswith((f"{PREFIX}parent", f"{PREFIX}rootParent", f"{PREFIX}context")) for key in conf):
        log.warning("The job names its own OpenLineage parent. It is kept, so the run is not nested under this task.")
        return
    for role, run in (("parent", task), ("rootParent", root)):
        conf[f"{PREFIX}{role}JobNamespace"] = run["namespace"]
        conf[f"{PREFIX}{role}JobName"] = run["name"]
        conf[f"{PREFIX}{role}RunId"] = run["id"]


def _add_to_list(conf: dict[str, str], key: str, item: str) -> None:
    items = [part.strip() for part in conf.get(key, "").split(",") if part.strip()]
    conf[key] = ",".join(items if item in items else [*items, item])
