"""Starts the five engines, which report to Lineway. Each is a function from names of jobs to those that failed."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

from lineway.local.ports import LOOPBACK
from tests.drill.night import PORT
from tests.producers.graph import FOLDER
from tests.producers.recording import airflow, dbt, delta, flink, spark, trino
from tests.producers.recording.sources import login_variables
from tests.support import spark as real_spark
from tests.support.environments import virtual_environment

WORKERS = Path(__file__).with_name("workers")
ANSWER = "failed jobs:"
# Trino must not remember the tables' files, which are put back after each trial.
DELTA = {
    "connector.name": "delta_lake",
    "hive.metastore": "file",
    "hive.metastore.catalog.dir": "local:///lake/metastore",
    "fs.native-local.enabled": "true",
    "local.location": FOLDER,
    "delta.register-table-procedure.enabled": "true",
    "delta.metadata.cache-ttl": "0s",
    "delta.metadata.live-files.cache-ttl": "0s",
}


@contextlib.contextmanager
def worker(name, command, env, cwd=FOLDER):
    with (FOLDER / f"{name}.log").open("a", buffering=1) as log:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": log}
        process = subprocess.Popen(command, env=env, cwd=cwd, text=True, process_group=0, **pipes)

        def run(jobs):
            print(*jobs, file=process.stdin, flush=True)
            for line in process.stdout:
                log.write(line)
                if line.startswith(ANSWER):
                    return line.removeprefix(ANSWER).split()
            raise RuntimeError(f"{name} has ended: see {log.name}")

        try:
            yield run
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def flink_engine(postgres, kafka, url, token):
    flink.configure(url, True, token)
    flink.write_scripts(PORT / "flink", kafka, postgres, "port")
    return worker("flink", flink.build(WORKERS / "RunFlink.java"), os.environ)


def airflow_engine(postgres, kafka, url, token):
    installed = airflow.install(PORT / "airflow")
    variables = airflow.variables(postgres, "port", url=url, auth={"type": "api_key", "apiKey": token})
    command = [installed.venv / "bin" / "python", WORKERS / "run_airflow.py"]
    return worker("airflow", command, installed.environment() | variables)


def spark_engine(postgres, kafka, url, token):
    installed = real_spark.install(delta.SPARK)
    libraries = [*delta.LIBRARIES, *spark.connectors(installed)]
    settings = delta.SETTINGS | {
        "spark.sql.warehouse.dir": FOLDER / "lake",
        "spark.databricks.delta.properties.defaults.checkpointInterval": "100",
        # Compiling each query takes far longer than running it on a few rows.
        "spark.sql.codegen.wholeStage": "false",
    }
    options = spark.submit_options(installed, delta.LISTENER, libraries, url, settings, token, "science")
    variables = login_variables(postgres) | {
        "KAFKA": kafka.bootstrap_servers,
        "POSTGRES_URL": f"jdbc:postgresql://{LOOPBACK}:{postgres.port}/port",
        # The worker starts Spark itself, since spark-submit would not pass on its input.
        "PYSPARK_SUBMIT_ARGS": shlex.join([*options, "pyspark-shell"]),
    }
    command = [installed.python, WORKERS / "run_spark.py", PORT / "spark.py"]
    return worker("spark", command, os.environ | installed.environment() | variables)


def dbt_engine(postgres, kafka, url, token):
    project = shutil.copytree(PORT / "dbt", FOLDER / "dbt", dirs_exist_ok=True)
    variables = login_variables(postgres) | {"OPENLINEAGE_URL": url, "OPENLINEAGE_API_KEY": token}
    command = [virtual_environment(*dbt.PACKAGES) / "bin" / "python", WORKERS / "run_dbt.py"]
    return worker("dbt", command, os.environ | variables | {"DBT_PROFILES_DIR": str(project)}, project)


@contextlib.contextmanager
def trino_engine(postgres, kafka, url, token):
    def fails(job):
        for statement in (PORT / "trino" / f"{job}.sql").read_text().split(";\n\n"):
            if error := trino.execute(client, statement):
                print(job, error["message"], file=log)
                return True
        return False

    merging = {"merge.non-transactional-merge.enabled": "true"}
    catalogs = {"port": trino.postgres_catalog(postgres, "port") | merging, "lake": DELTA}
    with (
        trino.trino_server(catalogs, ["delta-lake"], url, token) as client,
        (FOLDER / "trino-errors.log").open("a", buffering=1) as log,
    ):
        yield lambda jobs: [job for job in jobs if fails(job)]


STARTERS = {
    "flink": flink_engine,
    "airflow": airflow_engine,
    "spark": spark_engine,
    "dbt": dbt_engine,
    "trino": trino_engine,
}


def start_engines(stack, postgres, kafka, lineway):
    """They run until the ExitStack `stack` closes."""

    def start(name):
        return name, stack.enter_context(STARTERS[name](postgres, kafka, lineway.url, lineway.new_token("ingest")))

    with ThreadPoolExecutor() as threads:
        return dict(threads.map(start, STARTERS))


def run_jobs(engines, jobs):
    """Gives the names of those that failed, and of dbt's tests that did."""
    batches = groupby(jobs, lambda job: job.engine)
    return [name for engine, batch in batches for name in engines[engine]([job.name for job in batch])]
