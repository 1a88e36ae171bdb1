"""Record what real producers send, into captures/: `python -m tests.producers.capture [NAME...]`.

A name is a key of RECORDINGS; with none, everything is recorded.
"""

import shutil
import sys
from functools import partial

from tests.producers.graph import FOLDER
from tests.producers.recording import airflow, dbt, delta, flink, spark, trino

RECORDINGS = {
    "employee": spark.capture_employee,
    **{name: partial(spark.capture_runtime, name) for name in spark.RUNTIMES},
    "dbt-artifacts": dbt.capture_artifacts,
    "dbt-structured-logs": dbt.capture_structured_logs,
    "airflow": airflow.capture,
    "airflow-failures": airflow.capture_failures,
    "delta": delta.capture,
    "trino": trino.capture,
    "flink": partial(flink.capture, "flink-2.0", detached=False),
    "flink-detached": partial(flink.capture, "flink-2.0-detached", detached=True),
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - RECORDINGS.keys():
        sys.exit(f"{min(unknown)} is none of {', '.join(RECORDINGS)}")
    for wanted in sys.argv[1:] or RECORDINGS:
        FOLDER.mkdir()
        try:
            RECORDINGS[wanted]()
        finally:
            shutil.rmtree(FOLDER)
