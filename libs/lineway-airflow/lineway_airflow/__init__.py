"""Run Spark jobs from Airflow, with their lineage tied to the DAG."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lineway_airflow.operators import IometeOperator, SparkRestOperator

__all__ = ["IometeOperator", "SparkRestOperator"]


def __getattr__(name: str) -> Any:
    # Airflow imports this package to discover providers, before its own operator classes can be imported.
    if name in __all__:
        return getattr(import_module("lineway_airflow.operators"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
