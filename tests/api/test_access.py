"""Who may call each route. The routes come from the OpenAPI, and any that is not named here must be for admins."""

import re
from pathlib import Path

import httpx
import pytest

from tests.support.running import running

SOURCE = Path(__file__).parents[2] / "services" / "lineway"
PUBLIC = {"/healthz", "/readyz", "/metrics"}
SIGN_IN = re.compile(r"/api/v1/(sign-in(/ways|/device|/device/token)?|callback|sign-out)")
ANY_TOKEN = {"/api/v1/tokens/self"}
INGEST = re.compile(r"/api/v1(/openlineage)?/lineage(/batch)?")
# Under /api/v1, what a `read` token may GET. Raw events, dead letters, tokens and the audit trail are not among them.
READABLE = re.compile(
    r"status(/wait)?|export|corrections|explain|unresolved|system/settings/openLineageSettings|catalog/services|spark-config"
    r"|search|names|asset(/schemas|/runs)?|pipelines|pipeline(/runs)?|run(/children)?|graph|impact|path|edge|why"
    r"|tags|tagged|asset/tags|unused(/columns)?|sql/unread"
    r"|changes(/schemas|/stopped)?|publishing|losses|lineage/\{entity_type\}/.*"
    r"|diagnosis|run/stale|run/upstream|feed|channels|watches"
    r"|browse|troubles|changes/(all|edges|failed)|pipeline/trend|run/dead-letters"
)
# These are POST only because their questions are long.
POSTED_READS = re.compile(r"/api/v1/(sql/(lineage|check)|mcp|diagnosis/states|mermaid|names/short)")
ALLOWED = {
    "public": {"nobody", "forged", "revoked", "ingest", "read", "edit", "admin"},
    "any": {"ingest", "read", "edit", "admin"},
    "ingest": {"ingest", "admin"},
    "read": {"read", "edit", "admin"},
    "edit": {"edit", "admin"},
    "admin": {"admin"},
}


def audience(method, path):
    if method == "post" and INGEST.fullmatch(path):
        return "ingest"
    if SIGN_IN.fullmatch(path):
        return "public"
    if path.startswith(("/api/v1/session", "/api/v1/personal-tokens")) or POSTED_READS.fullmatch(path):
        return "read"
    if method != "get" and path.startswith(("/api/v1/watches", "/api/v1/deadlines", "/api/v1/tags")):
        return "edit"
    if method != "get":
        return "edit" if path.startswith("/api/v1/corrections") else "admin"
    if path in PUBLIC | ANY_TOKEN:
        return "public" if path in PUBLIC else "any"
    return "read" if READABLE.fullmatch(path.removeprefix("/api/v1/")) else "admin"


@pytest.fixture(scope="module")
def server(new_database):
    with new_database() as url, running(url) as lineway:
        yield lineway


def test_every_route_admits_exactly_those_it_is_for(server):
    revoked = server.call("POST", "/tokens", {"name": "old", "scopes": ["admin"]})
    server.call("DELETE", f"/tokens/{revoked['id']}")
    tokens = {scope: server.new_token(scope) for scope in ("ingest", "read", "edit", "admin")}
    forged = ".".join([*tokens["admin"].split(".")[:2], tokens["read"].split(".")[2]])
    tokens |= {"nobody": None, "forged": forged, "revoked": revoked["token"]}
    paths, wrong = server.http.get("/openapi.json").json()["paths"], {}
    with httpx.Client(base_url=server.url, timeout=120, headers={"X-Requested-With": "test"}) as http:
        for path, operations in paths.items():
            for method, operation in operations.items():
                meant = audience(method, path)
                assert ("security" in operation) == (meant != "public"), path
                for caller, token in tokens.items():
                    headers = {"Authorization": f"Bearer {token}"} if token else {}
                    http.cookies.clear()
                    code = http.request(method, re.sub(r"\{.*?\}", "1", path), headers=headers).status_code
                    refusal = None if caller in ALLOWED[meant] else 403 if caller in ALLOWED["any"] else 401
                    if (code if code in (401, 403) else None) != refusal:
                        wrong[f"{method} {path} as {caller}"] = code
    assert wrong == {}
    assert len(paths) > 20


def test_no_route_of_the_api_is_hidden_from_the_openapi():
    hiding = [path for path in SOURCE.rglob("*.py") if "include_in_schema" in path.read_text()]
    assert [path.name for path in hiding] == ["web.py"]  # the UI's own files need no token
