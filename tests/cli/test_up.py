import os
import pty
import signal
import socket
import stat
import subprocess

import pytest

from lineway.local.files import lock
from lineway.local.ports import LOOPBACK, is_free
from tests.support.events import event
from tests.support.up import LINEWAY, Up, wait_for


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("up") / "data"


def refusal(*options):
    result = subprocess.run([*LINEWAY, "up", *options], capture_output=True, text=True, timeout=120)
    assert result.returncode == 1
    assert "Traceback" not in result.stderr
    return result.stderr


def send_run(up, run_id):
    up.lineway.call("POST", "/lineage", event(["a"], ["b"], run=run_id))


def run_ids(up):
    return {run["runId"] for run in up.lineway.export("run")}


def assert_nothing_runs(folder):
    pid_files = list(folder.glob("*/server.pid"))
    assert pid_files
    for file in pid_files:
        lock(file, wait=False).close()


@pytest.mark.slow
def test_it_serves_the_demo_and_keeps_graph_and_token_through_a_kill(folder):
    # Settings meant for another installation must not lead it there.
    elsewhere = {"LINEWAY_KAFKA_BOOTSTRAP_SERVERS": "unused", "LINEWAY_DATABASE_URL": "unused"}
    with Up(folder, "--demo", env=os.environ | elsewhere) as first:
        graph = first.lineway.export()
        assert (folder / "url").read_text().strip() == f"http://127.0.0.1:{first.port}"
        assert stat.S_IMODE((folder / "admin.token").stat().st_mode) == 0o600
        assert first.token not in first.output

        assert f"127.0.0.1:{first.port}" in refusal("--data-dir", folder)
        assert (folder / "admin.token").read_text().strip() == first.token
        first.stop(signal.SIGKILL)

    with Up(folder, "--demo") as second:
        assert second.token == first.token
        assert sorted(map(str, second.lineway.export())) == sorted(map(str, graph))
        assert second.stop() == 0
    assert_nothing_runs(folder)
    assert is_free(second.port)

    assert sum(record["record"] == "asset" for record in graph) == 29
    [superseded] = [record for record in graph if record["record"] == "edge" and not record["current"]]
    assert superseded["target"] == "lakehouse.default.lake.weather"
    assert superseded["source"] == "s3://bike-lake/vendors/airport_weather"
    assert {record["state"] for record in graph if record["record"] == "run"} == {"COMPLETE", "FAIL"}


@pytest.mark.slow
def test_a_terminal_gets_a_sign_in_link_and_closing_it_stops_everything(folder):
    ours, theirs = pty.openpty()
    up = Up(folder, command=["env", "--default-signal=HUP", *LINEWAY], stdout=theirs)  # The tests may run under nohup.
    os.close(theirs)
    try:
        with os.fdopen(ours) as terminal:
            link = next(line for line in terminal if "#token=" in line).split()[-1]
    finally:
        status = up.stop(signal.SIGHUP)

    assert link == f"http://127.0.0.1:{up.port}/#token={(folder / 'admin.token').read_text().strip()}"
    assert status == 0
    assert_nothing_runs(folder)


def test_a_taken_port_is_reported_before_anything_starts(tmp_path):
    with socket.create_server((LOOPBACK, 0)) as other:
        message = refusal("--data-dir", tmp_path / "data", "--port", str(other.getsockname()[1]))

    assert "--port" in message
    assert not (tmp_path / "data" / "postgres").exists()


def test_a_folder_that_cannot_be_made_is_reported(tmp_path):
    (tmp_path / "file").touch()

    assert str(tmp_path / "file") in refusal("--data-dir", tmp_path / "file" / "data")


@pytest.mark.slow
def test_ctrl_c_during_the_first_start_leaves_a_folder_that_works(tmp_path):
    interrupted = Up(tmp_path / "data")
    wait_for((tmp_path / "data/postgres/server.pid").exists)
    interrupted.stop(signal.SIGINT)

    assert "run the same command" in interrupted.output
    assert not (tmp_path / "data/admin.token").exists()
    assert_nothing_runs(tmp_path / "data")
    with Up(tmp_path / "data") as up:
        send_run(up, "first")
        assert run_ids(up) == {"first"}


@pytest.mark.slow
def test_a_revoked_token_is_replaced_and_a_dead_database_restarted(folder):
    with Up(folder) as first:
        dead = first.pid_of("postgres")
        os.kill(dead, signal.SIGKILL)
        wait_for(lambda: first.pid_of("postgres") != dead and first.http.get("/api/v1/tokens").is_success)
        for token in first.http.get("/api/v1/tokens").json():
            first.http.delete(f"/api/v1/tokens/{token['id']}").raise_for_status()

    with Up(folder) as second:
        assert second.token != first.token
        assert second.http.get("/api/v1/status").is_success


@pytest.mark.slow
def test_events_left_in_kafka_reach_the_graph_when_kafka_is_switched_off(tmp_path):
    with Up(tmp_path / "data", "--kafka") as with_kafka:
        send_run(with_kafka, "stored")
        assert run_ids(with_kafka) == {"stored"}
        os.kill(with_kafka.pid_of("writer"), signal.SIGSTOP)
        send_run(with_kafka, "waiting")
        with_kafka.stop(signal.SIGKILL)
        os.kill(with_kafka.pid_of("writer"), signal.SIGKILL)

    with Up(tmp_path / "data") as without:
        send_run(without, "embedded")
        assert run_ids(without) == {"stored", "waiting", "embedded"}
        lock(tmp_path / "data/kafka/server.pid", wait=False).close()
    assert_nothing_runs(tmp_path / "data")
