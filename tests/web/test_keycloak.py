"""Single sign-on through a real Keycloak, in Chromium, with Lineway under a path prefix."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack

import httpx
import pytest
from playwright.sync_api import expect

from lineway.base.config import OidcConfig
from lineway.local.ports import LOOPBACK, free_port
from tests.support.events import event
from tests.support.keycloak import keycloak_server
from tests.support.running import INGEST, eventually, running
from tests.support.servers import fetch
from tests.support.small_http import under_prefix
from tests.web.changing import change
from tests.web.screen import heading, section

pytestmark = [pytest.mark.slow, pytest.mark.timeout(1200)]
SECRET = "a secret+with/signs%"
GROUPS = {"viewer": ["staff"], "editor": ["staff", "data"], "operator": ["ops"], "outsider": []}


def realm(public_url):
    """The realm that docs/sign-in.md describes."""
    groups = {"claim.name": "groups", "full.path": "false", "id.token.claim": "true"}
    audience = {"included.custom.audience": "lineway-ingest", "access.token.claim": "true"}

    def client(name, mapper, config, **more):
        mapper = {"name": name, "protocol": "openid-connect", "protocolMapper": mapper, "config": config}
        return {"clientId": name, "secret": SECRET, "protocolMappers": [mapper], **more}

    def user(name):
        profile = {"email": f"{name}@example.com", "firstName": name, "lastName": "Test", "enabled": True}
        rights = {"groups": GROUPS[name], "realmRoles": ["default-roles-company"]}
        return {"id": name, "username": name, "credentials": [{"type": "password", "value": name}], **profile, **rights}

    flows = {"oauth2.device.authorization.grant.enabled": "true", "pkce.code.challenge.method": "S256"}
    callback = [f"{public_url}/api/v1/callback"]
    return {
        "realm": "company",
        "enabled": True,
        "oauth2DevicePollingInterval": 1,
        "groups": [{"id": name, "name": name} for name in ("staff", "data", "ops")],
        "users": [
            *map(user, GROUPS),
            {"id": "spark", "username": "s", "enabled": True, "serviceAccountClientId": "spark"},
        ],
        "clients": [
            client("lineway", "oidc-group-membership-mapper", groups, redirectUris=callback, attributes=flows),
            client("spark", "oidc-audience-mapper", audience, serviceAccountsEnabled=True),
        ],
    }


@pytest.fixture(scope="module")
def keycloak(tmp_path_factory):
    with keycloak_server(tmp_path_factory.mktemp("keycloak") / "log") as server:
        yield server


@pytest.fixture(scope="module")
def server(built_ui, keycloak, new_database):
    port = free_port()
    public_url = f"http://{LOOPBACK}:{port}/tools/lineway"
    keycloak.administer("POST", "", realm(public_url))
    roles = {"viewer_groups": "staff", "editor_groups": "data", "admin_groups": "ops"}
    ingest = {"ingest_audience": "lineway-ingest", "ingest_subjects": "spark"}
    oidc = OidcConfig(
        issuer=f"{keycloak.url}/realms/company", client_id="lineway", client_secret=SECRET, **roles, **ingest
    )
    with (
        new_database() as url,
        running(url, oidc=oidc, public_url=public_url) as lineway,
        under_prefix(lineway.url, "/tools/lineway", port),
    ):
        yield lineway


@pytest.fixture
def new_page(browser):
    with ExitStack() as stack:

        def new_page():
            context = stack.enter_context(browser.new_context())
            context.set_default_timeout(120_000)
            return context.new_page()

        yield new_page


def enter_password(page, name):
    page.locator("#username").fill(name)
    page.locator("#password").fill(name)
    page.locator("#kc-login").click()


def sign_in(page, url, name):
    page.goto(url)
    page.get_by_role("link", name="Sign in with your company account").click()
    enter_password(page, name)
    page.wait_for_url(url)
    return page


def test_people_get_the_role_of_their_groups_for_as_long_as_they_have_them(server, keycloak, new_page):
    home = server.config.public_url
    outsider = sign_in(new_page(), f"{home}/", "outsider")
    expect(heading(outsider)).to_have_text("You have no role in Lineway")
    assert outsider.request.get(f"{home}/api/v1/status").status == 403

    viewer = sign_in(new_page(), f"{home}/pipelines?q=a%25b", "viewer")
    expect(heading(viewer)).to_have_text("Pipelines")
    assert viewer.evaluate("[document.cookie, localStorage.length]") == ["", 0]
    viewer.goto(f"{home}/people")
    expect(viewer.get_by_text("This page is for admins.")).to_contain_text("role admin, which members of")

    editor = sign_in(new_page(), f"{home}/tokens", "editor")
    editor.get_by_label("Name").fill("notebook")
    editor.get_by_label("Scope").select_option("edit")
    editor.get_by_role("button", name="Make token").click()
    bearer = {"Authorization": f"Bearer {section(editor, 'Your tokens').locator('pre').inner_text()}"}

    def scopes_of_token():
        return server.http.get("/api/v1/tokens/self", headers=bearer).json().get("scopes")

    assert scopes_of_token() == ["edit", "read"]
    keycloak.administer("DELETE", "/company/users/editor/groups/data")
    fetch(server.config.dsn, "UPDATE person SET refresh_at = now()")
    eventually(lambda: scopes_of_token() == ["read"])
    keycloak.administer("PUT", "/company/users/editor", {"enabled": False})
    fetch(server.config.dsn, "UPDATE person SET refresh_at = now()")
    eventually(lambda: scopes_of_token() is None)
    editor.reload()
    expect(heading(editor)).to_have_text("Sign in to Lineway")

    admin = sign_in(new_page(), f"{home}/people", "operator")
    row = admin.get_by_role("row").filter(has=admin.get_by_role("link", name="viewer"))
    row.get_by_role("button", name="End sessions").click()
    change(admin, "End sessions", "of viewer")
    expect(row).to_contain_text("0 sessions")
    viewer.reload()
    expect(heading(viewer)).to_have_text("Sign in to Lineway")
    admin.get_by_role("link", name="Audit trail").click()
    expect(admin.get_by_role("row").nth(1)).to_contain_text(re.compile("operator.*person.sign-out.*viewer"))
    admin.get_by_role("button", name="Sign out").click()
    expect(heading(admin)).to_have_text("Sign in to Lineway")


def test_the_command_line_signs_in_by_the_device_flow(server, new_page, tmp_path):
    environment = os.environ | {"LINEWAY_URL": server.config.public_url, "XDG_CONFIG_HOME": str(tmp_path)}
    environment.pop("LINEWAY_TOKEN", None)
    command, options = [sys.executable, "-m", "lineway.cli"], {"env": environment, "cwd": tmp_path, "text": True}
    with subprocess.Popen([*command, "login"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options) as login:
        try:
            line, page = login.stdout.readline(), new_page()
            assert line.startswith("Open http://localhost:"), line
            page.goto(line.split()[1])
            enter_password(page, "operator")
            page.get_by_role("button", name="Yes").click()
            assert "as operator" in login.communicate(timeout=120)[0]
        finally:
            login.kill()
    assert "token.create" in subprocess.check_output([*command, "audit", "--actor=operator"], **options)


def test_a_clients_own_token_sends_events(server):
    form = {"grant_type": "client_credentials", "client_id": "spark", "client_secret": SECRET}
    token = httpx.post(f"{server.config.oidc.issuer}/protocol/openid-connect/token", data=form, timeout=120).json()
    reply = server.http.post(INGEST, json=event(), headers={"Authorization": f"Bearer {token['access_token']}"})
    assert reply.status_code == 200, reply.text
