"""Real Airflow for tests, in cached environments of its own. Nothing here imports it."""

import hashlib
import os
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from lineway.local.files import cache_dir, lock

ROOT = Path(__file__).parents[2]
PROVIDER = ROOT / "libs" / "lineway-airflow"
EXAMPLES = ROOT / "examples" / "airflow"
PINS = ROOT / "tests" / "airflow" / "pins"
CACHE = cache_dir() / "test-tools"
# Without saved bytecode, each of the many Airflow processes would spend seconds compiling it again.
NOT_INHERITED = ("AIRFLOW", "OPENLINEAGE", "PYTEST", "PYTHONDONTWRITEBYTECODE")


@dataclass(frozen=True)
class Airflow:
    """An installation with the provider beside it, and a home of its own over SQLite."""

    major: int
    venv: Path
    home: Path

    @property
    def dags(self):
        return self.home / "dags"

    @property
    def database(self):
        return self.home / "airflow.db"

    def environment(self):
        inherited = {name: value for name, value in os.environ.items() if not name.startswith(NOT_INHERITED)}
        return inherited | {
            "PATH": f"{self.venv / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": str(self.home / "provider"),
            "AIRFLOW_HOME": str(self.home),
            "AIRFLOW__CORE__LOAD_EXAMPLES": "False",
            # Without a key nothing is encrypted, so a search of the database finds whatever was stored.
            "AIRFLOW__CORE__FERNET_KEY": "",
        }

    def run(self, *command, env=None, cwd=None, timeout=540):
        variables = self.environment() | (env or {})
        done = subprocess.run(
            command, cwd=cwd or self.home, env=variables, timeout=timeout, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{done.stdout[-12000:]}\n{done.stderr[-4000:]}"
        return done.stdout


def install(major, home):
    """The provider is built from the checkout each time, so the cache never holds a stale copy."""
    airflow = Airflow(major, pinned_environment(PINS / f"airflow-{major}.txt"), home)
    airflow.dags.mkdir(parents=True)
    uv("pip", "install", "--python", airflow.venv, "--no-deps", "--target", home / "provider", PROVIDER)
    airflow.run("airflow", "db", "migrate")
    return airflow


def uv(*arguments):
    done = subprocess.run([Path(sys.executable).with_name("uv"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stderr


def pinned_environment(pins):
    digest = hashlib.sha256(pins.read_bytes() + sys.version.encode()).hexdigest()[:12]
    venv = CACHE / f"{pins.stem}-{digest}"
    CACHE.mkdir(parents=True, exist_ok=True)
    with lock(CACHE / f"{venv.name}.lock", wait=True):
        if not (venv / ".complete").exists():
            shutil.rmtree(venv, ignore_errors=True)
            uv("venv", "--python", sys.executable, venv)
            uv("pip", "install", "--python", venv, "--requirement", pins)
            (venv / ".complete").touch()
    return venv
