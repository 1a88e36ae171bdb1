"""The settings written out for each way of starting Spark, quoted so that users' text stays text."""

import json
import shlex
from collections.abc import Callable
from typing import Any

import yaml
from jgo.constants import MAVEN_CENTRAL_URL

from lineway.base.errors import LinewayError
from lineway.integrations.spark.settings import (
    LISTENER_CLASS,
    SparkSetup,
    listener_settings,
    spark_settings,
    transport_settings,
    transport_variables,
)

# Databricks fills its Spark UI through this listener, which setting spark.extraListeners would otherwise drop.
DATABRICKS_LISTENER = "com.databricks.backend.daemon.driver.DBCEventLoggingListener"
DATABRICKS_JARS = "/mnt/driver-daemon/jars"
VARIABLES_NOTE = (
    "# Spark 2.4's REST API shows every setting, so the token goes in the environment.\n"
    "# That reaches only a driver started from here. For any other, use `--format openlineage-yml`.\n"
)
SUBMIT_HEAD = """\
# `ps` shows every option, so the token goes in the environment, which reaches only a driver on this machine.
case " $* " in *" --deploy-mode"[\\ =]"cluster "*)
  echo 'For cluster mode, use `lineway spark-config --format properties` instead of this script.' >&2; exit 2
esac
"""
FILE_NOTE = (
    "# Spark 2.4's REST API shows every setting, so Lineway's address and token are not among these.\n"
    "# Save `--format openlineage-yml` as openlineage.yml in the driver's working folder, or in its ~/.openlineage/.\n"
)
# PySpark has no public call that starts Java with settings but makes no context. Its own shell uses this one.
START_JAVA = (
    "# Java starts here, so add your own settings above. Those below stay off its command line, which `ps` shows.\n"
    "SparkContext._ensure_initialized(conf=conf)\n"
)
DETECT_SCALA = (
    "# The listener must be built for Spark's own Scala, which is 2.12 for Spark 3 and 2.13 from Spark 4 on.\n"
    'scala = "2.12" if pyspark.__version__ < "4" else "2.13"\n'
)


def pyspark(setup: SparkSetup) -> str:
    """Python that starts Spark and creates the session."""
    variables, settings = transport_variables(setup) if setup.is_spark_2 else {}, spark_settings(setup)
    head = "from pyspark import SparkConf, SparkContext\nfrom pyspark.sql import SparkSession\n\n"
    if variables:
        assignments = "".join(f"os.environ[{_json(name)}] = {_json(value)}\n" for name, value in variables.items())
        head = f"import os\n\n{head}{VARIABLES_NOTE}{assignments}\n"
    calls = {key: f"conf.set({_json(key)}, {_json(value)})\n" for key, value in settings.items()}
    if not (setup.spark or setup.scala or setup.jar):
        head = f"import pyspark\n{head}{DETECT_SCALA}\n"
        coordinate = setup.coordinate.replace("_2.12:", "_{scala}:")
        calls["spark.jars.packages"] = f'conf.set("spark.jars.packages", f"{coordinate}")\n'
    tokens = "".join(calls.pop(key) for key in settings if key.endswith(".apiKey"))
    session = "spark = SparkSession.builder.config(conf=conf).getOrCreate()\n"
    return f"{head}conf = SparkConf()\n{''.join(calls.values())}\n{tokens and START_JAVA + tokens}{session}"


def spark_submit(setup: SparkSetup) -> str:
    """A shell script that takes the job and its arguments. It keeps the token off every command line."""
    exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in transport_variables(setup).items())
    settings = [f"{key}={value}" for key, value in spark_settings(setup).items() if ".transport." not in key]
    options = [f"--conf {shlex.quote(setting)}" for setting in settings]
    # The mode is named so that a default of `cluster` in spark-defaults.conf cannot silently lose the lineage.
    return SUBMIT_HEAD + exports + " \\\n  ".join(["spark-submit --deploy-mode client", *options, '"$@"']) + "\n"


def properties(setup: SparkSetup) -> str:
    """Lines for spark-defaults.conf or `--properties-file`."""
    escaped = {key: value.replace("\\", "\\\\") for key, value in spark_settings(setup).items()}
    return (FILE_NOTE if setup.is_spark_2 else "") + "".join(f"{key}={value}\n" for key, value in escaped.items())


def openlineage_yml(setup: SparkSetup) -> str:
    """The transport alone, as the file that the listener reads beside Spark's settings."""
    document: dict[str, Any] = {}
    for key, value in transport_settings(setup).items():
        *parents, name = key.split(".")
        section = document
        for parent in parents:
            section = section.setdefault(parent, {})
        section[name] = value
    return yaml.safe_dump(document, sort_keys=False, allow_unicode=True)


def databricks(setup: SparkSetup) -> str:
    """Both things that a cluster needs, each under a heading that says where it goes."""
    config = "".join(f"{key} {value}\n" for key, value in listener_settings(setup).items())
    return (
        f"# 1. Paste into the cluster's Spark config:\n{config}\n"
        f"# 2. Save as a file, and add it to the cluster's init scripts:\n{databricks_init(setup)}"
    )


def databricks_init(setup: SparkSetup) -> str:
    """A cluster init script. The JAR must be on the driver's class path before Spark starts."""
    _refuse_spark_2(setup, "Databricks")
    if setup.jar:
        path = "/dbfs" + setup.jar.removeprefix("dbfs:") if setup.jar.startswith("dbfs:") else setup.jar
        if not path.startswith("/"):
            raise LinewayError("On Databricks the JAR needs a path on the cluster, such as /Volumes/... or dbfs:/...")
        install = f"cp {shlex.quote(path)} {DATABRICKS_JARS}/"
    else:
        source = f"{MAVEN_CENTRAL_URL}/io/openlineage/{setup.artifact}/{setup.listener_version}/{setup.jar_name}"
        install = f"curl -fsSL --retry 3 -o {DATABRICKS_JARS}/{setup.jar_name} \\\n  {source}"
    registration = f'[driver] {{ "spark.extraListeners" = "{DATABRICKS_LISTENER},{LISTENER_CLASS}" }}'
    register = (
        f"echo {shlex.quote(registration)} \\\n  > /databricks/driver/conf/openlineage-spark-driver-defaults.conf"
    )
    return f"#!/bin/bash\nset -eu\n{install}\n{register}\n"


def glue(setup: SparkSetup) -> str:
    """A job's parameters as JSON, the shape of `DefaultArguments`."""
    _refuse_spark_2(setup, "Glue")
    jar = setup.jar or f"s3://<bucket>/{setup.jar_name}"
    if not jar.startswith("s3://"):
        raise LinewayError(f"Glue loads JARs from S3: upload {setup.jar_name} and give its s3:// address")
    settings = {"spark.extraListeners": LISTENER_CLASS} | listener_settings(setup)
    for key, value in settings.items():
        if " " in value:
            raise LinewayError(f"Glue splits its --conf parameter at spaces, so {key} cannot hold one")
    # Glue takes a single --conf parameter, so later settings ride inside its value.
    chained = " --conf ".join(f"{key}={value}" for key, value in settings.items())
    return _json({"--extra-jars": jar, "--user-jars-first": "true", "--conf": chained}) + "\n"


FORMATS: dict[str, Callable[[SparkSetup], str]] = {
    "pyspark": pyspark,
    "spark-submit": spark_submit,
    "properties": properties,
    "openlineage-yml": openlineage_yml,
    "databricks": databricks,
    "databricks-init": databricks_init,
    "glue": glue,
}


def _refuse_spark_2(setup: SparkSetup, platform: str) -> None:
    if setup.is_spark_2:
        raise LinewayError(f"On {platform}, use Spark 3 or later: Spark 2.4's REST API would show the token")


def _json(value: object) -> str:
    # Without ASCII escapes, a JSON string is also a Python string literal of the same text.
    return json.dumps(value, ensure_ascii=False, indent=2)
