"""Put a fare on each ride. The argument is the folder to write to."""

import sys
from pathlib import Path

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
columns = "ride_id int, dock string, minutes int, cents_per_minute int"
rides = spark.read.csv(str(Path(__file__).with_name("rides.csv")), schema=columns, header=True)
fares = rides.selectExpr("ride_id", "dock", "minutes * cents_per_minute AS fare_cents")
fares.write.parquet(f"{sys.argv[1]}/fares", mode="overwrite")
spark.stop()
