"""Reads the facets that are new on every run. They are kept on the run, so that runs still share their reports."""

from collections.abc import Iterable
from datetime import datetime
from enum import IntEnum
from typing import NamedTuple, TypeVar

from lineway.base.times import parse_time
from lineway.rules.lineage.evidence import Label, stamp, unstamp
from lineway.rules.lineage.profiles import labels
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read

T = TypeVar("T")
MAX_ITEMS = 1000  # A longer list of tests, tags or dependencies is cut here.
_NOTED_FACETS = frozenset({"nominalTime", "externalQuery", "jobDependencies", "test"})


class Note(IntEnum):
    """A run keeps its newest note of each kind. These numbers are stored, so none may change."""

    LOGICAL_PERIOD = 1
    EXTERNAL_QUERY = 2
    DEPENDENCIES = 3
    TESTS = 4
    TAGS = 5
    VERSIONS_READ = 6
    VERSIONS_WRITTEN = 7


Notes = tuple[tuple[Note, object], ...]


class Period(NamedTuple):
    start: datetime
    end: datetime | None


class ExternalQuery(NamedTuple):
    id: str
    source: str | None


class Dependency(NamedTuple):
    upstream: bool
    namespace: str
    job: str
    run_id: str | None


class TestResult(NamedTuple):
    name: str
    status: str | None
    severity: str | None


class DatasetVersion(NamedTuple):
    address: int
    version: str


def read_notes(facets: Facets, tags: list[Label]) -> Notes:
    """`tags` are the result of `run_tags`."""
    notes: list[tuple[Note, object]] = [(Note.TAGS, tags[:MAX_ITEMS])] if tags else []
    if _NOTED_FACETS.isdisjoint(facets):
        return tuple(notes)
    if (nominal := read(facets, "nominalTime", shapes.NominalTime)) and (start := _time(nominal.nominal_start_time)):
        notes.append((Note.LOGICAL_PERIOD, Period(start, _time(nominal.nominal_end_time))))
    if (query := read(facets, "externalQuery", shapes.ExternalQuery)) and query.external_query_id:
        notes.append((Note.EXTERNAL_QUERY, ExternalQuery(query.external_query_id, query.source)))
    if linked := read(facets, "jobDependencies", shapes.JobDependencies):
        notes.append(
            (Note.DEPENDENCIES, _dependencies(linked.upstream, True) + _dependencies(linked.downstream, False))
        )
    if tested := read(facets, "test", shapes.Tests):
        tests = [TestResult(each.name, each.status, each.severity) for each in tested.tests or () if each and each.name]
        notes.append((Note.TESTS, tests[:MAX_ITEMS]))
    return tuple(notes)


def run_tags(tags: Iterable[shapes.Tag]) -> list[Label]:
    """The client library tags every run with its own version, which says nothing of the run."""
    return labels(tag for tag in tags if tag.source != "OPENLINEAGE_CLIENT")


def stamped(notes: Notes, time: datetime) -> list[bytes]:
    """Puts each note's kind and time in front of it, which is how `facts.RunFact` and the database merge them."""
    return sorted(bytes([kind]) + stamp(time, value) for kind, value in notes)


def stored_note(notes: Iterable[bytes] | None, kind: Note, shape: type[T]) -> T | None:
    return next((unstamp(note[1:], shape) for note in notes or () if note[0] == kind), None)


def _time(text: str | None) -> datetime | None:
    try:
        return parse_time(text) if text else None
    except ValueError:
        return None


def _dependencies(listed: list[shapes.Ancestor | None] | None, upstream: bool) -> list[Dependency]:
    references = filter(None, map(shapes.reference, (listed or [])[:MAX_ITEMS]))
    return [Dependency(upstream, each.namespace, each.job_name, each.run_id) for each in references]
