"""The button on a task that opens its run in Lineway."""

from typing import Any
from urllib.parse import urlencode

from lineway_airflow.compat import BaseOperatorLink, XCom

XCOM_KEY = "lineway_url"


def run_page(ui_url: str, namespace: str, run_id: str) -> str:
    return f"{ui_url}/runs?{urlencode({'namespace': namespace, 'runId': run_id})}"


class LinewayLink(BaseOperatorLink):
    name = "Lineway"
    # Airflow 3 shows the XCom of this name, so the button works from the start of the task.
    xcom_key = XCOM_KEY

    def get_link(self, operator: Any, *, ti_key: Any) -> str:
        return str(XCom.get_value(ti_key=ti_key, key=XCOM_KEY) or "")
