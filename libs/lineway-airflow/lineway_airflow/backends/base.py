"""What the life cycle needs from a service that runs Spark jobs."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Protocol

from lineway_airflow.override import RunConfig

SPARK_DEFAULT_REDACTION = "(?i)secret|password|token|access[.]?key"


class Phase(Enum):
    ACTIVE = auto()
    STOPPING = auto()
    SUCCEEDED = auto()
    FAILED = auto()
    MISSING = auto()  # The service does not list the run yet, or no longer does.
    UNCLEAR = auto()  # The service gave a state that this client does not know.


@dataclass(frozen=True)
class Status:
    phase: Phase
    state: str
    error: str = ""


@dataclass(frozen=True)
class JobDefinition:
    """The settings and libraries that a job has before any override."""

    config: RunConfig = field(default_factory=RunConfig)
    libraries: tuple[str, ...] = ()
    spark_version: str = ""


class CannotTell(Exception):
    """The service offers no way to learn whether a submission created a run."""


class Backend(Protocol):
    """Each method makes its calls once and raises ServiceError; the caller decides what to repeat."""

    def definition(self) -> JobDefinition | None:
        """Return the job's definition, or None if the job can be run but its settings cannot be read."""

    def submit(self, config: RunConfig, marker: str) -> str:
        """Start a run that `find` can recognise by `marker`, and return its id."""

    def find(self, marker: str) -> str | None:
        """Return the run that was submitted with `marker`, or None if there is none. This may raise CannotTell."""

    def status(self, run_id: str) -> Status: ...

    def cancel(self, run_id: str) -> None:
        """Ask for the run to stop, without waiting. A run that has ended is no error."""

    def log_tail(self, run_id: str, lines: int) -> list[str]: ...
