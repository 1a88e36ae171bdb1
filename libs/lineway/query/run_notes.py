"""Turns the notes that are stored on a run into the fields of its reply."""

from typing import Any

from lineway.query.replies import Tag
from lineway.query.run_replies import RunDependency, RunTest
from lineway.rules.lineage.evidence import Label
from lineway.rules.lineage.run_notes import (
    DatasetVersion,
    Dependency,
    ExternalQuery,
    Note,
    Period,
    TestResult,
    stored_note,
)


def noted_fields(notes: list[bytes]) -> dict[str, Any]:
    period = stored_note(notes, Note.LOGICAL_PERIOD, Period)
    query = stored_note(notes, Note.EXTERNAL_QUERY, ExternalQuery)
    return {
        "logical_start": period and period.start,
        "logical_end": period and period.end,
        "external_query_id": query and query.id,
        "external_query_source": query and query.source,
        "tags": [Tag(tag.key, tag.value, None) for tag in stored_note(notes, Note.TAGS, list[Label]) or ()],
        "tests": [RunTest(**test._asdict()) for test in stored_note(notes, Note.TESTS, list[TestResult]) or ()],
        "dependencies": [
            RunDependency("upstream" if each.upstream else "downstream", each.namespace, each.job, each.run_id)
            for each in stored_note(notes, Note.DEPENDENCIES, list[Dependency]) or ()
        ],
    }


def noted_versions(notes: list[bytes], read: bool) -> list[DatasetVersion]:
    return stored_note(notes, Note.VERSIONS_READ if read else Note.VERSIONS_WRITTEN, list[DatasetVersion]) or []
