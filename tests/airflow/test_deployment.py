"""Nothing stands in but IOMETE: Airflow's scheduler, workers and triggerer, a Spark cluster, and Lineway.

Airflow 3 runs with its OpenLineage provider and Airflow 2 without.
"""

import asyncio
import json
import re
import shutil
from datetime import datetime
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

import httpx
import pytest

from lineway.store.database import WORKER_APPLICATION, connect
from tests.airflow.cluster import Scheduler, answers, standalone_cluster
from tests.airflow.iomete_stand_in import DOMAIN, IometeStandIn
from tests.support import spark as real_spark
from tests.support.airflow import EXAMPLES, install
from tests.support.receiver import Receiver
from tests.support.running import running
from tests.support.up import wait_for

# The first test of each module also installs and starts everything.
pytestmark = [pytest.mark.slow, pytest.mark.timeout(1500)]
# For what only the Spark side decides. The first value is the fixture's own first, so it is not set up again.
newest_airflow_only = pytest.mark.parametrize("major", [3], indirect=True)
CANCELLED = ("ABORTING", "ABORTED")
CUT_OFF = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = current_database() AND application_name = $1
"""
ENDED_RUNS = "SELECT 1 FROM dag_run WHERE state IN ('success', 'failed')"
JOBS = Path(__file__).with_name("jobs")


@pytest.fixture(scope="module", params=[3, 2])
def major(request):
    return request.param


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    spark, folder = real_spark.install(), tmp_path_factory.mktemp("spark")
    spark.listener("1.53.0")
    java, libraries = spark.java_home / "bin", f"{spark.environment()['SPARK_HOME']}/jars/*"
    spark.run(java / "javac", "-proc:none", "-cp", libraries, "-d", folder, JOBS / "Doubles.java", cwd=folder)
    spark.run(java / "jar", "cf", "doubles.jar", "Doubles.class", cwd=folder)
    with standalone_cluster(spark, folder) as started:
        yield started


@pytest.fixture(scope="module")
def lineway(new_database, major):
    with new_database() as url, running(url) as server:
        server.ingest_token = server.new_token("ingest", namespaces=["airflow"])
        yield server


@pytest.fixture(scope="module")
def iomete(lineway):
    with IometeStandIn() as stand_in:
        stand_in.add_job("fails", states=["RUNNING", "FAILED"])
        stand_in.add_job("killed", states=["RUNNING"])
        stand_in.add_job("killed_deferred", states=["RUNNING"])
        stand_in.error_message = f"Out of memory as {stand_in.token} with {lineway.ingest_token}"
        stand_in.log = [(2, f"last words {stand_in.token} {lineway.ingest_token}"), (1, "first \x1b[2Jwords")]
        yield stand_in


@pytest.fixture(scope="module")
def airflow(major, cluster, lineway, iomete, tmp_path_factory):
    installation = install(major, tmp_path_factory.mktemp("airflow"))
    shutil.copy(EXAMPLES / "dags" / "lineage.py", installation.dags)
    for name in ("mishaps.py", "watched.py"):
        shutil.copy(Path(__file__).with_name("dags") / name, installation.dags)
    variables = {
        "spark_master_url": cluster.rest_url,
        "spark_master_ui_url": cluster.ui_url,
        "spark_jobs": EXAMPLES / "jobs",
        "spark_data": cluster.folder / "bikes",
        "scripts": JOBS,
        "jar": (cluster.folder / "doubles.jar").as_uri(),
        "iomete_url": iomete.url,
        "iomete_login": iomete.token,
    }
    connections = {
        "lineway": {"host": lineway.url, "password": lineway.ingest_token},
        "iomete": {"host": iomete.url, "password": iomete.token, "extra": {"domain": DOMAIN}},
    }
    settings = {f"AIRFLOW_VAR_{name.upper()}": str(value) for name, value in variables.items()}
    for kind, connection in connections.items():
        settings[f"AIRFLOW_CONN_{kind.upper()}_DEFAULT"] = json.dumps({"conn_type": kind, **connection})
    if major == 3:
        transport = {"type": "http", "url": lineway.url, "auth": {"type": "api_key", "apiKey": lineway.ingest_token}}
        settings |= {
            "AIRFLOW__OPENLINEAGE__TRANSPORT": json.dumps(transport),
            "AIRFLOW__OPENLINEAGE__NAMESPACE": "airflow",
        }
    with Scheduler(installation, settings) as scheduler:
        yield scheduler


@pytest.fixture(autouse=True)
def no_token_is_written_anywhere(airflow, cluster, lineway, iomete):
    """Searches raw bytes, so that rows which were deleted since, such as triggers, count too."""
    yield
    logs = [*airflow.home.glob("*.log"), *airflow.home.glob("logs/**/*.log"), *cluster.folder.glob("*.log")]
    for path in [*airflow.home.glob("airflow.db*"), *logs, *cluster.folder.glob("work/*/stderr")]:
        assert not [token for token in (iomete.token, lineway.ingest_token) if token.encode() in path.read_bytes()], (
            path
        )


def linked_run(airflow, lineway, task_id):
    """The run that the task's link leads to."""
    link = re.search(r"Lineage: (http\S+?runId=[\w-]+)", airflow.log(task_id))[1]
    return lineway.get("/run", **dict(parse_qsl(urlsplit(link).query)))


def run_of(iomete, job_name):
    job_id = next(job["id"] for job in iomete.jobs if job["name"] == job_name)
    return wait_for(lambda: next((run for run in iomete.runs if run.job_id == job_id), None))


def test_two_spark_jobs_are_one_pipeline_with_nested_runs_and_column_lineage(airflow, cluster, lineway):
    airflow.trigger("bike_rentals")
    assert airflow.ending("price_rides") == "success", airflow.log("price_rides")
    assert airflow.ending("total_by_dock") == "success", airflow.log("total_by_dock")
    on_the_cluster = {application["name"] for application in cluster.state()["completedapps"]}
    assert on_the_cluster >= {"bike_rentals_price_rides", "bike_rentals_total_by_dock"}

    edges = {Path(edge["target"]).name: edge for edge in lineway.export("edge")}
    assert {name: Path(edge["source"]).name for name, edge in edges.items()} == {
        "fares": "rides.csv",
        "takings": "fares",
    }
    assert edges["fares"]["target"] == edges["takings"]["source"]
    columns = {(name, each["source"], each["target"]) for name, edge in edges.items() for each in edge["columns"]}
    assert columns >= {("fares", "minutes", "fare_cents"), ("takings", "fare_cents", "takings_cents")}
    pipelines = [record["fqn"] for record in lineway.export("pipeline") if "bike" in record["fqn"]]
    assert pipelines == list({edge["pipeline"] for edge in edges.values()}) == ["openlineage.airflow-bike_rentals"]

    [dag_run] = linked_run(airflow, lineway, "total_by_dock")["ancestors"]
    wait_for(lambda: lineway.get("/run", namespace="airflow", runId=dag_run["runId"])["state"] == "COMPLETE")
    tree = lineway.get("/run", namespace="airflow", runId=dag_run["runId"])["tree"]
    kinds = [(node["depth"], node["run"]["jobType"]) for node in tree if node["run"]["state"] == "COMPLETE"]
    assert sorted(kinds) == [(0, "DAG"), *[(1, "TASK")] * 2, *[(2, "APPLICATION")] * 2, *[(3, "SQL_JOB")] * 2]
    for task in ("price_rides", "total_by_dock"):
        jobs = [node["run"]["job"] for node in linked_run(airflow, lineway, task)["tree"]]
        assert jobs[:2] == [f"bike_rentals.{task}", f"bike_rentals_{task}"]


@pytest.mark.parametrize("task", ["fails", "fails_deferred"])
def test_the_drivers_error_and_last_lines_are_in_the_task_log(airflow, task):
    airflow.unpause(task)
    assert airflow.ending(task) == "failed"
    log = airflow.log(task)
    assert "Out of memory as *** with ***" in log
    assert log.index("first ?[2Jwords") < log.index("last words *** ***")


def test_killing_a_task_cancels_its_run(airflow, iomete, lineway, major):
    airflow.unpause("killed")
    run = run_of(iomete, "killed")
    wait_for(lambda: "is RUNNING" in airflow.log("killed"))
    airflow.mark_failed("killed")
    assert wait_for(lambda: run.state in CANCELLED)
    if major == 2:  # where the operator reports for itself
        assert wait_for(lambda: linked_run(airflow, lineway, "killed")["state"] == "ABORT")


def test_a_deferred_run_survives_a_triggerer_restart_but_not_a_kill(airflow, iomete, lineway, major):
    def wait_for_polls():
        seen = run.polls
        wait_for(lambda: run.polls > seen + 2)

    airflow.unpause("killed_deferred")
    run = run_of(iomete, "killed_deferred")
    wait_for_polls()
    [(arguments,)] = airflow.sql("SELECT kwargs FROM trigger")
    assert "iomete_login" in arguments
    airflow.restart_triggerer()
    assert run.state == "RUNNING"
    wait_for_polls()
    airflow.mark_failed("killed_deferred")
    assert wait_for(lambda: run.state in CANCELLED)
    if major == 2:
        assert wait_for(lambda: linked_run(airflow, lineway, "killed_deferred")["state"] == "ABORT")
        [dag_run] = linked_run(airflow, lineway, "killed_deferred")["ancestors"]
        assert lineway.get("/run", namespace="airflow", runId=dag_run["runId"])["state"] == "ABORT"


@newest_airflow_only
def test_killing_a_task_kills_its_spark_driver_whose_ui_shows_no_token(airflow, cluster, lineway):
    airflow.unpause("script_killed")
    driver = wait_for(lambda: re.search(r"Submitted run (driver[\d-]+)", airflow.log("script_killed")))[1]
    output = cluster.folder / "work" / driver / "stdout"
    ui = wait_for(lambda: output.exists() and re.search(r"UI (\S+)\n", output.read_text()))[1]
    wait_for(lambda: "spark.openlineage.parentRunId" in httpx.get(f"{ui}/environment/", timeout=60).text)
    for page in (f"{ui}/environment/", cluster.ui_url, cluster.state()["workers"][0]["webuiaddress"]):
        assert lineway.ingest_token not in httpx.get(page, timeout=60).raise_for_status().text

    airflow.mark_failed("script_killed")
    wait_for(lambda: not cluster.state()["activedrivers"])
    assert {each["id"]: each["state"] for each in cluster.state()["completeddrivers"]}[driver] == "KILLED"
    assert not answers(f"{ui}/environment/")


@newest_airflow_only
def test_a_scripts_traceback_is_in_the_task_log(airflow):
    airflow.unpause("script_fails")
    assert airflow.ending("script_fails") == "failed"
    assert "ValueError: no fares for ***" in airflow.log("script_fails")


@newest_airflow_only
def test_a_jar_runs_deferred(airflow, cluster):
    airflow.unpause("jar")
    assert airflow.ending("jar") == "success", airflow.log("jar")
    assert any("doubled 42" in path.read_text() for path in cluster.folder.glob("work/*/stdout"))


@newest_airflow_only
def test_a_failure_three_steps_up_gives_one_message_and_its_recovery_another(airflow, cluster, lineway, capsys):
    async def cut_off_workers():
        async with connect(lineway.config.dsn) as connection:
            return await connection.fetch(CUT_OFF, WORKER_APPLICATION)

    def run_dag(number):
        """Every worker loses its session in each state that the DAG's first task passes through."""
        airflow.trigger("watched")
        states = set()

        def ended():
            now = {state for (state,) in airflow.sql("SELECT state FROM task_instance WHERE task_id = 'land'")}
            if now != states and number > 1:
                asyncio.run(cut_off_workers())
            states.clear()
            states.update(now)
            return len(airflow.sql(f"{ENDED_RUNS} AND dag_id = 'watched'")) == number

        wait_for(ended, 600)
        lineway.settle()

    delivery = cluster.folder / "bikes" / "delivery.csv"
    delivery.parent.mkdir(exist_ok=True)
    delivery.write_text("1\n")
    run_dag(1)
    (report,) = (each["fqn"] for each in lineway.export("asset") if each["fqn"].endswith("/report"))
    with Receiver() as receiver:
        lineway.call("POST", "/channels", {"name": "ops", "url": receiver.url})
        lineway.call("POST", "/watches", {"asset": report, "channel": "ops"})
        delivery.unlink()
        run_dag(2)
        (opened,) = wait_for(receiver.messages)
        cause = opened["data"]["cause"]
        assert (cause["job"], Path(cause["asset"]).name) == ("watched.land", "landed")
        (diagnosed,) = lineway.get("/diagnosis", asset=report)["causes"]
        assert [Path(each).name for each in diagnosed["path"]] == ["landed", "cleaned", "joined", "report"]
        delivery.write_text("1\n")
        run_dag(3)
        wait_for(lambda: len(receiver.messages()) > 1)
        assert [each["type"] for each in receiver.messages()] == ["problem.opened", "problem.cleared"]
    delay = receiver.received[0].time - datetime.fromisoformat(cause["since"]).timestamp()
    with capsys.disabled():
        print(f"\nThe message came {delay:.1f} s after the failure.")
