import pytest

from lineway.rules.sql.dialects import dialect_of


@pytest.mark.parametrize(
    ("declared", "engine", "namespace", "dialect"),
    [
        ("PostgreSQL", "spark", "mysql://db:3306", "postgres"),
        ("other", "spark", "postgres://db:5432", "spark"),
        (None, "dbt", "bigquery", "bigquery"),
        (None, None, "awsathena://athena.eu-west-1.amazonaws.com", "athena"),
        (None, None, "jdbc:sqlserver://db:1433", "tsql"),
        ("", "Airflow", "s3://lake", "generic"),
    ],
)
def test_dialect_of(declared, engine, namespace, dialect):
    assert dialect_of(declared, engine=engine, namespace=namespace) == dialect
