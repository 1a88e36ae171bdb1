"""Runs the functions of a file in one Spark session. The job `PATH,COLUMN,SQL`, URL-encoded, damages a Delta table."""

import runpy
import sys
import traceback
from urllib.parse import unquote

from pyspark.sql import SparkSession
from pyspark.sql import functions as f
from serving import serve

spark = SparkSession.builder.appName("yard").getOrCreate()


def damage(path, column, expression):
    rows = spark.read.format("delta").load(path)
    rows = rows.withColumn(column, f.expr(expression)) if expression else rows.drop(column)
    rows.write.format("delta").option("overwriteSchema", True).save(path, mode="overwrite")


def run(jobs):
    # The tables' files may have been put back since the last request.
    spark._jvm.org.apache.spark.sql.delta.DeltaLog.clearCache()
    spark._jsparkSession.sessionState().catalog().invalidateAllCachedTables()
    functions = runpy.run_path(sys.argv[1])
    for job in jobs:
        try:
            damage(*map(unquote, job.split(","))) if "," in job else functions[job](spark)
        except Exception:
            traceback.print_exc()
            yield job
    spark._jsc.sc().listenerBus().waitUntilEmpty(120_000)


serve(run)
