"""Add up the fares of each dock. The argument is the folder that price_rides.py wrote to."""

import sys

from pyspark.sql import SparkSession, functions

spark = SparkSession.builder.getOrCreate()
fares = spark.read.parquet(f"{sys.argv[1]}/fares")
takings = fares.groupBy("dock").agg(functions.sum("fare_cents").alias("takings_cents"))
takings.write.parquet(f"{sys.argv[1]}/takings", mode="overwrite")
spark.stop()
