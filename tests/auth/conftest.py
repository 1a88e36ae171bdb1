import contextlib
import secrets

import httpx
import pytest

from lineway.auth import keyring, outside, people
from lineway.base.config import OidcConfig
from tests.auth.mock_provider import CLIENT, SECRET, MockProvider
from tests.support.running import running
from tests.support.servers import fetch
from tests.support.small_http import serving


class Browser(httpx.Client):
    """The browser of one new person. It sends the header that Lineway's own pages do."""

    def __init__(self, server, provider, groups):
        headers = {"X-Requested-With": "lineway"}
        super().__init__(base_url=f"{server.url}/api/v1", headers=headers, timeout=120, verify=False)
        self.server, self.provider, self.subject = server, provider, secrets.token_hex(4)
        self.name = f"{self.subject}@example.com"
        provider.groups[self.subject] = list(groups)

    def visit_provider(self, **params):
        return self.provider.agree(self.get("/sign-in", params=params).headers["location"], self.subject)

    def sign_in(self, **params):
        callback, answer = self.visit_provider(**params)
        return self.get(callback, params=answer)

    def rights(self, token=None):
        """The reply of /tokens/self, or its status if it is a refusal."""
        reply = self.get("/tokens/self", headers={"Authorization": f"Bearer {token}"} if token else {})
        return reply.json() if reply.is_success else reply.status_code

    def new_token(self, **request):
        return self.post("/personal-tokens", json={"name": "laptop", **request}).raise_for_status().json()

    def change_row(self, assignment):
        fetch(self.server.config.dsn, f"UPDATE person SET {assignment} WHERE subject = '{self.subject}'")


@pytest.fixture(scope="module")
def mock_provider():
    provider = MockProvider()
    with serving(provider) as provider.url:
        yield provider


@pytest.fixture
def provider(mock_provider):
    yield mock_provider
    mock_provider.behave()


@pytest.fixture(scope="module")
def server(new_database, mock_provider):
    oidc = OidcConfig(
        issuer=mock_provider.url,
        client_id=CLIENT,
        client_secret=SECRET,
        viewer_groups="staff, guests",
        editor_groups="data",
        admin_groups='["cn=ops,dc=example"]',
        ingest_audience="lineway-ingest",
        ingest_subjects="spark",
    )
    with pytest.MonkeyPatch.context() as patch, new_database() as url:
        patch.setattr(people, "POLL_SECONDS", 0.05)
        patch.setattr(keyring, "_REFRESH_SECONDS", 0.05)
        patch.setattr(outside, "_MIN_REFRESH_GAP", 0.05)
        with running(url, oidc=oidc) as lineway:
            yield lineway


@pytest.fixture
def new_browser(server, provider):
    with contextlib.ExitStack() as stack:
        yield lambda *groups: stack.enter_context(Browser(server, provider, groups))


@pytest.fixture
def signed_in(new_browser):
    def signed_in(*groups):
        browser = new_browser(*groups)
        reply = browser.sign_in()
        assert reply.status_code == 303, reply.text
        return browser

    return signed_in
