"""Reads from the settings which outside issuers may vouch for senders of events."""

from contextlib import suppress
from dataclasses import dataclass
from ipaddress import ip_address
from urllib.parse import urlsplit

from lineway.auth.tokens import ISSUER
from lineway.base.config import Config, OidcConfig
from lineway.base.errors import LinewayError


@dataclass(frozen=True)
class Trust:
    issuer: str
    url: str  # This gives the issuer's keys, or for a provider the document that says where they are.
    subjects: list[str]
    subjects_setting: str
    # Only the OpenID Connect provider has an audience. Its tokens must name that, and must expire.
    audience: str | None = None


def trusted_issuers(config: Config) -> list[Trust]:
    trusts = [_bots(config, config.outside_jwks_url)] if config.outside_jwks_url else []
    if config.oidc.ingest_subjects or config.oidc.ingest_audience:
        trusts.append(_clients(config.oidc))
    if len({trust.issuer for trust in trusts}) < len(trusts):
        raise LinewayError("LINEWAY_OUTSIDE_ISSUER and LINEWAY_OIDC_ISSUER name one issuer; trust it in one way only")
    return trusts


def _clients(oidc: OidcConfig) -> Trust:
    if not (oidc.issuer and oidc.ingest_audience and oidc.ingest_subjects):
        raise LinewayError(
            "Trusting the provider's tokens for ingest needs all of "
            "LINEWAY_OIDC_ISSUER, LINEWAY_OIDC_INGEST_AUDIENCE and LINEWAY_OIDC_INGEST_SUBJECTS"
        )
    return Trust(
        oidc.issuer, oidc.discovery_url, oidc.ingest_subjects, "LINEWAY_OIDC_INGEST_SUBJECTS", oidc.ingest_audience
    )


def _bots(config: Config, url: str) -> Trust:
    subjects = [name for each in config.outside_subjects.split(",") if (name := each.strip())]
    if not is_safe_from_tampering(url):
        raise LinewayError(
            "LINEWAY_OUTSIDE_JWKS_URL must be like https://catalog.example.com/api/v1/system/config/jwks. "
            "Plain http is only for localhost, since whoever can alter the keys on their way can send events."
        )
    if not subjects:
        raise LinewayError("Set LINEWAY_OUTSIDE_SUBJECTS to the bots that may send events, with commas between")
    if config.outside_issuer == ISSUER:
        raise LinewayError(f"LINEWAY_OUTSIDE_ISSUER cannot be {ISSUER!r}, which marks Lineway's own tokens")
    return Trust(config.outside_issuer, url, subjects, "LINEWAY_OUTSIDE_SUBJECTS")


def is_safe_from_tampering(url: str) -> bool:
    if url.startswith("http://"):
        with suppress(ValueError):
            host = urlsplit(url).hostname or ""
            return host == "localhost" or ip_address(host).is_loopback
    return url.startswith("https://")
