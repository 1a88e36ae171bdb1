"""Process configuration, read from `LINEWAY_*` environment variables."""

import json
import re
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from lineway.base.errors import LinewayError
from lineway.base.urls import parse_server_url


def _keeps_secrets_private(url: str) -> str:
    if url and not re.fullmatch(r"https://[^\s/]+\S*|http://(localhost|127\.0\.0\.1|\[::1])(:\d+)?(/\S*)?", url):
        raise ValueError("it must be an https:// URL, unless its host is this machine")
    return url


def _split_names(names: object) -> object:
    """Names have commas between them. A JSON array is for names that hold commas, as those from LDAP do."""
    if not isinstance(names, str):
        return names
    if names.lstrip().startswith("["):
        return json.loads(names)
    return [name for each in names.split(",") if (name := each.strip())]


PrivateUrl = Annotated[str, AfterValidator(_keeps_secrets_private)]
Names = Annotated[list[str], NoDecode, BeforeValidator(_split_names)]


class KafkaConfig(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LINEWAY_KAFKA_", env_ignore_empty=True)

    bootstrap_servers: str | None = None
    security_protocol: Literal["PLAINTEXT", "SSL", "SASL_PLAINTEXT", "SASL_SSL"] = "PLAINTEXT"
    sasl_mechanism: Literal["PLAIN", "SCRAM-SHA-256", "SCRAM-SHA-512", "OAUTHBEARER", "AWS_MSK_IAM", "GSSAPI"] = "PLAIN"
    sasl_username: str | None = None
    sasl_password: SecretStr | None = None
    sasl_oauth_token_url: PrivateUrl | None = None
    sasl_oauth_scope: str = ""
    sasl_oauth_extensions: str = Field("", description="Comma-separated pairs like `logicalCluster=lkc-1`.")
    sasl_aws_region: str | None = None
    sasl_kerberos_service: str = "kafka"
    sasl_kerberos_host: str | None = Field(None, description="The host in the brokers' principal. Default: their own.")
    ssl_ca_file: Path | None = None
    ssl_cert_file: Path | None = None
    ssl_key_file: Path | None = None
    prefix: str = Field("lineway", description="Starts the name of every topic and consumer group.")
    partitions: int = Field(6, ge=1, description="The partitions of each topic that `lineway migrate` creates.")
    replication_factor: int | None = Field(None, ge=1, description="Default: the number of brokers, at most 3.")
    max_event_bytes: int = Field(1_000_000, ge=100_000, description="The events topic's `max.message.bytes`.")
    session_seconds: float = Field(10, ge=1, le=25, description="How long a silent worker keeps its partitions.")
    compression: Literal["zstd", "gzip", "none"] = Field("zstd", description="How gateways compress events.")
    publish_changes: bool = Field(True, description="Whether the change feed is copied to a topic.")
    grace_days: float = Field(7, ge=0, le=36_500, description="How long Kafka keeps what Postgres already holds.")

    @field_validator("sasl_oauth_extensions")
    @classmethod
    def _lists_pairs(cls, pairs: str) -> str:
        if pairs and not all(re.fullmatch(r" *[A-Za-z]+=[ -~]+", pair) for pair in pairs.split(",")):
            raise ValueError("it must be like NAME=VALUE,NAME=VALUE")
        return pairs


class OidcConfig(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LINEWAY_OIDC_", env_ignore_empty=True, str_strip_whitespace=True)

    issuer: PrivateUrl | None = None
    client_id: str | None = None
    client_secret: SecretStr | None = None
    scopes: str = Field("", description="Space-separated. Default: those that give a name, groups and a refresh token.")
    groups_claim: str = "groups"
    viewer_groups: Names = []
    editor_groups: Names = []
    admin_groups: Names = []
    session_hours: float = Field(12, ge=0.01, le=8760)
    ingest_audience: str | None = None
    ingest_subjects: Names = Field([], description="The subjects whose client-credentials tokens may send events.")

    @property
    def discovery_url(self) -> str:
        return f"{(self.issuer or '').rstrip('/')}/.well-known/openid-configuration"


class Config(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="LINEWAY_", env_ignore_empty=True)

    database_url: SecretStr | None = None
    replica_url: SecretStr | None = Field(None, description="A standby of that database, for the API's reads.")
    replica_max_lag_seconds: float = Field(30, ge=1, le=3600, description="Past this, reads go to the primary.")
    secret_key: SecretStr | None = Field(None, description="Encrypts the URLs and signing secrets of channels.")
    kafka: KafkaConfig = Field(default_factory=KafkaConfig)
    oidc: OidcConfig = Field(default_factory=OidcConfig)
    public_url: str | None = Field(None, description="Where browsers reach Lineway, with any path prefix.")
    host: str = "127.0.0.1"
    port: int = 8585
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    openmetadata_url: str | None = None
    openmetadata_token: SecretStr | None = None
    outside_jwks_url: str | None = None
    outside_issuer: str = "open-metadata.org"
    outside_subjects: str = Field("", description="Comma-separated subjects whose outside tokens may ingest.")
    token_events_per_second: int = Field(100_000, ge=1, description="Each gateway's limit for one token name.")
    retain_events_days: float | None = Field(None, gt=0, le=36_500, description="Default: for ever.")
    retain_feed_days: float = Field(30, gt=0, le=36_500)
    retain_runs_days: float | None = Field(None, gt=0, le=36_500, description="Default: for ever.")
    archive_url: str | None = Field(None, description="Where old events go. Default: they stay in Postgres.")
    archive_after_days: float = Field(30, ge=0, le=36_500)

    @field_validator("archive_url")
    @classmethod
    def _is_a_bucket_or_folder(cls, url: str | None) -> str | None:
        location = url and url.strip().removeprefix("file://").rstrip("/")
        if location is not None and not re.fullmatch(r"s3://[\w.-]+(/[\w.=-]+)*|/.+", location):
            raise ValueError("it must be like s3://BUCKET/PREFIX, or the absolute path of a folder")
        return location

    @field_validator("public_url")
    @classmethod
    def _is_a_server_url(cls, url: str | None) -> str | None:
        return url and parse_server_url(url.strip().rstrip("/"), "LINEWAY_PUBLIC_URL").geturl()

    @property
    def dsn(self) -> str:
        if self.database_url is None:
            raise LinewayError("Set LINEWAY_DATABASE_URL, such as postgresql://lineway:PASSWORD@localhost/lineway")
        return self.database_url.get_secret_value()


def load_config() -> Config:
    try:
        return Config()
    except ValidationError as error:
        prefixes = {part.__name__: part.model_config["env_prefix"] for part in (Config, KafkaConfig, OidcConfig)}
        prefix = prefixes[error.title]
        faults = (f"{prefix}{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise LinewayError("; ".join(faults)) from None
