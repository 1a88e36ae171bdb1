"""One Spark application writes Delta tables, and another team's application reads a few of their columns."""

from pathlib import Path

from pyspark.sql import SparkSession
from pyspark.sql import functions as f

HERE = Path.cwd()
FILES = {
    "rides": (
        "ride_id INT, rider_id INT, fare DOUBLE, status STRING, day STRING, device STRING",
        "1,1,3.5,done,2026-03-01,phone\n2,2,6.0,done,2026-03-01,card\n3,1,1.0,test,2026-03-02,phone\n",
    ),
    "riders": (
        "rider_id INT, email STRING, city STRING, country STRING, fax STRING",
        "1,a@example.com,Oslo,NO,\n2,b@example.com,Porto,PT,\n",
    ),
    "fixes": ("ride_id INT, new_fare DOUBLE, approved BOOLEAN, note STRING", "2,5.0,true,flat tyre\n"),
}


def read_file(spark, name):
    schema, rows = FILES[name]
    (HERE / "in" / name).mkdir(parents=True)
    (HERE / "in" / name / "rows.csv").write_text(rows)
    return spark.read.schema(schema).csv(f"{HERE}/in/{name}")


def load(spark):
    spark.sql("CREATE DATABASE bikes")
    rides = read_file(spark, "rides").where("status <> 'test'").select("ride_id", "rider_id", "fare", "status", "day")
    rides.write.format("delta").partitionBy("day").mode("overwrite").saveAsTable("bikes.rides")
    riders = read_file(spark, "riders").select("rider_id", "email", f.struct("city", "country").alias("home"))
    riders.write.format("delta").save(f"{HERE}/lake/riders")

    read_file(spark, "fixes").select("ride_id", "new_fare", "approved").createOrReplaceTempView("fixes")
    spark.sql("CREATE TABLE bikes.fare_fixes USING delta AS SELECT * FROM fixes")
    spark.sql(
        "MERGE INTO bikes.rides r USING bikes.fare_fixes x ON r.ride_id = x.ride_id "
        "WHEN MATCHED AND x.approved THEN UPDATE SET fare = x.new_fare"
    )
    # This is the table's third commit, after which Delta writes a checkpoint of its log.
    spark.sql("UPDATE bikes.rides SET fare = 0 WHERE status = 'done' AND fare < 4")
    spark.sql("DELETE FROM bikes.rides WHERE day < '2026-01-01'")

    spark.sql("CREATE VIEW bikes.paid_rides AS SELECT ride_id, rider_id, fare FROM bikes.rides WHERE fare > 0")
    spark.sql(
        "CREATE OR REPLACE TABLE bikes.totals_draft USING delta AS "
        "WITH sums AS (SELECT rider_id, sum(fare) AS spent FROM bikes.paid_rides GROUP BY rider_id) "
        "SELECT sha2(email, 256) AS email_hash, home.country, spent "
        f"FROM sums JOIN delta.`{HERE}/lake/riders` USING (rider_id)"
    )
    spark.sql("ALTER TABLE bikes.totals_draft RENAME TO bikes.totals")
    spark.sql("CREATE TABLE bikes.countries (code STRING, takings DOUBLE) USING delta")
    spark.sql("INSERT INTO bikes.countries SELECT country, sum(spent) FROM bikes.totals GROUP BY country")

    spark.table("bikes.rides").select("ride_id", "fare", "day").write.parquet(f"{HERE}/out/fares")
    spark.sparkContext.setCheckpointDir(f"{HERE}/checkpoint/frames")
    days = spark.table("bikes.rides").groupBy("day").agg(f.max("fare").alias("top_fare")).checkpoint()
    days.write.format("delta").save(f"{HERE}/lake/top_fares")

    changes = spark.readStream.format("delta").load(f"{HERE}/lake/riders").select(f.upper("email").alias("address"))
    sink = changes.writeStream.format("delta").trigger(availableNow=True)
    sink.start(f"{HERE}/lake/addresses", checkpointLocation=f"{HERE}/checkpoint/addresses").awaitTermination()


def report(spark):
    rides = spark.read.format("delta").option("versionAsOf", 1).load(f"{HERE}/spark-warehouse/bikes.db/rides")
    rides.select("ride_id", f.col("_metadata.file_name").alias("data_file")).write.parquet(f"{HERE}/out/ride_files")
    spark.read.format("delta").load(f"{HERE}/lake/riders").select("rider_id").collect()
    fares = spark.read.schema("fare DOUBLE").parquet(f"{HERE}/out/fares")
    fares.agg(f.sum("fare").alias("total")).write.format("delta").save(f"{HERE}/lake/takings")


for namespace, job in [("bikes", load), ("finance", report)]:
    builder = SparkSession.builder.appName(job.__name__).config("spark.openlineage.namespace", namespace)
    with builder.getOrCreate() as session:
        job(session)
        # The listener reads the session's catalog as it works, so it must finish before the session stops.
        session.sparkContext._jsc.sc().listenerBus().waitUntilEmpty(120_000)
