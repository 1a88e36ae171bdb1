"""Keeps an event's SQL as evidence. It is only normalised here, and is read later, in a lane of its own."""

from collections.abc import Sequence

from lineway.rules.lineage.datasets import Mentions, ParsedDataset
from lineway.rules.lineage.evidence import JobSql, Report, encode
from lineway.rules.lineage.facts import Content, Query
from lineway.rules.lineage.memo import key_of, memo
from lineway.rules.naming.ids import UNNAMED_JOB, content_id
from lineway.rules.openlineage import facets as shapes
from lineway.rules.openlineage.facets import Facets, read
from lineway.rules.producers import dbt
from lineway.rules.producers.recognition import Producer
from lineway.rules.sql.dialects import Dialect, dialect_of
from lineway.rules.sql.normalise import normalise

CONFINED_FACET = "lineway_confined"  # The gateway adds it to a job whose token may write only some datasets.


def job_sql(
    query: Query,
    job_facets: Facets,
    mentions: Mentions,
    inputs: Sequence[ParsedDataset | None],
    outputs: Sequence[ParsedDataset | None],
) -> tuple[JobSql, str]:
    """Adds the normalised text to `mentions`, and returns it too."""
    facet, producer = read(job_facets, "sql", shapes.Sql), mentions.producer
    declared = facet.dialect if facet and isinstance(facet.dialect, str) else None
    # A job that copies between platforms runs its query where its inputs are.
    namespaces = (each.mentions.addresses[each.as_input.table].namespace for each in (*inputs, *outputs) if each)
    platform = next((name for name in namespaces if dialect_of(namespace=name) != "generic"), None)
    dialect = dialect_of(declared, engine=producer, namespace=platform)
    text, content = normalised(query, dialect)
    mentions.contents.append(content)
    whole = inputs if producer in (Producer.AIRFLOW, Producer.DBT) else ()
    schemas = {(each.as_input.table, each.sightings[0].profile) for each in whole if each and each.sightings[0].profile}
    return JobSql(content.id, dialect, tuple(sorted(schemas)), confined=CONFINED_FACET in job_facets), text


def normalised(query: Query, dialect: Dialect) -> tuple[str, Content]:
    key = key_of("sql", query.id, dialect)
    found: tuple[str, Content] | None = memo.get(key)
    if found is None:
        text = normalise(query.text, dialect)
        body = encode(text)
        found = text, Content(content_id(body), body)
        memo.put(key, found, 300 + 2 * len(body))
    return found


def step_report(sql: JobSql, text: str, job_name: str, mentions: Mentions) -> int | None:
    """Makes a report of one of a dbt node's statements, which the node's own run gets too. Returns its id.

    So the node's variant holds its whole script, in whatever order the events come.
    """
    if (step := dbt.step_number(job_name, text)) is None:
        return None
    body = encode(Report("", UNNAMED_JOB, "", "", False, None, [], [], None, Producer.DBT, sql=sql._replace(step=step)))
    mentions.contents.append(Content(content_id(body), body))
    return mentions.contents[-1].id
