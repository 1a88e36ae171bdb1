"""Three DAGs go wrong in ways that make it hard to say whether a run failed, and which step is to blame."""

from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator
from airflow.sdk import DAG, chain

DEFAULTS = {"conn_id": "warehouse", "owner": "depot"}


def task(name, sql, **options):
    return SQLExecuteQueryOperator(task_id=name, sql=sql, **options)


with DAG("depot_retry", default_args=DEFAULTS):
    # The first run goes well. In the second, `load` succeeds on its second try, and then `count` fails.
    load = "INSERT INTO depot.loaded SELECT bike FROM depot.arrivals WHERE 1 / (nextval('depot.loads') - 2) <> 9"
    count = "INSERT INTO depot.counted SELECT bike FROM depot.loaded WHERE bike::int < nextval('depot.counts')"
    chain(
        task("load", load, retries=1, retry_delay=1),
        task("count", count),
        task("report", "INSERT INTO depot.report SELECT bike FROM depot.counted"),
    )

with DAG("depot_mapped", default_args=DEFAULTS):
    # An early task fails, so that it is not among the newest.
    racks = [{"rack": "third" if number == 3 else str(number)} for number in range(1, 41)]
    SQLExecuteQueryOperator.partial(task_id="check_rack", sql="SELECT CAST(%(rack)s AS int)").expand(parameters=racks)

with DAG("depot_teardown", default_args=DEFAULTS):
    # A teardown that may fail the run is its only leaf, so its success makes the run a success.
    unlock, lock = task("unlock", "SELECT 1"), task("lock", "SELECT 2")
    repair = task("repair", "INSERT INTO depot.repaired SELECT spanner FROM depot.arrivals")
    chain(unlock, repair, lock.as_teardown(setups=unlock, on_failure_fail_dagrun=True))
