"""Chooses the OpenLineage listener for a version of Spark.

The rule belongs to `lineway.integrations.spark.settings`, which Airflow's environment does not have. A test in
tests/integrations/spark keeps this copy equal to it.
"""


def default_listener(spark_version: str) -> str:
    """Return the listener's Maven coordinate. An empty version, which means unknown, is taken for Spark 3."""
    scala = "2.12" if spark_version[:1] in ("", "2", "3") else "2.13"
    version = "1.36.0" if spark_version.startswith("2") else "1.53.0"
    return f"io.openlineage:openlineage-spark_{scala}:{version}"
