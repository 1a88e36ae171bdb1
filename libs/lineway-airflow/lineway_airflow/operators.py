"""The two operators. They say where a job runs; how it runs is in `lifecycle`."""

from typing import Any

from lineway_airflow.backends.base import Backend
from lineway_airflow.backends.connect import Target, connect
from lineway_airflow.compat import AirflowException
from lineway_airflow.lifecycle.operator import SparkRunOperator

MIGRATION = (
    "The Variables iomete_host, iomete_domain, iomete_access_token and iomete_host_verify are not read by "
    "themselves. Pass host, domain and access_token_variable (the Variable's full name), or iomete_conn_id."
)


class HiddenToken:
    """Airflow stores default_args and a mapped task's arguments in its database, and an unknown object as its text."""

    def __init__(self, value: str) -> None:
        self.value = value

    def __repr__(self) -> str:
        return "***"


class IometeOperator(SparkRunOperator):
    """Runs a Spark job that is defined on IOMETE, by its id or name."""

    # Rendered fields are stored in Airflow's database, so access_token must never be one.
    template_fields = ("job_id", "config_override", "host", "domain", "access_token_variable")

    def __init__(
        self,
        *,
        job_id: str,
        host: str | None = None,
        domain: str | None = None,
        access_token: str | HiddenToken | None = None,
        access_token_variable: str | None = None,
        iomete_conn_id: str | None = None,
        variable_prefix: None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.job_id = job_id
        self.host = host
        self.domain = domain
        self.access_token_variable = access_token_variable
        self.iomete_conn_id = iomete_conn_id
        self._access_token = (
            HiddenToken(access_token) if access_token and isinstance(access_token, str) else access_token
        )
        if dag := self.get_dag():
            _hide_token(dag.default_args)
        if variable_prefix is not None:
            raise AirflowException(f"variable_prefix belongs to version 2 of IOMETE's plugin. {MIGRATION}")
        if not iomete_conn_id and not (host and domain):
            raise AirflowException(f"{'domain' if host else 'host'} is required. {MIGRATION}")
        if sum(map(bool, (access_token, access_token_variable, iomete_conn_id))) != 1:
            raise AirflowException("Pass exactly one of access_token, access_token_variable and iomete_conn_id")
        if access_token and self.deferrable:
            raise AirflowException(
                "A deferrable task would have to store access_token in Airflow's database. "
                "Use access_token_variable or iomete_conn_id."
            )
        self._job()

    @classmethod
    def partial(cls, **kwargs: Any) -> Any:
        partial = super().partial(**kwargs)
        _hide_token(partial.kwargs)
        if dag := partial.kwargs.get("dag"):
            _hide_token(dag.default_args)
        return partial

    def _job(self) -> str:
        return _required(self.job_id, "job_id")

    def _target(self) -> Target:
        from_variable = not (self._access_token or self.iomete_conn_id)
        return {
            "kind": "iomete",
            "job_id": self._job(),
            "host": _optional(self.host) if self.iomete_conn_id else _required(self.host, "host"),
            "domain": _optional(self.domain) if self.iomete_conn_id else _required(self.domain, "domain"),
            "variable": _required(self.access_token_variable, "access_token_variable") if from_variable else None,
            "conn_id": self.iomete_conn_id,
            "verify": self.host_verify,
            "timeout": self.request_timeout_seconds,
        }

    def _connect(self) -> Backend:
        return connect(self._target(), getattr(self._access_token, "value", None))


class SparkRestOperator(SparkRunOperator):
    """Runs a PySpark script or a JAR on a Spark standalone master."""

    template_fields = ("application", "config_override", "master_url", "master_ui_url", "main_class", "app_name")

    def __init__(
        self,
        *,
        application: str,
        master_url: str,
        master_ui_url: str | None = None,
        main_class: str | None = None,
        app_name: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__(**kwargs)
        self.application = application
        self.master_url = master_url
        self.master_ui_url = master_ui_url
        self.main_class = main_class
        self.app_name = app_name
        self._job()
        _required(master_url, "master_url")

    def _job(self) -> str:
        return _required(self.application, "application")

    def _target(self) -> Target:
        return {
            "kind": "standalone",
            "master_url": _required(self.master_url, "master_url"),
            "master_ui_url": _optional(self.master_ui_url),
            "application": self._job(),
            "main_class": _optional(self.main_class),
            "name": _optional(self.app_name) or f"{self.dag_id}_{self.task_id}",
            "verify": self.host_verify,
            "timeout": self.request_timeout_seconds,
        }


def _hide_token(arguments: dict[str, Any]) -> None:
    if (token := arguments.get("access_token")) and isinstance(token, str):
        arguments["access_token"] = HiddenToken(token)


def _optional(field: object) -> str | None:
    # Jinja's native mode renders a name such as 2024 as a number.
    return None if field is None else str(field).strip() or None


def _required(field: object, name: str) -> str:
    if text := _optional(field):
        return text
    raise AirflowException(f"{name} is empty")
