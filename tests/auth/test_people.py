"""What people may do, by a session or a personal token, as their groups change."""

import stat

import pytest

from lineway.auth import personal_tokens
from lineway.auth.roles import role_of
from lineway.base.config import OidcConfig
from lineway.base.logins import login_file, saved_token
from tests.cli.commands import run
from tests.support.events import event
from tests.support.running import INGEST, Lineway, eventually

ADMINS = "cn=ops,dc=example"


def person(server, browser):
    return next(each for each in server.get("/people") if each["subject"] == browser.subject)


def test_each_role_may_do_more_than_the_last_and_the_audit_trail_names_the_person(server, signed_in):
    server.send(event(["a"], ["b"]))
    ((source, target),) = server.edges()
    edge = {"kind": "add-edge", "source": target, "target": source}
    retraction = {"kind": "retract-namespace", "namespace": "jobs"}

    def statuses(browser):
        replies = [browser.get("/status"), browser.post("/corrections", json=edge), browser.get("/people")]
        return [reply.status_code for reply in replies]

    editor = signed_in("staff", "data")
    assert statuses(signed_in("sales")) == [403, 403, 403]
    assert statuses(signed_in("guests")) == [200, 403, 403]
    assert statuses(editor) == [200, 200, 403]
    assert statuses(signed_in(ADMINS)) == [200, 200, 200]
    assert [e["action"] for e in server.get("/audit", actor=editor.name)] == ["correction.add-edge", "person.sign-in"]
    assert "needs the role admin" in editor.post("/corrections", json=retraction).text
    assert editor.delete(f"/corrections/{server.call('POST', '/corrections', retraction)['id']}").status_code == 403


def test_only_the_configured_issuers_groups_give_a_role():
    issuer = "https://sso.example.com"
    assert role_of(OidcConfig(issuer=issuer), issuer, ["admin", "*"]) is None
    config = OidcConfig(issuer=issuer, viewer_groups="*", admin_groups="ops")
    assert [role_of(config, issuer, groups) for groups in ([], ["Ops"], ["ops"])] == ["viewer", "viewer", "admin"]
    assert role_of(config, "https://former.example.com", ["ops"]) is None


def test_nobody_can_take_anothers_name(provider, signed_in):
    first = signed_in("staff")
    provider.claims = {"preferred_username": first.name}
    second = signed_in("staff")
    assert second.rights()["name"] == f"{first.name} ({second.subject} at {provider.url})"


@pytest.mark.parametrize("left_out", [[], ["id_token"]])
def test_a_session_and_a_token_follow_the_groups(server, provider, signed_in, left_out):
    browser = signed_in(ADMINS)
    wide, narrow = browser.new_token()["token"], browser.new_token(scopes=["read"])["token"]
    assert browser.rights(narrow)["scopes"] == ["read"]
    assert server.http.post(INGEST, json=event(), headers={"Authorization": f"Bearer {wide}"}).status_code == 200
    provider.left_out = left_out
    for groups, scopes in ((["data"], ["edit", "read"]), ([], [])):
        provider.groups[browser.subject] = groups
        browser.change_row("refresh_at = now()")
        eventually(lambda groups=groups: browser.rights(wide)["groups"] == groups)
        assert browser.rights(wide)["scopes"] == browser.rights()["scopes"] == scopes
    assert browser.rights(narrow)["scopes"] == []


def test_someone_whom_the_provider_drops_loses_sessions_and_tokens(server, provider, signed_in):
    browser = signed_in("staff")
    token = browser.new_token()["token"]
    del provider.groups[browser.subject]
    browser.change_row("refresh_at = now()")
    eventually(lambda: browser.rights(token) == 401)
    assert (browser.rights(), person(server, browser)["confirmed"]) == (401, False)
    provider.groups[browser.subject] = ["staff"]
    browser.sign_in()
    eventually(lambda: browser.rights(token) != 401)


def test_an_outage_in_the_middle_of_a_refresh_signs_nobody_out(provider, signed_in, caplog):
    browser = signed_in("staff")
    provider.nonsense = {"/keys": None}  # The refresh token is used up before the keys are asked for.
    browser.change_row("refresh_at = now()")
    eventually(lambda: "cannot refresh" in caplog.text)
    provider.behave()
    provider.groups[browser.subject] = ["data"]
    browser.change_row("refresh_at = now()")
    eventually(lambda: browser.rights()["groups"] == ["data"])


def test_an_admin_ends_sessions_and_then_tokens(server, signed_in):
    browser, bystander = signed_in("staff"), signed_in("staff")
    token, person_id = browser.new_token()["token"], person(server, browser)["id"]
    assert browser.name in run(server, "people", "list")
    assert "tokens left: 1" in run(server, "people", "sign-out", person_id)
    assert (browser.rights(), browser.rights(token)["name"]) == (401, browser.name)
    run(server, "people", "sign-out", person_id, "--revoke-tokens")
    eventually(lambda: browser.rights(token) == 401)
    assert bystander.rights()["name"] == bystander.name
    assert "No person" in run(server, "people", "sign-out", 10**9, status=1)


def test_a_personal_token_has_limits(server, signed_in, monkeypatch):
    monkeypatch.setattr(personal_tokens, "MAX_TOKENS_OF_A_PERSON", 1)
    browser, other = signed_in("data"), signed_in("data")

    def refusal(headers=None, **request):
        return browser.post("/personal-tokens", json={"name": "x", **request}, headers=headers).status_code

    assert [refusal(scopes=["admin"]), refusal(scopes=["ingest"]), refusal(days=400)] == [403, 403, 400]
    issued = browser.new_token(groups=["hr"])
    assert browser.rights(issued["token"])["groups"] == ["data"]
    assert [refusal(), refusal({"Authorization": f"Bearer {issued['token']}"})] == [409, 403]
    assert server.http.post(f"/api/v1/tokens/{issued['id']}/rotate").status_code == 403
    assert (other.get("/personal-tokens").json(), server.get("/personal-tokens")) == ([], [])
    assert other.delete(f"/personal-tokens/{issued['id']}").status_code == 404
    assert browser.get("/personal-tokens").json()[0]["revokedAt"] is None
    browser.delete(f"/personal-tokens/{issued['id']}")
    eventually(lambda: browser.rights(issued["token"]) == 401)


def test_login_keeps_one_private_token_for_one_server_until_logout(
    server, provider, new_browser, tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    browser, terminal = new_browser("data"), Lineway(server.url, "")
    provider.at_device = browser.subject
    assert "lineway login" in run(terminal, "status", status=1)
    assert "needs the role admin" in run(terminal, "login", "--scope=admin", status=1)
    output = run(terminal, "login")
    first = saved_token(server.url)
    assert "ABCD-EFGH" in output and browser.name in output and first not in output
    assert stat.S_IMODE(login_file(server.url).stat().st_mode) == 0o600
    assert (browser.rights(first)["scopes"], saved_token(f"{server.url}/other")) == (["edit", "read"], None)
    run(terminal, "login", "--scope=read")
    second = saved_token(server.url)
    run(terminal, "pipelines")
    run(terminal, "logout")
    eventually(lambda: browser.rights(first) == browser.rights(second) == 401)
    assert "not signed in" in run(terminal, "logout", status=1)


def test_the_providers_clients_may_only_ingest_and_only_by_audience_and_subject(server, provider):
    def send(**claims):
        token = provider.sign(**{"sub": "spark", "aud": ["account", "lineway-ingest"]} | claims)
        headers = {"Authorization": f"Bearer {token}"}
        assert server.http.get("/api/v1/status", headers=headers).status_code in (401, 403)
        return server.http.post(INGEST, json=event(), headers=headers).status_code

    assert send() == 200
    wrong = [{"sub": "other"}, {"aud": "lineway"}, {"aud": None}, {"exp": 1000}, {"exp": None}, {"iss": "other"}]
    assert [send(**claims) for claims in wrong] == [401] * len(wrong)
    retired = provider.key
    provider.rotate_key("newer")
    assert send() == 200
    provider.forger = retired, "ES256"
    assert send() == 401
