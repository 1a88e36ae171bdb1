"""Signing a browser in, against a provider that misbehaves, and the session that results."""

import pytest
from cryptography.hazmat.primitives.asymmetric import ec

from lineway.auth.provider import Provider
from lineway.base.config import OidcConfig, load_config
from lineway.base.errors import LinewayError
from tests.auth.mock_provider import CLIENT, SECRET
from tests.support.events import event
from tests.support.running import eventually
from tests.support.servers import fetch


def test_signing_in_ends_on_the_page_that_was_asked_for(server, new_browser):
    browser = new_browser("staff", "hr")
    reply = browser.sign_in(next="/lineage?asset=a%2Fb")
    assert reply.headers["location"] == f"{server.url}/lineage?asset=a%2Fb"
    (cookie,) = browser.cookies.jar
    assert "HttpOnly" in reply.headers["set-cookie"] and "SameSite=strict" in reply.headers["set-cookie"]
    assert cookie.value not in str(fetch(server.config.dsn, "SELECT * FROM session"))
    rights = browser.rights()
    assert (rights["name"], rights["scopes"], rights["groups"]) == (browser.name, ["read"], ["hr", "staff"])


@pytest.mark.parametrize(
    ("claims", "cause"),
    [
        ({"iss": "https://other.example.com"}, "iss"),
        ({"aud": "another-client"}, "aud"),
        ({"aud": [CLIENT, "another-client"], "azp": "another-client"}, "azp"),
        ({"nonce": "another"}, "nonce"),
        ({"nonce": None}, "nonce"),
        ({"exp": 1000}, "expired"),
        ({"sub": None}, "sub"),
    ],
)
def test_a_wrong_id_token_signs_nobody_in(provider, new_browser, claims, cause):
    browser, provider.claims = new_browser("staff"), claims
    reply = browser.sign_in()
    assert reply.status_code == 401 and cause in reply.text
    assert browser.rights() == 401


@pytest.mark.parametrize(
    "forger", [(ec.generate_private_key(ec.SECP256R1()), "ES256"), (SECRET * 4, "HS256"), (None, "none")]
)
def test_an_id_token_must_be_signed_by_the_provider(provider, new_browser, forger):
    browser, provider.forger = new_browser("staff"), forger
    assert (browser.sign_in().status_code, browser.rights()) == (401, 401)


def test_a_reply_with_no_id_token_signs_nobody_in(provider, new_browser):
    browser, provider.left_out = new_browser("staff"), ["id_token"]
    assert (browser.sign_in().status_code, browser.rights()) == (401, 401)


def test_a_sign_in_ends_only_in_the_browser_that_began_it_and_only_once(new_browser):
    browser, other = new_browser("staff"), new_browser("staff")
    callback, answer = browser.visit_provider()
    _, others_answer = other.visit_provider()
    for wrong in (others_answer, answer | {"state": "another"}, {"code": answer["code"]}):
        assert "did not start in this browser" in browser.get(callback, params=wrong).text
    assert "invalid_grant" in browser.get(callback, params=answer | {"code": others_answer["code"]}).text
    assert browser.rights() == 401
    assert [browser.get(callback, params=answer).status_code for _ in range(2)] == [303, 401]


def test_abandoned_sign_ins_do_not_pile_up_and_two_tabs_both_finish(new_browser):
    browser = new_browser("staff")
    attempts = [browser.visit_provider(next="/lineage?asset=" + "a" * 5000) for _ in range(6)]
    assert len(browser.cookies) == 3
    assert [browser.get(callback, params=answer).status_code for callback, answer in attempts[-2:]] == [303, 303]


@pytest.mark.parametrize(
    "target", ["https://example.com/", "//example.com", "/\\example.com", "@example.com", "/api/v1/export", "/?a\r\nb"]
)
def test_a_sign_in_can_end_only_on_a_page_of_lineway(new_browser, target):
    assert new_browser().get("/sign-in", params={"next": target}).status_code == 400


def test_what_the_provider_says_is_shown_as_text(new_browser):
    browser = new_browser()
    callback, answer = browser.visit_provider()
    refusal = {"state": answer["state"], "error": "access_denied", "error_description": "<b>no</b>"}
    assert "access_denied (&lt;b&gt;no&lt;/b&gt;)" in browser.get(callback, params=refusal).text


@pytest.mark.parametrize("key_id", ["second", "second"], ids=["a new id", "the same id"])
def test_a_rotated_key_is_taken_at_once(provider, signed_in, key_id):
    earlier = signed_in("staff")
    provider.rotate_key(key_id)
    assert signed_in("staff").rights()["scopes"] == earlier.rights()["scopes"] == ["read"]


def test_an_outage_of_the_provider_stops_only_new_sign_ins(provider, signed_in, new_browser, caplog):
    browser, provider.is_down = signed_in("staff"), True
    assert new_browser("staff").sign_in().status_code == 503
    browser.change_row("refresh_at = now()")
    eventually(lambda: "cannot refresh a person's groups" in caplog.text)
    assert browser.rights()["scopes"] == ["read"]
    browser.change_row("confirmed_until = now()")
    assert browser.rights() == 401


def test_a_session_ends_on_expiry(server, signed_in):
    browser = signed_in("staff")
    ((hours,),) = fetch(server.config.dsn, "SELECT extract(epoch FROM max(expires_at) - now()) / 3600 FROM session")
    assert 11 < hours <= 12
    fetch(server.config.dsn, "UPDATE session SET expires_at = now()")
    assert "session has ended" in browser.get("/status").text


def test_signing_out_or_in_again_ends_the_session_on_the_server(signed_in):
    browser = signed_in("staff")
    for leave in (browser.sign_in, lambda: browser.post("/sign-out")):
        (cookie,) = browser.cookies.jar
        leave()
        assert browser.get("/status", headers={"Cookie": f"{cookie.name}={cookie.value}"}).status_code == 401
    assert not browser.cookies


def test_a_cookie_alone_changes_nothing_and_sends_no_event(signed_in):
    admin = signed_in("cn=ops,dc=example")
    assert admin.post("/lineage", json=event()).status_code == 401
    del admin.headers["X-Requested-With"]
    for path in ("/tokens", "/personal-tokens", "/sign-out"):
        assert admin.post(path, json={"name": "x", "scopes": ["admin"]}).status_code == 403
    preflight = {"Origin": "https://example.com", "Access-Control-Request-Method": "POST"}
    assert "access-control-allow-origin" not in admin.options("/tokens", headers=preflight).headers
    assert "admin" in admin.rights()["scopes"]


def test_a_tokens_session_has_its_rights_and_ends_with_it(server, new_browser):
    issued = server.call("POST", "/tokens", {"name": "wall", "scopes": ["read"], "groups": ["hr"]})
    browser, bearer = new_browser(), {"Authorization": f"Bearer {issued['token']}"}
    assert (
        "Secure" in browser.post("/session", headers=bearer | {"Origin": "https://example.com"}).headers["set-cookie"]
    )
    browser.post("/session", headers=bearer)
    assert "cut short" in browser.post("/session", headers={"Authorization": "Bearer a.b.c"}).text
    assert browser.rights() == browser.rights(issued["token"])
    assert browser.rights()["groups"] == ["hr"]
    assert browser.get("/status", headers={"X-Requested-With": "another page"}).status_code == 401
    server.call("DELETE", f"/tokens/{issued['id']}")
    eventually(lambda: browser.rights() == 401)


@pytest.mark.parametrize(
    ("claim", "claims", "groups"),
    [
        ("groups", {"groups": None}, ["from-userinfo"]),
        ("groups", {"groups": "one"}, ["one"]),
        ("groups", {"groups": ["b", 1, "nul\0", {"a": 1}, "a"]}, ["a", "b"]),
        ("realm_access.roles", {"realm_access": {"roles": ["a"]}}, ["a"]),
        ("https://example.com/groups", {"https://example.com/groups": ["a"]}, ["a"]),
        ("absent", {}, []),
    ],
)
async def test_groups_come_from_the_claim_that_is_named(provider, claim, claims, groups):
    client = Provider(OidcConfig(issuer=provider.url, client_id=CLIENT, client_secret=SECRET, groups_claim=claim))
    provider.groups["someone"], provider.claims = ["from-userinfo"], claims
    url, attempt = await client.begin("http://localhost/callback")
    callback, answer = provider.agree(url, "someone")
    assert (await client.finish(callback, attempt, answer["code"])).groups == groups


@pytest.mark.parametrize("reply", [[], None, {}, {"keys": 1}, {"keys": [{}]}])
@pytest.mark.parametrize("path", ["/.well-known/openid-configuration", "/keys", "/token", "/userinfo"])
async def test_nonsense_from_the_provider_is_an_error_that_the_refreshing_task_survives(provider, path, reply):
    provider.groups["someone"], provider.grants["refresh"] = [], {"sub": "someone"}
    provider.claims, provider.nonsense = {"groups": None}, {path: reply}
    client = Provider(OidcConfig(issuer=provider.url, client_id=CLIENT, client_secret=SECRET))
    with pytest.raises(LinewayError):
        await client.identify_again("someone", await client.refresh("refresh"))


async def test_the_provider_must_call_itself_by_the_configured_issuer(provider):
    with pytest.raises(LinewayError, match="does not match"):
        await Provider(OidcConfig(issuer=f"{provider.url}/", client_id=CLIENT, client_secret=SECRET)).begin("/")


@pytest.mark.parametrize(
    ("name", "value"),
    [("OIDC_ISSUER", "http://sso.example.com"), ("OIDC_ADMIN_GROUPS", "[broken"), ("PUBLIC_URL", "example.com")],
)
def test_a_bad_setting_is_named(monkeypatch, name, value):
    monkeypatch.setenv(f"LINEWAY_{name}", value)
    with pytest.raises(LinewayError, match=f"LINEWAY_{name}"):
        load_config()
