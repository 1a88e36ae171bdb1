"""Spark writes and reads Delta tables."""

import shutil

from tests.producers.graph import FOLDER
from tests.producers.recorder import recorder
from tests.producers.recording.saving import JOBS, save
from tests.producers.recording.spark import submit
from tests.support import spark as real_spark

SPARK = "3.5.5"  # On 3.5.6, Delta 3.3.2 cannot overwrite a table with `saveAsTable`.
LISTENER = "1.53.0"
LIBRARIES = ["io.delta:delta-spark_2.12:3.3.2", "io.delta:delta-storage:3.3.2"]
SETTINGS = {
    "spark.sql.extensions": "io.delta.sql.DeltaSparkSessionExtension",
    "spark.sql.catalog.spark_catalog": "org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "spark.databricks.delta.snapshotPartitions": "1",
    "spark.databricks.delta.properties.defaults.checkpointInterval": "2",
}


def capture():
    job = shutil.copy(JOBS / "delta_bikes.py", FOLDER)
    with recorder() as received:
        submit(real_spark.install(SPARK), LISTENER, LIBRARIES, received.url, [job], settings=SETTINGS)
    save("delta-3.3/delta_bikes", received.posts)
