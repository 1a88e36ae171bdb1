"""Puts together the script that a variant ran, from its reports."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from lineway.rules.lineage.evidence import Report
from lineway.rules.lineage.readings import sql_of
from lineway.rules.producers.recognition import Producer
from lineway.rules.sql.dialects import Dialect

VIEW_JOB = "VIEW"  # This is the type of the job that stands for a view's definition.


class RunScript(NamedTuple):
    texts: tuple[int, ...]  # These are contents, in the order in which they ran.
    dialect: Dialect
    producer: Producer
    job_type: str
    job_namespace: str
    inputs: dict[int, int]  # For each address that the run lists, this gives the table that it stands for.
    outputs: dict[int, int]
    own_schemas: dict[int, int]  # See `JobSql.schemas`. An input on which the run's events disagree is left out.
    confined: bool
    in_steps: bool  # The texts are all that dbt sent to the database for a node, and not just the node's query.
    has_column_lineage: bool


def script_of(reports: Sequence[Report]) -> RunScript | None:
    if not (statements := sql_of(reports)):
        return None
    profiles: dict[int, set[int]] = defaultdict(set)
    for table, profile in (pair for each in statements for pair in each.schemas):
        profiles[table].add(profile)
    dialects = sorted({each.dialect for each in statements} - {"generic"})
    return RunScript(
        tuple(text for _, text in sorted({(each.step, each.text) for each in statements})),
        dialects[0] if dialects else "generic",
        max(report.producer for report in reports),
        max(report.job_type for report in reports),
        max(report.namespace for report in reports),
        dict(sorted(each for report in reports for each in report.inputs)),
        dict(sorted((each.address, each.table) for report in reports for each in report.outputs)),
        {table: min(given) for table, given in profiles.items() if len(given) == 1},
        any(each.confined for each in statements),
        any(each.step for each in statements),
        any(each.column_map for report in reports for each in report.outputs),
    )
