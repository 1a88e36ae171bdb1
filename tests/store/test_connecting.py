import socket

import asyncpg
import pytest

from lineway.base.errors import LinewayError
from lineway.local.ports import LOOPBACK, free_port
from lineway.store.connecting import parse_database_url
from lineway.store.database import connect
from tests.support.running import running


async def setting(url, name):
    async with connect(url) as connection:
        return await connection.fetchval("SELECT current_setting($1)", name)


@pytest.mark.parametrize(
    ("query", "name", "value"),
    [
        (
            "connect_timeout=9&channel_binding=prefer&gssencmode=disable&application_name=a+b",
            "application_name",
            "a+b",
        ),
        ("keepalives=1&keepalives_idle=30&tcp_user_timeout=9&fallback_application_name=x", "application_name", "x"),
        ("options=-c%20work_mem%3D7MB%20-cjit=off&sslmode=prefer&", "work_mem", "7MB"),
        ("options=-c+work_mem%3D7MB&target_session_attrs=prefer-standby", "work_mem", "7MB"),
        ("client_encoding=LATIN1&connect_timeout=0&load_balance_hosts=random", "client_encoding", "UTF8"),
        ("search_path=elsewhere&sslsni=1&sslcompression=0", "search_path", "elsewhere"),
    ],
)
async def test_libpq_parameters(postgres, query, name, value):
    assert await setting(f"{postgres.url}?{query}", name) == value


def test_every_connection_of_a_server_takes_them(migrated_url):
    with running(f"{migrated_url}?connect_timeout=10&channel_binding=prefer") as lineway:
        assert lineway.get("/search", q="x")["hits"] == lineway.export() == []


@pytest.mark.parametrize(
    ("url", "servers", "parameters"),
    [
        ("postgres://", [(None, None)], {}),
        (
            "postgres://u:a?b#c%2F@[::1]:1,b/d",
            [("::1", 1), ("b", None)],
            {"user": "u", "password": "a?b#c/", "dbname": "d"},
        ),
        ("postgres://a/d?port=2&dbname=e&user=me@corp", [("a", 2)], {"dbname": "e", "user": "me@corp"}),
        ("postgres://%2Frun%2Fpg:3", [("/run/pg", 3)], {}),
        ("postgres:///?host=a,b&port=4&ssl=true", [("a", 4), ("b", 4)], {"sslmode": "require"}),
        ("postgres://a?hostaddr=127.0.0.1", [("127.0.0.1", None)], {}),
    ],
)
def test_a_url_is_split_as_libpq_splits_it(url, servers, parameters):
    parsed = parse_database_url(url)
    assert (parsed.servers, parsed.parameters) == (servers, parameters)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ("sslmode=require&channel_binding=require", "cannot honour `channel_binding`"),
        ("gssencmode=require", "cannot honour `gssencmode`"),
        ("require_auth=scram-sha-256", "cannot honour `require_auth`"),
        ("sslmode=verify-full&hostaddr=127.0.0.1", "by `host` alone"),
        ("sslmode=require&sslrootcert=system", "needs sslmode=verify-full"),
        ("sslmode=verify-ca&sslrootcert=missing.pem", "sslrootcert is not a file"),
        ("sslmode=yes", "`sslmode` parameter must be"),
        ("connect_timeout=soon", "cannot be read"),
        ("port=70000", "cannot be read"),
    ],
)
async def test_what_cannot_be_honoured_is_refused(postgres, query, message):
    with pytest.raises(LinewayError, match=message):
        await setting(f"{postgres.url}?{query}", "port")


async def test_hosts_that_refuse_or_stay_silent_are_passed_over(postgres):
    login, _, address = postgres.url.rpartition("@")
    with socket.create_server((LOOPBACK, 0)) as silent:
        others = f"{LOOPBACK}:{free_port()},{LOOPBACK}:{silent.getsockname()[1]}"
        url = f"{login}@{others},{address}?connect_timeout=2"
        assert await setting(url, "server_version")


async def test_a_server_of_the_wrong_role_is_not_used(postgres):
    with pytest.raises(asyncpg.TargetServerAttributeNotMatched):
        await setting(f"{postgres.url}?target_session_attrs=standby", "port")
