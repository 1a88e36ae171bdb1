"""Decides which pipeline an event's job belongs to, by that event alone."""

import re
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from lineway.rules.naming import fqn
from lineway.rules.naming.ids import UNNAMED_JOB, name_id

DAG = "DAG"  # This is a job type.
ID_BITS = 60  # The bits above an id hold a candidate's rank, so that the greatest candidate is the strongest.
_GLUE_APPLICATION = re.compile(r"nativespark[-_].+[-_]jr_", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\W_]+")


class Rank(IntEnum):
    """A run's events may name different pipelines. The best-informed event has the highest rank, and decides."""

    UNNAMED = 1
    OWN_JOB = 2
    PARENT = 3
    ROOT = 4
    NOTEBOOK = 5
    DAG = 6  # This is the DAG that is the run's parent.
    OWN_DAG = 7


class RunRef(NamedTuple):
    namespace: str
    job_name: str
    run_id: str | None


class PipelineCandidate(NamedTuple):
    rank: int
    namespace: str
    name: str

    @property
    def id(self) -> int:
        return pipeline_id(self.namespace, self.name)

    @property
    def strength(self) -> int:
        return self.rank << ID_BITS | self.id


MANUAL = PipelineCandidate(Rank.OWN_JOB, "lineway", "manual")  # It holds the edges that admins have added.
_LEAST_OWN_DAG = Rank.OWN_DAG << ID_BITS


def is_own_dag(strength: int | None) -> bool:
    return strength is not None and strength >= _LEAST_OWN_DAG


def as_childs_claim(strength: int) -> int:
    """A child's claim on its parent is negative, so it loses to the parent's own and keeps its rank among others."""
    return strength - (1 << 63)


@lru_cache(maxsize=16_384)
def pipeline_id(namespace: str, name: str) -> int:
    return name_id("pipeline", namespace, name) & ((1 << ID_BITS) - 1)


def pipeline_label(namespace: str, name: str) -> str:
    """Returns the last part of the pipeline's FQN. The first is `defaultPipelineService`."""
    return fqn.quote(f"{namespace}-{name}")


def pipeline_candidate(
    job: RunRef, parent: RunRef | None, root: RunRef | None, on_databricks: str | None
) -> PipelineCandidate:
    rank, chosen = (Rank.ROOT, root) if root else (Rank.PARENT, parent) if parent else (Rank.OWN_JOB, job)
    if root and parent and _is_raw_name(root, parent):
        rank, chosen = Rank.PARENT, parent
    if _GLUE_APPLICATION.match(chosen.job_name):
        return PipelineCandidate(rank, job.namespace, job.job_name.partition(".")[0])
    if on_databricks and _letters(chosen.job_name) == "databricksshell":
        return PipelineCandidate(Rank.NOTEBOOK, chosen.namespace, on_databricks)
    return PipelineCandidate(
        Rank.UNNAMED if chosen.job_name == UNNAMED_JOB else rank, chosen.namespace, chosen.job_name
    )


def _is_raw_name(root: RunRef, parent: RunRef) -> bool:
    """With no parent configured, Spark gives the application as root too, but does not snake-case it there."""
    same_run = root.run_id in (None, parent.run_id) and root.namespace == parent.namespace
    return same_run and _letters(root.job_name) == _letters(parent.job_name)


def _letters(name: str) -> str:
    return _SEPARATORS.sub("", name).lower()
