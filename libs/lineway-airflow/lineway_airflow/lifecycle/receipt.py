"""A receipt is the note of its submission that one try leaves for the next, so that the job never runs twice at once.

Airflow clears XComs between tries. A Variable is the one store that outlives a try in every supported version.
"""

import hashlib
import json
from dataclasses import asdict, dataclass
from typing import Any

from lineway_airflow.compat import Variable, read_stored_variable


@dataclass(frozen=True)
class Receipt:
    marker: str
    submitted_at: float
    try_number: int
    # Airflow raises this when a person clears the task, and leaves it alone when it retries by itself.
    max_tries: int
    # This is None from just before the submission until its answer arrives.
    run_id: str | None = None


class ReceiptStore:
    """Holds a task instance's receipt for as long as its run may be going."""

    def __init__(self, task_instance: Any) -> None:
        identity = [task_instance.dag_id, task_instance.run_id, task_instance.task_id, task_instance.map_index]
        self._key = "lineway_spark_run_" + hashlib.sha256(json.dumps(identity).encode()).hexdigest()[:32]
        self._description = f"The Spark run of {identity}. Removed when that run is seen to end."

    def read(self) -> Receipt | None:
        text = read_stored_variable(self._key)
        return Receipt(**json.loads(text)) if text else None

    def write(self, receipt: Receipt) -> None:
        Variable.set(self._key, json.dumps(asdict(receipt)), description=self._description)

    def discard(self) -> None:
        Variable.delete(self._key)
