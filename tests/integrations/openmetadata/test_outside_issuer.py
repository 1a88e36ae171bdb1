import time

import jwt
import pytest

from lineway.auth import outside
from lineway.auth.trust import trusted_issuers
from lineway.base.config import Config
from lineway.base.errors import LinewayError
from tests.integrations.openmetadata.beside import trusting
from tests.integrations.openmetadata.stand_in import Refusal, StandIn
from tests.support.events import event
from tests.support.running import INGEST, eventually, running


@pytest.fixture(autouse=True)
def quick_refreshes(monkeypatch):
    monkeypatch.setattr(outside, "_MIN_REFRESH_GAP", 0.02)


def status(lineway, token):
    return lineway.http.post(INGEST, json=event(["a"], ["b"]), headers={"Authorization": f"Bearer {token}"}).status_code


def verdict(lineway, token):
    """Producers try again after a 503."""
    return eventually(lambda: (code := status(lineway, token)) != 503 and code)


def test_listed_bots_may_ingest_and_nothing_more(migrated_url, catalog):
    catalog.new_key("one")
    stranger = StandIn()
    stranger.new_key("one")
    claims = {"iss": "open-metadata.org", "sub": "spark-bot"}
    with running(migrated_url, **trusting(catalog)) as lineway:
        accepted = [{}, {"exp": time.time() + 3600}, {"algorithm": "RS512"}, {"bot": "dbt-bot"}]
        assert [verdict(lineway, catalog.bot_token("one", **each)) for each in accepted] == [200] * 4
        unfit = [{"bot": "admin"}, {"bot": ["spark-bot"]}, {"iss": "elsewhere"}, {"exp": 1}, {"exp": "soon"}]
        refused = [catalog.bot_token("one", **each) for each in (*unfit, {"nbf": time.time() + 3600})]
        refused += [stranger.bot_token("one"), jwt.encode(claims, None, "none"), jwt.encode(claims, "s" * 32, "HS256")]
        assert [verdict(lineway, token) for token in refused] == [401] * len(refused)
        headers = {"Authorization": f"Bearer {catalog.bot_token('one', scope='admin')}"}
        for path in ("/api/v1/export", "/api/v1/tokens"):
            assert lineway.http.get(path, headers=headers).status_code == 403
        assert status(lineway, lineway.new_token("ingest")) == 200


def test_it_is_off_unless_configured_and_needs_subjects(lineway, migrated_url, catalog):
    catalog.new_key("one")
    assert verdict(lineway, catalog.bot_token("one")) == 401
    without_subjects = running(migrated_url, **trusting(catalog) | {"outside_subjects": " "})
    with pytest.raises(LinewayError, match="LINEWAY_OUTSIDE_SUBJECTS"), without_subjects:
        pass


@pytest.mark.parametrize("new_id", ["one", "two"])
def test_a_new_key_works_at_once_and_the_old_one_stops(migrated_url, catalog, new_id):
    catalog.new_key("one")
    old = catalog.bot_token("one")
    with running(migrated_url, **trusting(catalog)) as lineway:
        assert verdict(lineway, old) == 200
        catalog.keys.clear()
        catalog.new_key(new_id)
        assert verdict(lineway, catalog.bot_token(new_id)) == 200
        assert verdict(lineway, old) == 401


def test_a_token_that_openmetadata_has_revoked_stops_and_stays_stopped(migrated_url, catalog, monkeypatch):
    monkeypatch.setattr(outside, "REFRESH_SECONDS", 0.05)
    monkeypatch.setattr(outside, "_REVOCATION_SECONDS", 60)
    catalog.new_key("one")
    long_revoked, in_use, other = (catalog.bot_token("one", jti=name) for name in "abc")
    catalog.revoked.add(long_revoked)

    def proxy_refuses(method, path):
        if path.endswith("/loggedInUser"):
            raise Refusal(401, None)

    with running(migrated_url, **trusting(catalog)) as lineway:
        assert (verdict(lineway, long_revoked), verdict(lineway, in_use)) == (401, 200)
        catalog.revoked.add(in_use)
        eventually(lambda: status(lineway, in_use) == 401)
        catalog.before = proxy_refuses
        assert (verdict(lineway, other), verdict(lineway, in_use)) == (200, 401)


def test_the_issuers_outage_stops_nobody_even_after_a_restart(migrated_url):
    catalog = StandIn()
    catalog.new_key("one")
    with catalog.serving(), running(migrated_url, **trusting(catalog)) as lineway:
        assert verdict(lineway, catalog.bot_token("one")) == 200
        # This asks for another refresh, which begins only after the keys have been stored.
        assert verdict(lineway, catalog.bot_token("one")[:-8] + "A" * 8) == 401
    with running(migrated_url, **trusting(catalog)) as lineway:
        assert verdict(lineway, catalog.bot_token("one", bot="dbt-bot")) == 200
        catalog.new_key("two")
        assert status(lineway, catalog.bot_token("two")) == 503
        with catalog.serving():
            assert verdict(lineway, catalog.bot_token("two")) == 200


def issuer_at(url):
    return trusted_issuers(Config(outside_jwks_url=url, outside_subjects="bot"))[0]


@pytest.mark.parametrize("host", ["catalog.example.com", "192.0.2.1", "localhost.example.com", "localhost@example.com"])
def test_keys_may_not_come_over_plain_http_from_another_host(host):
    with pytest.raises(LinewayError, match="only for localhost"):
        issuer_at(f"http://{host}/jwks")


@pytest.mark.parametrize("origin", ["https://catalog.example.com", "http://localhost:8585", "http://[::1]"])
def test_keys_may_come_over_https_or_from_this_machine(origin):
    assert issuer_at(f"{origin}/jwks").url == f"{origin}/jwks"
