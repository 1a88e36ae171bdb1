"""Runs the DAG in this process, as `airflow dags test` does. Tasks that are not asked for are passed over."""

import os
import runpy

from serving import serve

dag = runpy.run_path(f"{os.environ['AIRFLOW_HOME']}/dags/dags.py")["dag"]


def run(jobs):
    dag_run = dag.test(logical_date=None, mark_success_pattern=f"(?!({'|'.join(jobs)})$).*")
    return [task.task_id for task in dag_run.get_task_instances() if task.state != "success"]


if __name__ == "__main__":
    serve(run)
