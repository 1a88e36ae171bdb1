"""What `lineway spark-config` prints, run by real Spark."""

import json

import pytest
from click.testing import CliRunner

from lineway.cli.main import cli
from lineway.integrations.spark.settings import INGEST_ROUTE, NEWEST_LISTENER
from tests.producers.recorder import recorder
from tests.support import spark as real_spark

pytestmark = pytest.mark.slow

NAMESPACE = """it's "$HOME" `x` \\n é"""
OURS, THEIRS, CLOUD_KEY = "ours-7f3a", "theirs-91bc", "cloud-55d0"
JOB = """
import os, urllib.request
from pyspark.sql import SparkSession

with SparkSession.builder.getOrCreate() as spark, open("ui.txt", "wb") as ui:
    spark.range(1).write.csv("out")
    context = spark.sparkContext
    java = context._gateway.proc.pid if context._gateway.proc else os.getppid()
    open("command.txt", "wb").write(open(f"/proc/{java}/cmdline", "rb").read())
    context._jsc.sc().listenerBus().waitUntilEmpty(120_000)
    for page in [f"api/v1/applications/{context.applicationId}/environment", "environment/", "SQL/execution/?id=0"]:
        ui.write(urllib.request.urlopen(f"{context.uiWebUrl}/{page}").read().replace(b"\\n", b"") + b"\\n")
"""


@pytest.fixture(scope="module")
def spark():
    installed = real_spark.install()
    installed.listener(NEWEST_LISTENER)
    return installed


def spark_config(*options):
    result = CliRunner().invoke(cli, ["spark-config", "--token", OURS, "--namespace", NAMESPACE, *options])
    assert result.exit_code == 0, result.output
    return result.stdout


def assert_received(server, path, token):
    assert {(post.path, post.authorization) for post in server.posts} == {(path, f"Bearer {token}")}
    assert {post.event["job"]["namespace"] for post in server.posts} == {NAMESPACE}
    assert any(post.event["outputs"] for post in server.posts)


def assert_ui_hides_secrets(folder):
    pages = (folder / "ui.txt").read_text()
    assert not [secret for secret in (OURS, THEIRS, CLOUD_KEY) if secret in pages]
    environment = json.loads(pages.splitlines()[0])
    assert dict(environment["sparkProperties"])["spark.openlineage.namespace"] == NAMESPACE
    assert "sun.java.command" in dict(environment["systemProperties"])


def test_pyspark_settings_send_events_and_keep_the_token_out_of_the_ui_and_of_ps(spark, tmp_path):
    with recorder() as server:
        (tmp_path / "job.py").write_text(spark_config("--url", f"{server.url}/", "--pipeline", "Nightly load") + JOB)
        spark.run("python", "job.py", cwd=tmp_path, env={"LC_ALL": "C.UTF-8"})
    assert_received(server, INGEST_ROUTE, OURS)
    parents = [post.event["run"]["facets"]["parent"] for post in server.posts if post.event["outputs"]]
    assert {parent["root"]["job"]["name"] for parent in parents} == {"Nightly load"}
    command = (tmp_path / "command.txt").read_text()
    assert "spark.openlineage.transport.url" in command
    assert OURS not in command
    assert_ui_hides_secrets(tmp_path)


def test_spark_submit_with_a_local_jar_sends_to_both_servers_and_keeps_sparks_own_redaction(spark, tmp_path):
    with recorder() as lineway, recorder() as openmetadata:
        script = spark_config(
            *["--format", "spark-submit", "--jar", str(spark.listener()), "--url", f"{lineway.url}/lineway"],
            *["--openmetadata-url", openmetadata.url, "--openmetadata-token", THEIRS],
        )
        (tmp_path / "submit.sh").write_text(script)
        (tmp_path / "job.py").write_text(JOB)
        others = [f"--conf=spark.cloud.{name}={CLOUD_KEY}" for name in ["secret", "password", "token", "access.key"]]
        spark.run("sh", "submit.sh", *others, "job.py", cwd=tmp_path, env={"LC_ALL": "C.UTF-8"})
    assert_received(lineway, f"/lineway{INGEST_ROUTE}", OURS)
    assert_received(openmetadata, INGEST_ROUTE, THEIRS)
    assert len(lineway.posts) == len(openmetadata.posts)
    command = (tmp_path / "command.txt").read_text()
    assert "spark.extraListeners" in command
    assert OURS not in command and THEIRS not in command
    assert_ui_hides_secrets(tmp_path)
