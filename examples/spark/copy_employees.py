"""Copy the MySQL table `employee` to `employee_new`, and report the lineage to Lineway. See docs/spark.md."""

import os
import uuid

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.jars.packages": "io.openlineage:openlineage-spark_2.12:1.37.0,mysql:mysql-connector-java:8.0.30",
    "spark.extraListeners": "io.openlineage.spark.agent.OpenLineageSparkListener",
    "spark.openlineage.transport.type": "http",
    "spark.openlineage.transport.url": os.environ.get("LINEWAY_URL", "http://127.0.0.1:8585"),
    "spark.openlineage.transport.endpoint": "/api/v1/openlineage/lineage",
    "spark.openlineage.transport.auth.type": "api_key",
    "spark.openlineage.transport.auth.apiKey": os.environ["LINEWAY_TOKEN"],
    "spark.openlineage.namespace": "my_spark_namespace",
    "spark.openlineage.parentJobName": "my_pipeline_name",
    "spark.openlineage.parentRunId": str(uuid.uuid4()),
    # Lineage does not need this one. Without it, the Spark UI shows the token.
    "spark.redaction.regex": "(?i)secret|password|token|access[.]?key|api[._]?key",
}
DATABASE = os.environ.get("MYSQL_URL", "jdbc:mysql://localhost:3306/hr")
LOGIN = {
    "driver": "com.mysql.cj.jdbc.Driver",
    "user": os.environ["MYSQL_USER"],
    "password": os.environ["MYSQL_PASSWORD"],
}

with SparkSession.builder.master("local").appName("localTestApp").config(map=SETTINGS).getOrCreate() as spark:
    employees = spark.read.jdbc(DATABASE, "employee", properties=LOGIN)
    employees.write.jdbc(DATABASE, "employee_new", mode="overwrite", properties=LOGIN)
