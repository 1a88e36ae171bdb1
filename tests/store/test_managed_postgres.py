"""The oldest Postgres that Lineway supports, used as a managed one is: over TLS, by a role that owns nothing."""

import asyncio
import os
import ssl
import tempfile
import uuid
from pathlib import Path

import pytest
import trustme

from lineway.base.errors import LinewayError
from lineway.local import postgres as local_postgres
from lineway.local.demo import EXAMPLE_TABLE, demo_events
from lineway.local.ports import LOOPBACK
from lineway.store import migrate
from lineway.store.migrate import OLDEST_POSTGRES, migrate_database
from tests.support.running import eventually, running
from tests.support.servers import fetch

pytestmark = pytest.mark.slow
AUTHORITY = trustme.CA()
ALL = "GRANT ALL ON DATABASE {name} TO {name}"
LEAST = "GRANT CONNECT, TEMPORARY ON DATABASE {name} TO {name}"
OWN_SCHEMA = "CREATE SCHEMA AUTHORIZATION {name}"
TRIGRAMS_ELSEWHERE = ["CREATE SCHEMA extensions", "CREATE EXTENSION pg_trgm SCHEMA extensions"]


@pytest.fixture(scope="module")
def folder():
    """Under root, this version's initdb runs as another user, who must be able to reach the folder by its path."""
    with tempfile.TemporaryDirectory() as name:
        Path(name).chmod(0o755)
        yield Path(name)


@pytest.fixture(scope="module")
def server(folder):
    initdb = [each for each in local_postgres.INITDB_OPTIONS if not ("builtin" in each or each.startswith("--set"))]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(local_postgres, "PACKAGE", f"postgresql={OLDEST_POSTGRES}")
        patch.setattr(local_postgres, "INITDB_OPTIONS", initdb)
        server = local_postgres.LocalPostgres(folder, {"fsync": "off"})
        server.start()
    with server:
        cluster = server.data_dir / "cluster"
        AUTHORITY.issue_cert(LOOPBACK).private_key_and_cert_chain_pem.write_to_path(cluster / "server.pem")
        (cluster / "server.pem").chmod(0o600)
        os.chown(cluster / "server.pem", cluster.stat().st_uid, -1)
        for setting in ("ssl = on", "ssl_cert_file = 'server.pem'", "ssl_key_file = 'server.pem'"):
            fetch(server.url, f"ALTER SYSTEM SET {setting}")
        fetch(server.url, "SELECT pg_reload_conf()")
        eventually(lambda: fetch(server.url, "SHOW ssl") == [("on",)])
        assert fetch(server.url, "SHOW server_version")[0][0].startswith(f"{OLDEST_POSTGRES}.")
        yield server


def tenant(server, *statements):
    """The name of a new role and its database, and their URL, once an admin has run the statements there."""
    name = f"t{uuid.uuid4().hex}"
    fetch(server.url, f"CREATE ROLE {name} LOGIN PASSWORD 'secret'")
    fetch(server.url, f"CREATE DATABASE {name}")
    for statement in (f"REVOKE ALL ON DATABASE {name} FROM PUBLIC", *statements):
        fetch(server.url_of(name), statement.format(name=name))
    return name, f"postgresql://{name}:secret@{LOOPBACK}:{server.port}/{name}?sslmode=require"


def schemas(url):
    own = "SELECT DISTINCT schemaname FROM pg_tables WHERE tableowner = current_user"
    return [schema for (schema,) in fetch(url, own)]


@pytest.mark.parametrize(
    ("statements", "query", "schema"),
    [
        ([ALL], "", "{name}"),
        ([ALL, "GRANT CREATE ON SCHEMA public TO {name}"], "", "public"),
        ([ALL], '&options=-csearch_path%3D"My.lineage",public', "My.lineage"),
        ([LEAST, OWN_SCHEMA, "CREATE EXTENSION pg_trgm"], "", "{name}"),
        (
            [
                *(LEAST, *TRIGRAMS_ELSEWHERE, "GRANT USAGE ON SCHEMA extensions TO {name}", "DROP SCHEMA public"),
                *("CREATE SCHEMA lineage", "GRANT USAGE, CREATE ON SCHEMA lineage TO {name}"),
                "ALTER ROLE {name} SET search_path = lineage",
            ],
            "",
            "lineage",
        ),
    ],
)
def test_lineway_works_in_the_schema_that_the_role_may_use(server, statements, query, schema):
    name, url = tenant(server, *statements)
    for _ in range(2):
        asyncio.run(migrate_database(url + query))
    assert schemas(url) == [schema.format(name=name)]
    with running(f"{url}{query}&connect_timeout=30") as lineway:
        lineway.send(*demo_events())
        (table,) = lineway.get("/search", q=EXAMPLE_TABLE, type="asset")["hits"]
        assert lineway.get("/graph", asset=table["fqn"], columns=True)["edges"]
        assert lineway.get("/status")["deadLetters"] == 0
        lineway.call("PUT", "/restrictions", {"restrictions": [{"assets": table["fqn"], "groups": []}]})
        lineway.http.headers["Authorization"] = f"Bearer {lineway.new_token('read')}"
        assert table not in lineway.get("/search", q=EXAMPLE_TABLE)["hits"]


@pytest.mark.parametrize(
    ("statements", "remedy"),
    [
        (["GRANT CONNECT, CREATE ON DATABASE {name} TO {name}"], "GRANT TEMPORARY"),
        ([LEAST, "CREATE EXTENSION pg_trgm"], "CREATE SCHEMA"),
        ([LEAST, OWN_SCHEMA], "CREATE EXTENSION"),
        ([ALL, *TRIGRAMS_ELSEWHERE], "GRANT USAGE ON SCHEMA extensions"),
        ([ALL, "ALTER ROLE {name} SET search_path = public"], "GRANT USAGE, CREATE ON SCHEMA public"),
    ],
)
def test_a_missing_privilege_is_named_with_a_statement_that_mends_it(server, statements, remedy):
    name, url = tenant(server, *statements)
    with pytest.raises(LinewayError, match=remedy) as refusal:
        asyncio.run(migrate_database(url))
    fetch(server.url_of(name), str(refusal.value).rpartition(": ")[2])
    asyncio.run(migrate_database(url))


def test_tables_of_0_1_0_outside_public_are_upgraded_where_they_are(server, monkeypatch, tmp_path):
    path = "ALTER ROLE {name} SET search_path = lineage"
    _, url = tenant(server, ALL, "GRANT CREATE ON SCHEMA public TO {name}", path)
    (tmp_path / "0001_evidence.sql").write_text((migrate.MIGRATIONS / "0001_evidence.sql").read_text())
    with monkeypatch.context() as patch:
        patch.setattr(migrate, "MIGRATIONS", tmp_path)
        asyncio.run(migrate_database(url))
    fetch(url, "ALTER TABLE _pogo_migration SET SCHEMA public")  # That is where 0.1.0 kept it.
    asyncio.run(migrate_database(url))
    assert fetch(url, "SELECT count(*) FROM public._pogo_migration") == [(len(list(migrate.MIGRATIONS.glob("*.sql"))),)]
    assert fetch(url, "SELECT count(*) FROM lineage.token") == [(0,)]


def test_the_systems_authorities_decide_whether_the_server_is_trusted(server, monkeypatch, tmp_path):
    url = tenant(server, ALL)[1].replace("sslmode=require", "sslrootcert=system")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(ssl.SSLCertVerificationError):
        asyncio.run(migrate_database(url))
    AUTHORITY.cert_pem.write_to_path(tmp_path / "ca.pem")
    asyncio.run(migrate_database(url))
