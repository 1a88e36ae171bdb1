import os
import signal
import socket
import stat
import subprocess
import sys

import asyncpg
import pytest

from lineway.base.errors import LinewayError
from lineway.local.ports import LOOPBACK, is_free
from lineway.local.postgres import LocalPostgres, programs
from tests.support.servers import fetch, kill


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A database with one row, under a folder that only its owner may enter."""
    path = tmp_path_factory.mktemp("private") / "my data"
    with LocalPostgres(path) as server:
        fetch(server.url, "CREATE TABLE kept AS SELECT 42")
    return path


def test_it_is_durable_speaks_unicode_and_has_trigrams(folder):
    with LocalPostgres(folder, {"work_mem": "7MB"}) as server:
        fetch(server.url, "CREATE EXTENSION pg_trgm")
        settings = "current_setting('fsync'), current_setting('work_mem')"

        assert fetch(server.url, f"SELECT {settings}, lower('É'), similarity('a', 'a')") == [("on", "7MB", "é", 1)]


def test_only_the_password_lets_anyone_in(folder):
    with LocalPostgres(folder) as server:
        with pytest.raises(asyncpg.InvalidPasswordError):
            fetch(server.url.replace(server.password, "guess"), "SELECT 1")

        assert fetch(server.url, "SELECT DISTINCT auth_method FROM pg_hba_file_rules") == [("scram-sha-256",)]
        assert fetch(server.url, "SHOW listen_addresses") == [(LOOPBACK,)]
        shared = stat.S_IRWXG | stat.S_IRWXO
        assert [path for path in [folder.parent, folder, *folder.iterdir()] if path.stat().st_mode & shared] == []


@pytest.mark.parametrize("end", [LocalPostgres.stop, kill])
def test_a_restart_keeps_data_and_address(folder, end):
    with LocalPostgres(folder) as server:
        url = server.url
        end(server)
        assert is_free(server.port)
        server.start()

        assert fetch(url, "TABLE kept") == [(42,)]


def test_a_server_that_outlived_its_owner_is_replaced(folder):
    owner = """
import os, pathlib, sys
from lineway.local.postgres import LocalPostgres
server = LocalPostgres(pathlib.Path(sys.argv[1]))
server.start()
print(server.url, flush=True)
os.kill(os.getpid(), 9)
"""
    killed = subprocess.run([sys.executable, "-c", owner, folder], stdout=subprocess.PIPE, text=True)
    url = killed.stdout.strip()
    assert killed.returncode == -signal.SIGKILL
    assert fetch(url, "TABLE kept") == [(42,)]

    with LocalPostgres(folder) as server:
        assert (server.url, fetch(url, "TABLE kept")) == (url, [(42,)])
    assert is_free(server.port)


def test_a_frozen_server_can_be_stopped(folder):
    with LocalPostgres(folder) as server:
        os.kill(server.pid, signal.SIGSTOP)

    assert not server.running


def test_a_second_owner_is_refused_and_harms_nothing(folder):
    with LocalPostgres(folder) as server:
        with pytest.raises(LinewayError, match="Another process runs Postgres"):
            LocalPostgres(folder).start()

        assert fetch(server.url, "TABLE kept") == [(42,)]


def test_it_moves_when_another_program_has_taken_its_port(folder):
    with LocalPostgres(folder) as server:
        taken = server.port

    with socket.create_server((LOOPBACK, taken)), server:
        assert fetch(server.url, "TABLE kept") == [(42,)]


def test_a_failed_start_quotes_the_log(folder):
    with pytest.raises(LinewayError, match='unrecognized configuration parameter "no_such_setting"'):
        LocalPostgres(folder, {"no_such_setting": "1"}).start()


def test_an_interrupted_first_start_is_begun_again(tmp_path):
    (tmp_path / "cluster.new").mkdir()
    (tmp_path / "cluster.new" / "PG_VERSION").write_text("18")

    with LocalPostgres(tmp_path) as server:
        answer = subprocess.check_output([programs() / "psql", "-XAtc", "SELECT 7", server.url], text=True)

    assert answer == "7\n"
