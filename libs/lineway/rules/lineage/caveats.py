"""Reads what an event says about the limits of its own lineage."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence

from lineway.rules.lineage.evidence import Column
from lineway.rules.lineage.names_in_text import names_in
from lineway.rules.naming.ids import storable
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.events import NO_NAME, Dataset
from lineway.rules.openlineage.facets import Facets, read
from lineway.rules.producers import spark, trino
from lineway.rules.producers.operations import Operation, only_defines
from lineway.rules.producers.recognition import Producer

# Each edge into a table lists its untraced columns. Beyond this many, it says only that some are.
MAX_UNTRACED_COLUMNS = 200
_DYNAMIC = re.compile(r"\b(?:call|exec|execute)\b")
_REMOTE_CALLS = frozenset(("dblink", "openquery", "openrowset", "external_query"))


def untraced_columns(
    schema: Sequence[Column] | None, fields: Mapping[str, shapes.ColumnSources | None], empty_is_constant: bool
) -> tuple[str, ...] | None:
    """Lists the output's columns that have no source and are no constants, or gives None if it has no typed schema."""
    if not schema or not any(column.type for column in schema):
        return None
    traced = {name.lower() for name, given in fields.items() if given and _is_traced(given, empty_is_constant)}
    untraced = left_out([column.name for column in schema], traced)
    return tuple(untraced) if len(untraced) <= MAX_UNTRACED_COLUMNS else None


def left_out(columns: Sequence[str], traced: set[str]) -> list[str]:
    """A struct is traced either whole or field by field. `traced` is in lower case."""
    missing = [name for name in columns if name.lower() not in traced]
    if missing and (structs := {name.rpartition(".")[0] for name in columns if "." in name}):
        return [name for name in missing if name not in structs and traced.isdisjoint(_enclosing(name.lower()))]
    return missing


def _enclosing(name: str) -> Iterator[str]:
    while name := name.rpartition(".")[0]:
        yield name


def _is_traced(given: shapes.ColumnSources, empty_is_constant: bool) -> bool:
    sources = given.inputs if given.input_fields is None else given.input_fields
    if not sources:
        return sources is not None and empty_is_constant
    return all([source and source.field for source in sources])  # noqa: C419


def operation_of(producer: Producer, job_name: str, sql: str, has_inputs: bool) -> Operation:
    if not has_inputs and only_defines(sql):
        return Operation.DEFINE
    if producer == Producer.SPARK:
        return spark.operation(job_name, sql)
    return trino.operation(sql) if producer == Producer.TRINO else Operation.UNSTATED


def extraction_error(run_facets: Facets) -> tuple[str, ...] | None:
    """Gives the names in the statements that the producer failed to read, or None if it reports no such failure."""
    facet = read(run_facets, "extractionError", shapes.ExtractionError, salvage=True)
    if not facet or not (facet.failed_tasks or facet.errors):
        return None
    return tuple(names_in("\n".join(error.task for error in facet.errors or () if error and error.task)))


def names_in_dynamic_sql(sql: str, normalised: str) -> tuple[str, ...]:
    """The arguments of a procedure or a remote call may name tables. Other literals must not make a new variant."""
    text = normalised.lower()
    may_be_dynamic = "call" in text or "exec" in text  # This is far quicker than the pattern.
    is_dynamic = may_be_dynamic and _DYNAMIC.search(text)
    return tuple(names_in(sql)) if is_dynamic or any(call in text for call in _REMOTE_CALLS) else ()


def queries_another_server(names: Iterable[str]) -> bool:
    return any(name.rpartition(".")[2] in _REMOTE_CALLS for name in names)


def unnamed_sources(inputs: Iterable[Dataset | None]) -> tuple[str, ...]:
    """Gives the namespaces of inputs that have no name, such as Flink's for a `topic-pattern`."""
    return tuple(
        sorted({parse_namespace(storable(each.namespace)).text for each in inputs if each and each.name == NO_NAME})
    )
