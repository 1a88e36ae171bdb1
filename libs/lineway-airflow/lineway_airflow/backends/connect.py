"""Makes a back end from a target: plain JSON that says where a job runs, and names credentials without holding them."""

from typing import Any

from lineway_airflow.backends.base import Backend
from lineway_airflow.backends.iomete import IometeJob, jobs_service
from lineway_airflow.backends.standalone import StandaloneApplication
from lineway_airflow.compat import read_variable
from lineway_airflow.hooks import IometeHook
from lineway_airflow.web import usable_token

Target = dict[str, Any]


def connect(target: Target, access_token: str | None = None) -> Backend:
    """Reads the credentials from Airflow, unless `access_token` is given, and masks them in logs."""
    settings = dict(target)
    if settings.pop("kind") == "standalone":
        return StandaloneApplication(**settings)
    host, domain, verify, timeout = (settings[name] for name in ("host", "domain", "verify", "timeout"))
    if settings["conn_id"]:
        jobs = IometeHook(settings["conn_id"]).jobs(host, domain, verify, timeout)
    elif name := settings["variable"]:
        token = usable_token(read_variable(name), f"The Airflow Variable {name!r}")
        jobs = jobs_service(host, domain, token, verify, timeout)
    else:
        jobs = jobs_service(host, domain, usable_token(access_token, "access_token"), verify, timeout)
    return IometeJob(jobs, settings["job_id"])
