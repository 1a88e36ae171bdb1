"""The `iomete` and `lineway` connection types. Both keep their token in the password field."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import httpx
import jwt

from lineway_airflow.backends.iomete import jobs_service
from lineway_airflow.compat import AirflowException, BaseHook
from lineway_airflow.web import Service, base_url, usable_token

LINEWAY_TIMEOUT_SECONDS = 5


class IometeHook(BaseHook):
    conn_type = "iomete"
    conn_name_attr = "iomete_conn_id"
    default_conn_name = "iomete_default"
    hook_name = "IOMETE"

    def __init__(self, iomete_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.iomete_conn_id = iomete_conn_id

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return _form("Personal access token", "https://iomete.example.com", '{"domain": "analytics"}')

    def jobs(
        self, host: str | None = None, domain: str | None = None, verify: bool = True, timeout: float = 30
    ) -> Service:
        """`domain` overrides the connection's. `host` cannot: the token goes only where its owner said."""
        connection = self.get_connection(self.iomete_conn_id)
        name = f"connection {self.iomete_conn_id!r}"
        token = usable_token(connection.password, f"The password of {name}")
        url = _url(connection, name)
        if host and base_url(host, "host") != url:
            raise AirflowException(f"host differs from the host of {name}, whose token is sent nowhere else")
        extra = connection.extra_dejson
        domain = domain or extra.get("domain")
        if not domain:
            raise AirflowException(f'No domain: pass domain, or put {{"domain": "..."}} in the extra of {name}')
        return jobs_service(url, str(domain), token, verify and _verifies(extra), timeout)

    def test_connection(self) -> tuple[bool, str]:
        return _verdict(lambda: self.jobs().json("GET", expect=(list, dict)))


@dataclass(frozen=True)
class Lineway:
    url: str
    token: str = field(repr=False)
    ui_url: str
    namespace: str
    # This is a Maven coordinate or a JAR's location. It is empty if the cluster has the listener; None is the default.
    listener: str | None

    def send(self, events: list[dict[str, Any]]) -> None:
        gateway = Service(self.url, LINEWAY_TIMEOUT_SECONDS, headers={"Authorization": f"Bearer {self.token}"})
        reply = gateway.json("POST", "api", "v1", "lineage", "batch", body=events)
        if reply.get("status") != "success":
            raise AirflowException(f"Lineway refused events: {reply.get('failed_events')}")


class LinewayHook(BaseHook):
    conn_type = "lineway"
    conn_name_attr = "lineway_conn_id"
    default_conn_name = "lineway_default"
    hook_name = "Lineway"

    def __init__(self, lineway_conn_id: str = default_conn_name) -> None:
        super().__init__()
        self.lineway_conn_id = lineway_conn_id

    @classmethod
    def get_ui_field_behaviour(cls) -> dict[str, Any]:
        return _form("Ingest token", "https://lineway.example.com", '{"namespace": "airflow"}')

    def get_conn(self) -> Lineway:
        connection = self.get_connection(self.lineway_conn_id)
        name = f"connection {self.lineway_conn_id!r}"
        token = usable_token(connection.password, f"The password of {name}")
        _require_ingest_only(token, name)
        url, extra = _url(connection, name), connection.extra_dejson
        return Lineway(
            url=url,
            token=token,
            ui_url=base_url(extra.get("ui_url") or url, f"The ui_url of {name}"),
            namespace=str(extra.get("namespace") or "airflow"),
            listener=extra.get("listener"),
        )

    def test_connection(self) -> tuple[bool, str]:
        return _verdict(lambda: self.get_conn().send([]))


def _require_ingest_only(token: str, name: str) -> None:
    """Any code in a Spark run can read the token. The signature is Lineway's to check."""
    try:
        scopes = str(jwt.decode(token, options={"verify_signature": False}).get("scope", "")).split()
    except jwt.InvalidTokenError:
        scopes = []
    if set(scopes) != {"ingest"}:
        found = f"has the scopes {', '.join(scopes)}" if scopes else "is not a Lineway token"
        raise AirflowException(
            f"The token of {name} {found}, and a Spark run is only given one that can do nothing but ingest. "
            "Make one with `lineway token create airflow --scope ingest`"
        )


def _url(connection: Any, name: str) -> str:
    """Takes a whole URL in the host field, or the scheme in the schema field as Airflow's HTTP connections do."""
    url = httpx.URL(base_url(connection.host or "", f"The host of {name}", connection.schema or "https"))
    return str(url.copy_with(port=connection.port or url.port)).rstrip("/")


def _verifies(extra: dict[str, Any]) -> bool:
    # A connection given as a URI has only text in its extra.
    return str(extra.get("host_verify", True)).lower() != "false"


def _form(token_label: str, host: str, extra: str) -> dict[str, Any]:
    return {
        "hidden_fields": ["login", "schema", "port"],
        "relabeling": {"host": "URL", "password": token_label},
        "placeholders": {"host": host, "extra": extra},
    }


def _verdict(attempt: Callable[[], object]) -> tuple[bool, str]:
    try:
        attempt()
    except AirflowException as error:
        return False, str(error)
    return True, "The address and the token work"
