import signal
import subprocess
import sys

import pytest

from lineway.base.errors import LinewayError
from lineway.local import conda, kafka, maven
from tests.support.running import eventually

SMALL_JAR = next(line for line in kafka.PINS.read_text().splitlines() if "slf4j-simple" in line)


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("LINEWAY_CACHE_DIR", str(tmp_path))
    return tmp_path


def test_a_jar_is_downloaded_once(capsys):
    [jar] = maven.jars(SMALL_JAR)

    assert maven.jars(SMALL_JAR) == [jar]
    assert jar.read_bytes().startswith(b"PK")
    assert capsys.readouterr().err.count("Downloading") == 1


def test_a_jar_that_differs_from_its_pin_is_not_kept(cache):
    with pytest.raises(LinewayError, match=r"Refusing org\.slf4j:slf4j-simple"):
        maven.jars(f"{'0' * 64} {SMALL_JAR.split()[1]}")

    assert list(cache.rglob("*.jar")) == []


@pytest.mark.slow
def test_after_an_interrupted_install_two_at_once_share_one_environment(cache):
    command = [sys.executable, "-c", "from lineway.local import conda; print(conda.environment(['xz-tools']))"]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as interrupted:
        eventually((cache / "conda" / "index").exists)
        interrupted.send_signal(signal.SIGINT)

    pair = [subprocess.Popen(command, stdout=subprocess.PIPE, text=True) for _ in range(2)]
    printed = [process.communicate()[0].strip() for process in pair]

    prefix = conda.environment(["xz-tools"])
    assert printed == [str(prefix)] * 2
    assert subprocess.check_output([prefix / "bin" / "xz", "--version"]).startswith(b"xz")


@pytest.mark.slow
def test_a_failed_install_says_what_to_check():
    with pytest.raises(LinewayError, match=r"(?s)Could not install xz-tools=0\.0\.1 .* try again"):
        conda.environment(["xz-tools=0.0.1"])
