"""The jobs of a container port's night, in their order, with the tables that each writes."""

from pathlib import Path
from typing import NamedTuple

PORT = Path(__file__).with_name("port")
SPARK_PIPELINE = "openlineage.science-yard"


class Job(NamedTuple):
    engine: str
    name: str
    writes: tuple[str, ...] = ()
    reported_as: str | None = None


MODELS = [
    *("regions", "stg_vessels", "stg_calls", "stg_lines", "fleet", "call_facts"),
    *("line_revenue", "line_statements", "quay_usage", "haulier_rebates"),
]
NIGHT = [
    Job("flink", "haulier_visits", ("live.haulier_visits",)),
    Job("flink", "arrivals", ("gate.arrivals",)),
    Job("flink", "monitors", ("reefer.alarms", "live.lane_waits")),
    Job("airflow", "clean_moves", ("ops.clean_moves",)),
    Job("airflow", "berth_stays", ("ops.berth_stays",)),
    Job("airflow", "box_charges", ("ops.box_charges",)),
    Job("airflow", "line_accounts", ("ops.line_accounts",)),
    Job("airflow", "holds", ("customs.holds",)),
    Job("airflow", "haulier_scores", ("ops.haulier_scores",)),
    Job("airflow", "check_stays"),
    Job("spark", "moves", ("yard.moves",)),
    Job("spark", "journeys", ("yard.journeys",)),
    Job("spark", "crane_totals", ("yard.crane_totals",)),
    Job("spark", "cold_chain", ("science.cold_chain",)),
    Job("spark", "line_risk", ("science.line_risk",)),
    *(Job("dbt", model, (f"marts.{model}",)) for model in MODELS),
    Job("trino", "crane_league", ("reports.crane_league",)),
    Job("trino", "daily_boxes", ("reports.daily_boxes",)),
    Job("trino", "lane_report", ("reports.lane_report",)),
    Job("trino", "board_pack", ("reports.board_pack",)),
    Job("trino", "wallboard", reported_as="queries"),  # Trino 476 does not say who sent a query.
]


def jobs_after(table):
    """The table's own job would undo the damage, and earlier jobs cannot see it. For a source, this is every job."""
    return NIGHT[next((index + 1 for index, job in enumerate(NIGHT) if table in job.writes), 0) :]
