import pytest

from lineway.rules.producers.recognition import Producer, recognise

OPENLINEAGE = "https://github.com/OpenLineage/OpenLineage/tree/1.54.0/integration"


@pytest.mark.parametrize(
    ("url", "integration", "engine", "producer"),
    [
        ("", "DBT", "spark", Producer.DBT),
        (f"{OPENLINEAGE}/flink", None, None, Producer.FLINK),
        (f"{OPENLINEAGE}/dbt", None, "spark", Producer.DBT),
        (f"{OPENLINEAGE}/common/openlineage/provider/great_expectations", None, None, Producer.GREAT_EXPECTATIONS),
        ("https://github.com/apache/airflow/tree/providers-openlineage/2.8.0", "BIGQUERY", None, Producer.AIRFLOW),
        ("https://github.com/trinodb/trino/plugin/trino-openlineage", None, None, Producer.TRINO),
        ("https://github.com/debezium/debezium/v3.2.0.Final", None, None, Producer.DEBEZIUM),
        ("", None, "Spark", Producer.SPARK),
        ("https://dbt.example.com/spark", None, None, Producer.UNKNOWN),
        ("", "DAGSTER", "spark", Producer.UNKNOWN),
    ],
)
def test_the_sender_is_recognised(url, integration, engine, producer):
    assert recognise(url, integration, engine) is producer
