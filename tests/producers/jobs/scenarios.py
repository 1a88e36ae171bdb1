"""The Spark jobs behind the captures, one application each. Runs under Spark 2.4 to 4, so on Python 3.7."""

import os
import sys

from py4j.protocol import Py4JJavaError
from pyspark.sql import SparkSession
from pyspark.sql import functions as f

HERE = os.getcwd()  # noqa: PTH109


def orders(spark):
    schema = "order_id INT, customer_id INT, amount DOUBLE, status STRING, day STRING"
    return spark.read.schema(schema).csv(f"{HERE}/in/orders")


def customers(spark, folder="customers"):
    return spark.read.schema("customer_id INT, country STRING").csv(f"{HERE}/in/{folder}")


def join_aggregate(spark):
    paid = orders(spark).where("status = 'paid'").join(customers(spark), "customer_id")
    revenue = paid.groupBy("country", "day").agg(f.sum("amount").alias("revenue"))
    revenue.write.mode("overwrite").partitionBy("day").parquet(f"{HERE}/out/revenue")
    one_partition = spark.read.parquet(f"{HERE}/out/revenue/day=2026-03-01")
    one_partition.write.mode("overwrite").json(f"{HERE}/out/report")


def hive(spark):
    orders(spark).createOrReplaceTempView("raw_orders")
    spark.sql("CREATE DATABASE shop")
    spark.sql("CREATE TABLE shop.orders STORED AS PARQUET AS SELECT customer_id, amount, status FROM raw_orders")
    spark.sql(
        "CREATE TABLE shop.paid STORED AS TEXTFILE AS SELECT customer_id, amount FROM shop.orders WHERE status = 'paid'"
    )
    spark.sql("CREATE TABLE shop.totals (customer_id INT, total DOUBLE) STORED AS TEXTFILE")
    spark.sql("INSERT INTO shop.totals SELECT customer_id, sum(amount) FROM shop.paid GROUP BY customer_id")


def iceberg_merge(spark):
    customers(spark).writeTo("lake.crm.customers").create()
    customers(spark, "moves").writeTo("lake.crm.moves").create()
    spark.sql(
        "MERGE INTO lake.crm.customers c USING lake.crm.moves m ON c.customer_id = m.customer_id "
        "WHEN MATCHED THEN UPDATE SET country = m.country WHEN NOT MATCHED THEN INSERT *"
    )


def rename(spark):
    spark.sql("CREATE DATABASE geo")
    customers(spark).write.saveAsTable("geo.draft")
    spark.sql("ALTER TABLE geo.draft RENAME TO geo.residents")
    spark.table("geo.residents").select("country").write.saveAsTable("geo.countries")


def jdbc_postgres(spark):
    url = os.environ["POSTGRES_URL"]
    login = {"driver": "org.postgresql.Driver", "user": os.environ["PGUSER"], "password": os.environ["PGPASSWORD"]}
    payments = spark.read.jdbc(url, "billing.payments", properties=login)
    daily = payments.groupBy("day").agg(f.sum("amount").alias("total"))
    daily.write.jdbc(url, "daily_sales", mode="overwrite", properties=login)
    query = "SELECT p.amount, r.reason FROM billing.payments p JOIN refunds r ON r.payment_id = p.id"
    refunded = spark.read.format("jdbc").options(url=url, query=query, **login).load()
    refunded.write.jdbc(url, "billing.refunded", mode="append", properties=login)


def failing(spark):
    checked = orders(spark).where("assert_true(amount < 0) IS NULL").select("order_id")
    try:
        checked.write.parquet(f"{HERE}/out/checked")
    except Exception as error:
        assert isinstance(error, Py4JJavaError) or "USER_RAISED_EXCEPTION" in str(error)
    else:
        raise AssertionError("The job was meant to fail")


def streaming(spark):
    brokers = {"kafka.bootstrap.servers": os.environ["KAFKA"]}
    source = {"subscribe": "web.clicks", "startingOffsets": "earliest", "maxOffsetsPerTrigger": 2, **brokers}
    clicks = spark.readStream.format("kafka").options(**source).load()
    pages = clicks.select(f.col("value").cast("string").alias("page"), f.col("timestamp").alias("seen_at"))
    to_topic = pages.selectExpr("upper(page) AS value").writeStream.format("kafka").option("topic", "web.pages")
    to_batches = pages.writeStream.foreachBatch(lambda batch, _: batch.write.mode("append").json(f"{HERE}/out/batches"))
    to_files = pages.writeStream.format("parquet").option("path", f"{HERE}/out/clicks")
    for number, sink in enumerate([to_topic.options(**brokers), to_batches, to_files]):
        query = sink.start(checkpointLocation=f"{HERE}/checkpoint/{number}")
        query.processAllAvailable()
        query.stop()


EXTRA_SETTINGS = {
    "hive": {"spark.sql.catalogImplementation": "hive"},
    "iceberg_merge": {
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": f"{HERE}/lake",
    },
}

for name in sys.argv[1:]:
    # Before Spark 3.4, every builder shares one set of options unless it is given its own.
    builder = SparkSession.Builder()
    builder._options = {}
    settings = {"spark.openlineage.transport.endpoint": f"/{name}", **EXTRA_SETTINGS.get(name, {})}
    for key, value in settings.items():
        builder.config(key, value)
    with builder.appName(name).getOrCreate() as session:
        globals()[name](session)
        # The listener reads the session's catalog as it works, so it must finish before the session stops.
        session.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
