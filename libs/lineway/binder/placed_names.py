"""Names the job and the pipeline of a variant, from its reports and its placement."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from lineway.rules.lineage.evidence import Report
from lineway.rules.naming.ids import fqn_key, job_id
from lineway.rules.naming.pipeline_rules import PipelineRules
from lineway.rules.naming.pipelines import PipelineCandidate, pipeline_id, pipeline_label
from lineway.rules.naming.volatile import is_volatile, masked
from lineway.store.database import Connection
from lineway.store.placements import Placement


class PlacedNames(NamedTuple):
    job: int
    namespace: str
    job_name: str
    pipeline: int | None  # A Spark application that only joins its actions' pipeline has none.
    pipeline_name: tuple[str, str] | None  # This is the namespace and the name.
    unruled_name: tuple[str, str] | None  # This is `pipeline_name` before `pipelineRules` was applied.
    placement: Placement | None

    @property
    def unruled(self) -> int | None:
        return self.placement.unruled if self.pipeline and self.placement and self.placement.ruled_name else None

    def follow(self, rules: PipelineRules) -> bool:
        """Returns whether these are the names that the rules give."""
        ruled_name = self.placement.ruled_name if self.placement else None
        return self.unruled_name is None or rules.name_for(*self.unruled_name) == ruled_name


def claim_of(reports: Iterable[Report]) -> PipelineCandidate | None:
    """The strongest candidate wins, as it does in the run's row."""
    return max((each.pipeline for each in reports if each.pipeline), key=lambda each: each.strength, default=None)


def placed_names(reports: Sequence[Report], placement: Placement | None) -> PlacedNames:
    """Under a rule, jobs are one if their names differ only in dates or ids, so that their runs supersede."""
    named = reports[0] if len(reports) == 1 else max(reports, key=_stability)
    job_name = masked(named.job_name) if placement and placement.ruled_name else named.job_name
    job = (job_id(named.namespace, job_name), named.namespace, job_name)
    if (claim := claim_of(reports)) is None:
        return PlacedNames(*job, None, None, None, placement)
    name = unruled = (placement.namespace, placement.name) if placement else (claim.namespace, claim.name)
    if placement and placement.ruled_name:
        name = (placement.namespace, placement.ruled_name)
    return PlacedNames(*job, pipeline_id(*name), name, unruled, placement)


def _stability(report: Report) -> tuple[bool, bool, int]:
    """A placeholder loses to any name, and a session's name loses to its notebook's."""
    job = job_id(report.namespace, report.job_name)
    return job >= 0, not is_volatile(report.job_name), job


async def add_pipelines(connection: Connection, names: Iterable[PlacedNames]) -> None:
    pipelines = {each.pipeline: each.pipeline_name for each in names if each.pipeline_name}
    rows = [(key, fqn_key(label := pipeline_label(*name)), *name, label) for key, name in pipelines.items()]
    if rows:
        await connection.execute(
            "INSERT INTO pipeline SELECT * FROM unnest($1::pipeline[]) ON CONFLICT DO NOTHING", rows
        )
