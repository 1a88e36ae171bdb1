"""The Spark settings that make the OpenLineage listener report to Lineway."""

import re
from dataclasses import dataclass, field
from typing import Literal

from lineway.base.errors import LinewayError
from lineway.base.urls import parse_server_url

Scala = Literal["2.12", "2.13"]

LISTENER_CLASS = "io.openlineage.spark.agent.OpenLineageSparkListener"
INGEST_ROUTE = "/api/v1/openlineage/lineage"
TOKEN_PLACEHOLDER = "<ingest-token>"
OPENMETADATA_TOKEN_PLACEHOLDER = "<openmetadata-bot-token>"

# Setting this replaces Spark's own pattern, so that comes first. Spark tries it on values as well as keys, which
# also hides `sun.java.command`, where every `--conf` is repeated.
REDACTION_PATTERN = "(?i)secret|password|token|access[.]?key|api[._]?key"

SPARK_2_LISTENER = "1.36.0"  # No later listener runs on Spark 2.4.
FIRST_LISTENER_WITH_VARIABLES = "1.24.2"  # This is the oldest release known to document them.
NEWEST_LISTENER = "1.53.0"


@dataclass(frozen=True, kw_only=True)
class SparkSetup:
    """What a user chooses. Raises LinewayError for a choice that the listener could not work with."""

    url: str
    token: str = field(default=TOKEN_PLACEHOLDER, repr=False)
    namespace: str = "spark"
    pipeline: str | None = None
    spark: str | None = None  # Without it, the PySpark format detects 3 or 4, and other formats are for 3.
    scala: Scala | None = None
    listener: str | None = None
    jar: str | None = None
    openmetadata_url: str | None = None
    openmetadata_token: str = field(default=OPENMETADATA_TOKEN_PLACEHOLDER, repr=False)

    def __post_init__(self) -> None:
        for name, value in vars(self).items():
            if value is not None:
                _check_text(name.replace("_", " "), value)
        if self.spark and not re.fullmatch(r"2(\.4(\.\w+)?)?|2\.x|[34](\.\w+){0,2}", self.spark):
            raise LinewayError(f"The listener works with Spark 2.4, 3.x and 4.x, not {self.spark}")
        if self.listener and not re.fullmatch(r"[0-9]{1,4}(\.[0-9]{1,4}){2}", self.listener):
            raise LinewayError(f"The listener version must look like {NEWEST_LISTENER}, not {self.listener}")
        if self.is_spark_2 and _numbers(self.listener_version) > _numbers(SPARK_2_LISTENER):
            raise LinewayError(f"Spark 2.4 needs listener {SPARK_2_LISTENER} or older")
        if self.is_spark_4 and self.scala == "2.12":
            raise LinewayError("Spark 4 is built with Scala 2.13 only")
        if self.is_spark_2 and self.scala == "2.13":
            raise LinewayError("Spark 2.4 has no Scala 2.13 build")
        if self.jar and "," in self.jar:
            raise LinewayError("The JAR's path cannot hold a comma: Spark would read it as two paths")
        transport_settings(self)  # This checks the URLs, which some formats leave out.

    @property
    def is_spark_2(self) -> bool:
        return self.spark is not None and self.spark.startswith("2")

    @property
    def is_spark_4(self) -> bool:
        return self.spark is not None and self.spark.startswith("4")

    @property
    def listener_version(self) -> str:
        return self.listener or (SPARK_2_LISTENER if self.is_spark_2 else NEWEST_LISTENER)

    @property
    def artifact(self) -> str:
        return "openlineage-spark_" + (self.scala or ("2.13" if self.is_spark_4 else "2.12"))

    @property
    def coordinate(self) -> str:
        return f"io.openlineage:{self.artifact}:{self.listener_version}"

    @property
    def jar_name(self) -> str:
        return f"{self.artifact}-{self.listener_version}.jar"


def spark_settings(setup: SparkSetup) -> dict[str, str]:
    """Return every setting for a Spark that fetches or loads the listener itself."""
    library = {"spark.jars": setup.jar} if setup.jar else {"spark.jars.packages": setup.coordinate}
    return library | {"spark.extraListeners": LISTENER_CLASS} | listener_settings(setup)


def listener_settings(setup: SparkSetup) -> dict[str, str]:
    """Return the settings that are the same however the listener is installed.

    Spark 2.4's REST API redacts nothing, so there the transport goes in variables or a file, which it never shows.
    """
    transport = {} if setup.is_spark_2 else transport_settings(setup)
    # parentRunId is left out, because one written into a file would make every run look like the same run.
    job = {"namespace": setup.namespace} | ({"parentJobName": setup.pipeline} if setup.pipeline else {})
    return _under("spark.openlineage", transport | job) | {"spark.redaction.regex": REDACTION_PATTERN}


def transport_variables(setup: SparkSetup) -> dict[str, str]:
    """Return the transport as variables for the driver's environment, which neither `ps` nor the Spark UI shows."""
    if _numbers(setup.listener_version) < _numbers(FIRST_LISTENER_WITH_VARIABLES):
        raise LinewayError(
            f"Listeners before {FIRST_LISTENER_WITH_VARIABLES} may not take the token from the environment; "
            "use a later one, or the format `properties`"
        )
    return {_variable_name(key): value for key, value in transport_settings(setup).items()}


def transport_settings(setup: SparkSetup) -> dict[str, str]:
    """Return where events go and with which tokens, under the dotted keys of OpenLineage's own configuration."""
    transport = _http_transport("URL", setup.url, setup.token)
    if setup.openmetadata_url:
        openmetadata = _http_transport("OpenMetadata URL", setup.openmetadata_url, setup.openmetadata_token)
        transport = (
            {"type": "composite", "continueOnFailure": "true"}
            | _under("transports.lineway", transport)
            | _under("transports.openmetadata", openmetadata)
        )
    return _under("transport", transport)


def _http_transport(label: str, url: str, token: str) -> dict[str, str]:
    parts = parse_server_url(url, f"The {label}")
    # The listener refuses a URL with any path, even "/", beside an endpoint.
    prefix = re.sub(r"/api(/v1(/openlineage)?(/lineage)?)?$", "", parts.path.rstrip("/"))
    key = re.sub(r"(?i)^(bearer +)+", "", token)
    return {
        "type": "http",
        "url": f"{parts.scheme}://{parts.netloc}",
        "endpoint": prefix + INGEST_ROUTE,
        "auth.type": "api_key",
        "auth.apiKey": key,
    }


def _check_text(name: str, value: str) -> None:
    if not value or value != value.strip():
        raise LinewayError(f"The {name} cannot be empty, or start or end with a space")
    if not value.isprintable():
        raise LinewayError(f"The {name} cannot hold line breaks or other control characters")
    if value.startswith("[") and value.endswith("]"):
        raise LinewayError(f"The {name} cannot be in square brackets: the listener would read it as a list")


def _variable_name(setting: str) -> str:
    return re.sub("(?=[A-Z])", "_", f"openlineage.{setting}").replace(".", "__").upper()


def _under(prefix: str, settings: dict[str, str]) -> dict[str, str]:
    return {f"{prefix}.{key}": value for key, value in settings.items()}


def _numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]
