"""Recognises the software that sent an event, because each has habits that must not be taken at their word."""

import re
from enum import StrEnum


class Producer(StrEnum):
    """Reports store these values, so none may change."""

    UNKNOWN = ""
    AIRFLOW = "airflow"
    DBT = "dbt"
    DEBEZIUM = "debezium"
    FLINK = "flink"
    GREAT_EXPECTATIONS = "great_expectations"
    HIVE = "hive"
    SPARK = "spark"
    TRINO = "trino"


# These get column lineage by parsing SQL with no schemas. It lacks stars, and guesses which table has a column.
PARSING = frozenset({Producer.DBT, Producer.AIRFLOW})
ENGINES = frozenset({Producer.FLINK, Producer.HIVE, Producer.SPARK, Producer.TRINO})  # These report from their plans.

_BY_NAME = {producer.value: producer for producer in Producer if producer}
# Only the part of a URL that names the integration counts, since `dbt` may also be a host or a branch.
_URL = re.compile(
    r"/integration/(airflow|dbt|flink|hive|spark)\b|/apache/(airflow)\b|/(debezium)/debezium\b"
    r"|/(trino)-openlineage\b|/provider/(great_expectations)\b"
)


def recognise(producer_url: str, integration: str | None, engine_name: str | None) -> Producer:
    """The arguments are the event's `producer`, `jobType.integration` and `processing_engine.name`.

    The first two outrank the engine, since one producer can report work that another engine did.
    """
    if integration:
        return _BY_NAME.get(integration.lower()) or _by_url(producer_url)
    return _by_url(producer_url) or _BY_NAME.get((engine_name or "").lower(), Producer.UNKNOWN)


def _by_url(url: str) -> Producer:
    match = _URL.search(url)
    return Producer(match[match.lastindex or 0]) if match else Producer.UNKNOWN
