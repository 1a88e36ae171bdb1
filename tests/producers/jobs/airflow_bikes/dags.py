"""A nightly DAG of SQL tasks triggers two others: one fails, and one succeeds although a task of it fails."""

from airflow.providers.common.sql.operators.sql import SQLColumnCheckOperator, SQLExecuteQueryOperator
from airflow.providers.standard.operators.trigger_dagrun import TriggerDagRunOperator
from airflow.sdk import DAG, chain

DEFAULTS = {"conn_id": "warehouse", "owner": "operations"}


def script(name, **options):
    return SQLExecuteQueryOperator(task_id=name, sql=f"sql/{name}.sql", **options)


with DAG("bikes_nightly", default_args=DEFAULTS, tags=["bikes"], description="Builds the operations tables."):
    make_fixes, apply_fixes = script("approved_fixes"), script("ride_facts_fix")
    drop_fixes = SQLExecuteQueryOperator(task_id="drop_approved_fixes", sql="DROP TABLE ops.approved_fixes")
    chain(
        script("setup"),
        script("ride_facts", split_statements=True),
        make_fixes,
        apply_fixes,
        script("rider_totals"),
        script("station_days"),
        script("leaderboard", split_statements=True),
        script("contacts"),
        script("promo_draft"),
        script("promos"),
        script("method_totals", retries=1, retry_delay=1),
        script("gateway_log"),
        [TriggerDagRunOperator(task_id=name, trigger_dag_id=f"bikes_{name}") for name in ["export", "audit"]],
    )
    apply_fixes >> drop_fixes.as_teardown(setups=make_fixes)

with DAG("bikes_export", default_args=DEFAULTS):
    # The last city's minimum is no number, so its task fails.
    cities = [{"city": "Oslo", "minimum": "0"}, {"city": "Porto", "minimum": "1"}, {"city": "Turku", "minimum": "few"}]
    exports = SQLExecuteQueryOperator.partial(task_id="city_exports", sql="sql/city_exports.sql")
    count = SQLExecuteQueryOperator(
        task_id="count", sql="SELECT count(city) FROM ops.city_exports", trigger_rule="all_done"
    )
    exports.expand(parameters=cities) >> count

with DAG("bikes_audit", default_args=DEFAULTS):
    SQLColumnCheckOperator(
        task_id="takings", table="ops.station_days", column_mapping={"takings": {"min": {"geq_to": 100}}}
    )
