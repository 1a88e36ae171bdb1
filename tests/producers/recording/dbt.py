"""dbt runs on Postgres under `dbt-ol`, which reports either from dbt's artifacts or from its structured logs."""

import os
import shutil
import subprocess

from tests.producers.graph import FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.sources import login_variables, warehouse
from tests.support.environments import virtual_environment

PACKAGES = ["dbt-core==1.10.13", "dbt-postgres==1.9.1", "openlineage-dbt==1.54.0"]


def run_dbt(project, variables, *command):
    folder = shutil.copytree(JOBS / project, FOLDER / project, dirs_exist_ok=True)
    path = {"PATH": f"{virtual_environment(*PACKAGES) / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    subprocess.run([*command, "--profiles-dir", "."], cwd=folder, env=os.environ | variables | path, check=True)


def record_builds(name, postgres, times, *options):
    with recorder() as received:
        variables = login_variables(postgres) | {"OPENLINEAGE_URL": received.url}
        for _ in range(times):
            run_dbt("dbt_bikes", variables, "dbt-ol", *options, "build")
    save(f"{name}/dbt_bikes", received.posts)


def capture_artifacts():
    """Incremental models and snapshots run other SQL the second time. A catalog.json adds the schemas."""
    with warehouse() as postgres:
        record_builds("dbt-artifacts", postgres, 2)
        run_dbt("dbt_bikes", login_variables(postgres), "dbt", "docs", "generate")
        record_builds("dbt-artifacts-with-catalog", postgres, 1)


def capture_structured_logs():
    with warehouse() as postgres:
        record_builds("dbt-structured-logs", postgres, 2, "--consume-structured-logs")
