"""Prints the address of its Spark UI, then runs for ten minutes or until its driver is gone."""

import time

from pyspark.sql import SparkSession

spark = SparkSession.builder.config("spark.ui.port", 0).getOrCreate()
print("UI", spark.sparkContext.uiWebUrl, flush=True)
for _ in range(3000):
    spark.conf.get("spark.app.name")
    time.sleep(0.2)
