"""Copies a CSV file along a chain. The arguments are a folder, and the names in it from first to last."""

import sys
from itertools import pairwise

from pyspark.sql import SparkSession

spark = SparkSession.builder.getOrCreate()
folder, *names = sys.argv[1:]
for source, target in pairwise(names):
    spark.read.csv(f"{folder}/{source}", schema="amount int").write.csv(f"{folder}/{target}", mode="overwrite")
spark.stop()
