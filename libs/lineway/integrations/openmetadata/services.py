"""The namespaces by which producers know the server behind an OpenMetadata service."""

import re

from lineway.integrations.openmetadata.entities import Payload
from lineway.rules.naming.namespaces import parse_namespace
from lineway.rules.naming.servers import usual_spelling

SERVICE_ROUTES = ("/services/databaseServices", "/services/messagingServices")

# Producers use these schemes for a service type's `hostPort`. Any other type is its own scheme, in lower case.
_SCHEMES = {
    "AzureSQL": ["mssql"],
    "Synapse": ["mssql"],
    "Cockroach": ["postgres"],
    "Greenplum": ["postgres"],
    "Timescale": ["postgres"],
    "Doris": ["mysql"],
    "SingleStore": ["mysql"],
    "StarRocks": ["mysql"],
    "Hive": ["hive", "hive2"],
}
_HOST = re.compile(r"(?:[\w.-]++|\[[\da-fA-F:]++\])(?:\\\w++)?(?::\d++)?(?=[/?;]|\Z)")
_AWS_ACCOUNT = re.compile(r"\d{12}")


class _Aws(Payload):
    aws_region: str | None = None


class _Address(Payload):
    """Only these fields of a connection are read. The others hold passwords, keys and tokens."""

    host_port: str | None = None
    bootstrap_servers: str | None = None
    account: str | None = None
    aws_config: _Aws | None = None


class _Connection(Payload):
    config: _Address | None = None


class Service(Payload):
    name: str
    fully_qualified_name: str
    service_type: str
    connection: _Connection | None = None


def namespaces_of(service: Service, databases: list[str]) -> list[str]:
    """`databases` matter only to Glue, whose connection lacks the account that its databases are named after."""
    address = (service.connection.config if service.connection else None) or _Address()
    region = address.aws_config.aws_region if address.aws_config else None
    match service.service_type:
        case "BigQuery":
            found = ["bigquery"]
        case "Snowflake":
            found = [f"snowflake://{host}" for host in _hosts(address.account)]
        case "Athena" if region:
            found = [f"awsathena://athena.{region}.amazonaws.com"]
        case "Glue" if region:
            found = [f"arn:aws:glue:{region}:{name}" for name in databases if _AWS_ACCOUNT.fullmatch(name)]
        case "Databricks" | "UnityCatalog":
            # OpenMetadata's form asks for a port, and producers give none.
            hosts = [host.removesuffix(":443") for host in _hosts(address.host_port)]
            found = [f"{scheme}://{host}" for scheme in ("databricks", "unitycatalog") for host in hosts]
        case "Kafka" | "Redpanda":
            hosts = _hosts(address.bootstrap_servers)
            found = [f"kafka://{each}" for each in (*hosts, ",".join(hosts)) if each]
        case other:
            hosts = _hosts(address.host_port)
            schemes = _SCHEMES.get(other, [other.lower()])
            found = [f"{scheme}://{host}" for scheme in schemes for host in hosts]
    normalised = {parse_namespace(namespace).text for namespace in found}
    return sorted({*normalised, *map(usual_spelling, normalised)})


def _hosts(text: str | None) -> list[str]:
    """People paste whole URLs here, so only what is plainly a host and port is kept."""
    text = re.sub(r"\w+://", "", (text or "").replace("jdbc:", ""))
    # What follows the last @ is the host, unless that @ was in a parameter.
    before, _, text = text.rpartition("@")
    if re.search(r"[?;]\w+=", before):
        return []
    text = re.split(r"[?;]", text)[0]
    text = re.sub(r",\s*(\d+)(?=,|\Z)", r":\1", text)  # SQL Server writes host,port.
    return [host[0] for part in text.split(",") if (host := _HOST.match(part.strip()))]
