"""Runs `dbt build` and then `dbt-ol send-events` in this process."""

import sys

from dbt.cli.main import dbtRunner
from openlineage.dbt import main as dbt_ol
from serving import serve


def run(jobs):
    done = dbtRunner().invoke(["build", "--select", *jobs])
    if done.exception:
        raise done.exception
    sys.argv = ["dbt-ol", "send-events"]
    dbt_ol()
    return [each.node.name for each in done.result if each.status in ("error", "fail")]


serve(run)
