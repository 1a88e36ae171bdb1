"""The operations team's nightly SQL. A task runs even if the one before it has failed."""

from airflow.providers.common.sql.operators.sql import SQLColumnCheckOperator, SQLExecuteQueryOperator
from airflow.sdk import DAG, chain

SCRIPTS = ["clean_moves", "berth_stays", "box_charges", "line_accounts", "holds", "haulier_scores"]

with DAG("operations", default_args={"conn_id": "port", "owner": "operations", "trigger_rule": "all_done"}) as dag:
    chain(
        *(SQLExecuteQueryOperator(task_id=name, sql=f"sql/{name}.sql") for name in SCRIPTS),
        SQLColumnCheckOperator(
            task_id="check_stays", table="ops.berth_stays", column_mapping={"crane_hours": {"max": {"leq_to": 500}}}
        ),
    )
