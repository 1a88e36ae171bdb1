"""A real broker that is set up like a managed one, with ACLs, a policy on topic settings, OAuth and Kerberos."""

import base64
import contextlib
import json
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote_plus

import jwt
from confluent_kafka.admin import (
    AclBinding,
    AclBindingFilter,
    AclOperation,
    AclPermissionType,
    AdminClient,
    ResourcePatternType,
    ResourceType,
)
from cryptography.hazmat.primitives.asymmetric import rsa

from lineway.base.config import KafkaConfig
from lineway.local import conda, maven
from lineway.local.kafka import JAVA, PINS, USER, LocalKafka
from lineway.local.ports import LOOPBACK, free_port
from tests.support.running import eventually

CLIENT_SECRET = "a secret: with + signs"
REALM = "LINEWAY.TEST"
_LISTENER = "listener.name.sasl_plaintext"


class TokenEndpoint(BaseHTTPRequestHandler):
    """Issues a token to any client that knows CLIENT_SECRET, and serves the key that verifies it."""

    def do_GET(self):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(self.server.key.public_key(), as_dict=True)
        self._reply(200, {"keys": [public | {"kid": "only", "alg": "RS256"}]})

    def do_POST(self):
        form = parse_qs(self.rfile.read(int(self.headers["Content-Length"])).decode())
        client, secret = map(unquote_plus, base64.b64decode(self.headers["Authorization"][6:]).decode().split(":"))
        self.server.requests.append((client, form))
        if secret != CLIENT_SECRET:
            return self._reply(401, {"error": "invalid_client"})
        now, seconds = int(time.time()), self.server.token_seconds
        claims = {"sub": client, "iss": "tests", "aud": "kafka", "iat": now, "exp": now + seconds}
        token = jwt.encode(claims, self.server.key, "RS256", {"kid": "only"})
        return self._reply(200, {"access_token": token, "token_type": "Bearer", "expires_in": seconds})

    def _reply(self, status, body):
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def token_endpoint():
    with ThreadingHTTPServer((LOOPBACK, 0), TokenEndpoint) as server:
        server.key, server.requests, server.token_seconds = rsa.generate_private_key(65537, 2048), [], 3600
        server.url = f"http://{LOOPBACK}:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextlib.contextmanager
def kerberos_realm(folder, patch):
    """Runs MIT's KDC, and gives this process the `gssapi` module and the keytab of the user `kerberized`."""
    python = f"{sys.version_info.major}.{sys.version_info.minor}"
    prefix, port = conda.environment(["krb5", "python-gssapi", f"python={python}"]), free_port()
    (folder / "krb5.conf").write_text(
        f"""
        [libdefaults]
        default_realm = {REALM}
        dns_lookup_kdc = false
        dns_canonicalize_hostname = false
        qualify_shortname = ""
        rdns = false
        udp_preference_limit = 1
        [realms]
        {REALM} = {{
            kdc = {LOOPBACK}:{port}
            kdc_listen = {LOOPBACK}:{port}
            kdc_tcp_listen = {LOOPBACK}:{port}
            database_name = {folder}/principals
            key_stash_file = {folder}/stash
        }}
    """.replace("\n        ", "\n")
    )
    for name in ("KRB5_CONFIG", "KRB5_KDC_PROFILE"):
        patch.setenv(name, str(folder / "krb5.conf"))
    patch.setenv("KRB5_CLIENT_KTNAME", str(folder / "client.keytab"))
    patch.setenv("KRB5CCNAME", f"FILE:{folder}/tickets")
    patch.setattr(sys, "path", [*sys.path, str(prefix / "lib" / f"python{python}" / "site-packages")])
    patch.setattr("aiokafka.conn.gssapi", __import__("gssapi"))

    def program(name):
        return next(prefix.glob(f"*bin/{name}"))

    subprocess.run([program("kdb5_util"), "create", "-s", "-P", "unused"], check=True)
    for principal, keytab in [("kafka/broker", "broker"), ("kerberized", "client")]:
        for command in (f"addprinc -randkey {principal}", f"ktadd -k {folder}/{keytab}.keytab {principal}"):
            subprocess.run([program("kadmin.local"), "-q", command], check=True)
    with subprocess.Popen([program("krb5kdc"), "-n"]) as kdc:
        try:
            yield
        finally:
            kdc.kill()


def _compile_policy(folder):
    classpath = ":".join(map(str, maven.jars(PINS.read_text())))
    source, javac = Path(__file__).with_name("ManagedPolicy.java"), conda.environment([JAVA]) / "bin" / "javac"
    subprocess.run([javac, "-proc:none", "-cp", classpath, "-d", folder, source], check=True)
    return folder


class ManagedKafka:
    def __init__(self, broker, tokens):
        self.tokens, self._servers = tokens, broker.bootstrap_servers
        self._password = broker.password_file.read_text().strip()

    def as_owner(self, prefix):
        return self.config(prefix, sasl_username=USER, sasl_password=self._password)

    def by_oauth(self, prefix, **options):
        """The user has the same name as the prefix."""
        login = {"sasl_username": prefix, "sasl_password": CLIENT_SECRET, "sasl_oauth_token_url": self.tokens.url}
        return self.config(prefix, sasl_mechanism="OAUTHBEARER", **login | options)

    def config(self, prefix, **login):
        return KafkaConfig(
            bootstrap_servers=self._servers, security_protocol="SASL_PLAINTEXT", prefix=prefix, partitions=1, **login
        )

    def allow(self, user, prefix, on_topics):
        """Lets the user read as the groups that start with `prefix`, and do `on_topics` to such topics."""
        login = {"sasl.mechanism": "PLAIN", "sasl.username": USER, "sasl.password": self._password}
        admin = AdminClient({"bootstrap.servers": self._servers, "security.protocol": "SASL_PLAINTEXT", **login})
        rights = [(ResourceType.GROUP, "READ"), *((ResourceType.TOPIC, operation) for operation in on_topics)]
        acls = [
            AclBinding(
                kind,
                f"{prefix}.",
                ResourcePatternType.PREFIXED,
                f"User:{user}",
                "*",
                AclOperation[operation],
                AclPermissionType.ALLOW,
            )
            for kind, operation in rights
        ]
        for created in admin.create_acls(acls).values():
            created.result(60)
        # The broker applies ACLs in order with other metadata, a moment after the controller has taken them.
        eventually(lambda: all(admin.describe_acls(AclBindingFilter(*_fields(acl))).result(60) for acl in acls))


def _fields(acl):
    return acl.restype, acl.name, acl.resource_pattern_type, acl.principal, acl.host, acl.operation, acl.permission_type


@contextlib.contextmanager
def managed_kafka(folder, patch):
    with token_endpoint() as tokens, kerberos_realm(folder, patch):
        allowed = f"-Dorg.apache.kafka.sasl.oauthbearer.allowed.urls={tokens.url}"
        patch.setenv("JAVA_TOOL_OPTIONS", f"{allowed} -Djava.security.krb5.conf={folder}/krb5.conf")
        oauth = "org.apache.kafka.common.security.oauthbearer.OAuthBearer"
        settings = {
            "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
            "super.users": f"User:{USER}",
            "create.topic.policy.class.name": "ManagedPolicy",
            "log.retention.ms": "604800000",
            f"{_LISTENER}.sasl.enabled.mechanisms": "PLAIN,OAUTHBEARER,GSSAPI",
            f"{_LISTENER}.oauthbearer.sasl.jaas.config": f"{oauth}LoginModule required;",
            f"{_LISTENER}.oauthbearer.sasl.server.callback.handler.class": f"{oauth}ValidatorCallbackHandler",
            f"{_LISTENER}.oauthbearer.connections.max.reauth.ms": "3600000",
            "sasl.oauthbearer.jwks.endpoint.url": tokens.url,
            "sasl.oauthbearer.expected.audience": "kafka",
            "sasl.oauthbearer.expected.issuer": "tests",
            "sasl.kerberos.service.name": "kafka",
            f"{_LISTENER}.gssapi.sasl.jaas.config": (
                "com.sun.security.auth.module.Krb5LoginModule required useKeyTab=true storeKey=true isInitiator=false "
                f'keyTab="{folder}/broker.keytab" principal="kafka/broker@{REALM}";'
            ),
        }
        with LocalKafka(folder / "kafka", settings, plugins=[_compile_policy(folder / "classes")]) as broker:
            yield ManagedKafka(broker, tokens)
