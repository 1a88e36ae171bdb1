"""Airflow's own services and a Spark standalone cluster, as processes on loopback."""

import contextlib
import os
import signal
import sqlite3
import subprocess
from types import SimpleNamespace

import httpx

from lineway.local.ports import LOOPBACK, free_port
from tests.support.up import wait_for


def answers(url):
    with contextlib.suppress(httpx.TransportError):
        return httpx.get(url, timeout=60).is_success


@contextlib.contextmanager
def service(command, env, log):
    """In a process group of its own, so that its children end with it."""
    with log.open("a") as output:
        process = subprocess.Popen(command, env=env, cwd=log.parent, stdout=output, stderr=output, process_group=0)
    try:
        yield process
    finally:
        process.terminate()
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(2)
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


@contextlib.contextmanager
def standalone_cluster(spark, folder):
    rpc, rest, ui, worker_ui = (free_port() for _ in range(4))
    # A worker launches drivers without spark-submit's script, so they read neither its options nor its defaults.
    defaults = (spark.venv / "conf" / "spark-defaults.conf").read_text().splitlines()
    options = [spark.environment()["SPARK_SUBMIT_OPTS"], *("-D" + line.replace(" ", "=", 1) for line in defaults)]
    env = os.environ | spark.environment() | {
        "JAVA_TOOL_OPTIONS": " ".join(options),
        "SPARK_MASTER_OPTS": f"-Dspark.master.rest.enabled=true -Dspark.master.rest.port={rest}",
        "SPARK_PUBLIC_DNS": LOOPBACK,
    }  # fmt: skip

    def daemon(name, *arguments):
        main_class = f"org.apache.spark.deploy.{name}.{name.title()}"
        command = [f"{env['SPARK_HOME']}/bin/spark-class", main_class, "--host", LOOPBACK, *map(str, arguments)]
        return service(command, env, folder / f"{name}.log")

    cluster = SimpleNamespace(rest_url=f"http://{LOOPBACK}:{rest}", ui_url=f"http://{LOOPBACK}:{ui}", folder=folder)
    cluster.state = lambda: httpx.get(f"{cluster.ui_url}/json/", timeout=60).json()
    with daemon("master", "--port", rpc, "--webui-port", ui):
        wait_for(lambda: answers(f"{cluster.ui_url}/json/"))
        size = ["--cores", 4, "--memory", "6g", "--work-dir", folder / "work"]
        with daemon("worker", "--webui-port", worker_ui, *size, f"spark://{LOOPBACK}:{rpc}"):
            wait_for(lambda: cluster.state()["aliveworkers"])
            yield cluster


class Scheduler:
    """Runs the DAGs in an installation's folder as a deployment does: with a scheduler, workers and a triggerer."""

    def __init__(self, airflow, settings):
        self._airflow = airflow
        self.home = airflow.home
        self._port = free_port()
        self._settings = settings | {
            "AIRFLOW__CORE__DAGS_ARE_PAUSED_AT_CREATION": "False",
            "AIRFLOW__CORE__PARALLELISM": "4",
            "AIRFLOW__API__BASE_URL": f"http://{LOOPBACK}:{self._port}",
            # How soon a running task learns that it was marked as failed.
            "AIRFLOW__SCHEDULER__LOCAL_TASK_JOB_HEARTBEAT_SEC": "1",
            "AIRFLOW__WORKERS__MIN_HEARTBEAT_INTERVAL": "1",
        }
        self._services = contextlib.ExitStack()

    def __enter__(self):
        with contextlib.ExitStack() as on_failure:
            on_failure.push(self)
            if self._airflow.major == 3:
                api = ["api-server", "--apps", "execution", "--host", LOOPBACK, "--port", str(self._port)]
                self._services.enter_context(self._service(*api))
            self._airflow.run("airflow", "dags", "reserialize", env=self._settings)
            self._services.enter_context(self._service("scheduler", "--skip-serve-logs"))
            self._start_triggerer()
            if self._airflow.major == 3:
                wait_for(lambda: answers(f"http://{LOOPBACK}:{self._port}/execution/health"))
            on_failure.pop_all()
        return self

    def __exit__(self, *_):
        self._services.close()

    def restart_triggerer(self):
        self._triggerer.terminate()
        self._triggerer.wait(120)
        self._start_triggerer()

    def trigger(self, dag_id):
        self._airflow.run("airflow", "dags", "trigger", dag_id, env=self._settings)

    def sql(self, statement, *values):
        with contextlib.closing(sqlite3.connect(self._airflow.database, timeout=60)) as database, database:
            return database.execute(statement, values).fetchall()

    def unpause(self, dag_id):
        self.sql("UPDATE dag SET is_paused = 0 WHERE dag_id = ?", dag_id)

    def state(self, task_id):
        return next(
            (state for (state,) in self.sql("SELECT state FROM task_instance WHERE task_id = ?", task_id)), None
        )

    def ending(self, task_id):
        wait_for(lambda: self.state(task_id) in ("success", "failed", "upstream_failed"))
        return self.state(task_id)

    def mark_failed(self, task_id):
        """All that the button in Airflow's UI does; the scheduler, worker and triggerer notice by themselves."""
        self.sql("UPDATE task_instance SET state = 'failed' WHERE task_id = ?", task_id)

    def log(self, task_id):
        return "".join(path.read_text() for path in self.home.glob(f"logs/**/task_id={task_id}/*.log"))

    def _start_triggerer(self):
        self._triggerer = self._services.enter_context(self._service("triggerer", "--skip-serve-logs"))

    def _service(self, name, *arguments):
        env = self._airflow.environment() | self._settings
        return service([self._airflow.venv / "bin" / "airflow", name, *arguments], env, self.home / f"{name}.log")
