"""The data science team's Spark jobs. Each function is one job."""

import os

from pyspark.sql import functions as f

POSTGRES = {"url": os.environ["POSTGRES_URL"], "user": os.environ["PGUSER"], "password": os.environ["PGPASSWORD"]}


def from_postgres(spark, **source):
    return spark.read.format("jdbc").options(driver="org.postgresql.Driver", **POSTGRES, **source).load()


def to_postgres(rows, table):
    rows.write.format("jdbc").options(driver="org.postgresql.Driver", dbtable=table, **POSTGRES).save(mode="overwrite")


def from_kafka(spark, topic, schema):
    messages = spark.read.format("kafka").option("kafka.bootstrap.servers", os.environ["KAFKA"]).load(subscribe=topic)
    texts = messages.select(f.col("value").cast("string")).distinct()
    return texts.select(f.from_json("value", schema).alias("message")).select("message.*")


def moves(spark):
    spark.sql("CREATE DATABASE IF NOT EXISTS yard")
    rows = from_postgres(spark, dbtable="ops.clean_moves").drop("voided")
    rows.write.format("delta").option("overwriteSchema", True).saveAsTable("yard.moves", mode="overwrite")


def journeys(spark):
    arrivals = from_kafka(spark, "gate.arrivals", "box_id INT, lane STRING, truck STRING, kilos INT")
    arrivals.createOrReplaceTempView("arrivals")
    spark.udf.register("weight_class", lambda kilos: "heavy" if (kilos or 0) > 8000 else "light")
    spark.sql("""
        CREATE OR REPLACE TABLE yard.journeys USING delta AS
        SELECT m.box_id, m.call_id, m.moved_on, a.lane, weight_class(a.kilos) AS weight_class
        FROM yard.moves m JOIN arrivals a ON a.box_id = m.box_id WHERE m.direction = 'in'
    """)


def crane_totals(spark):
    spark.sql("CREATE TABLE IF NOT EXISTS yard.crane_totals (crane STRING, lifts BIGINT, busy BIGINT) USING delta")
    totals = spark.table("yard.moves").groupBy("crane").agg(f.count("*").alias("lifts"), f.sum("seconds").alias("busy"))
    totals.createOrReplaceTempView("totals")
    spark.sql("""
        MERGE INTO yard.crane_totals t USING totals s ON t.crane = s.crane
        WHEN MATCHED THEN UPDATE SET * WHEN NOT MATCHED THEN INSERT *
    """)


def cold_chain(spark):
    query = "SELECT box_id, line_id, feet FROM terminal.containers WHERE kind = 'reefer'"
    alarms = from_kafka(spark, "reefer.alarms", "box_id INT, excess INT")
    by_line = from_postgres(spark, query=query).join(alarms, "box_id", "left").groupBy("line_id")
    to_postgres(by_line.agg(f.max("excess").alias("worst_excess"), f.count("*").alias("reefers")), "science.cold_chain")


def line_risk(spark):
    suspended = [row.line_id for row in from_postgres(spark, dbtable="ops.line_accounts").where("suspended").collect()]
    held = from_postgres(spark, dbtable="customs.holds").join(
        from_postgres(spark, dbtable="terminal.containers"), "box_id"
    )
    risk = held.groupBy("line_id").agg(f.sum("declared_value").alias("value_held"))
    to_postgres(risk.withColumn("on_stop", f.col("line_id").isin(suspended)), "science.line_risk")
