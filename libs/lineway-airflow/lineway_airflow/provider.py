"""What Airflow reads about this provider at start-up. It must not import Airflow."""

from importlib.metadata import version
from typing import Any

DISTRIBUTION = "lineway-airflow"


def get_provider_info() -> dict[str, Any]:
    return {
        "package-name": DISTRIBUTION,
        "name": "Lineway",
        "description": "Spark jobs on IOMETE or a standalone master, with their lineage in Lineway",
        "versions": [version(DISTRIBUTION)],
        "connection-types": [
            {"connection-type": "iomete", "hook-class-name": "lineway_airflow.hooks.IometeHook"},
            {"connection-type": "lineway", "hook-class-name": "lineway_airflow.hooks.LinewayHook"},
        ],
        "extra-links": ["lineway_airflow.lineage.link.LinewayLink"],
    }
