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
    "spark.openlineage.namespace": "my_spark_namespace",
    "spark.openlineage.parentJobName": "my_pipeline_name",
    "spark.openlineage.parentRunId": str(uuid.uuid4()),
}
# A setting would put the token on Java's command line, which `ps` shows, so the listener gets it from the environment.
os.environ["OPENLINEAGE__TRANSPORT__TYPE"] = "http"
os.environ["OPENLINEAGE__TRANSPORT__AUTH__TYPE"] = "api_key"
os.environ["OPENLINEAGE__TRANSPORT__AUTH__API_KEY"] = os.environ["LINEWAY_TOKEN"]
DATABASE = os.environ.get("MYSQL_URL", "jdbc:mysql://localhost:3306/hr")
LOGIN = {
    "driver": "com.mysql.cj.jdbc.Driver",
    "user": os.environ["MYSQL_USER"],
    "password": os.environ["MYSQL_PASSWORD"],
}

with SparkSession.builder.master("local").appName("localTestApp").config(map=SETTINGS).getOrCreate() as spark:
    employees = spark.read.jdbc(DATABASE, "employee", properties=LOGIN)
    employees.write.jdbc(DATABASE, "employee_new", mode="overwrite", properties=LOGIN)
