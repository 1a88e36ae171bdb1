"""An OpenID Connect provider that can be told to misbehave, which a real one cannot."""

import base64
import hashlib
import json
import secrets
import time
from urllib.parse import parse_qsl, urlsplit

import jwt
from cryptography.hazmat.primitives.asymmetric import ec

CLIENT, SECRET = "lineway", "the-secret"


class MockProvider:
    def __init__(self):
        self.url = None
        self.at_device = None  # This subject agrees to each device sign-in.
        self.groups = {}  # These are the groups of each subject that the provider knows.
        self.grants = {}  # This maps each code and refresh token to what it stands for. Each works once.
        self.rotate_key("first")
        self.behave()

    def behave(self):
        self.claims = {}  # These replace the claims of ID tokens. None removes one.
        self.left_out = ()  # These fields are missing from the token endpoint's reply.
        self.nonsense = {}  # These paths give these replies.
        self.forger = None
        self.is_down = False

    def rotate_key(self, key_id):
        self.key, self.key_id = ec.generate_private_key(ec.SECP256R1()), key_id

    def sign(self, **claims):
        claims = {"iss": self.url, "aud": CLIENT, "iat": int(time.time()), "exp": int(time.time()) + 300} | claims
        claims = {name: value for name, value in claims.items() if value is not None}
        return jwt.encode(claims, *(self.forger or (self.key, "ES256")), {"kid": self.key_id})

    def agree(self, authorization_url, subject):
        """Act as the person at the provider's page. Return the redirect URI and its parameters."""
        asked = dict(parse_qsl(urlsplit(authorization_url).query))
        assert (asked["client_id"], asked["code_challenge_method"]) == (CLIENT, "S256")
        self.grants[code := secrets.token_hex()] = asked | {"sub": subject}
        return asked["redirect_uri"], {"code": code, "state": asked["state"]}

    def __call__(self, method, target, headers, body):
        status, reply = (503, {}) if self.is_down else self._answer(target, headers, dict(parse_qsl(body.decode())))
        return status, [("Content-Type", "application/json")], json.dumps(reply).encode()

    def _answer(self, path, headers, form):
        if path in self.nonsense:
            return 200, self.nonsense[path]
        if path == "/.well-known/openid-configuration":
            names = ("authorization", "token", "userinfo", "device_authorization")
            document = {"issuer": self.url, "jwks_uri": f"{self.url}/keys"}
            document["id_token_signing_alg_values_supported"] = ["ES256", "HS256", "none"]
            return 200, document | {f"{name}_endpoint": f"{self.url}/{name}" for name in names}
        if path == "/keys":
            key = jwt.algorithms.ECAlgorithm.to_jwk(self.key.public_key(), as_dict=True)
            return 200, {"keys": [key | {"kid": self.key_id}]}
        if path == "/userinfo":
            subject = headers["Authorization"].removeprefix("Bearer ")
            return 200, {"sub": subject, "groups": self.groups[subject]}
        if headers["Authorization"] != "Basic " + base64.b64encode(f"{CLIENT}:{SECRET}".encode()).decode():
            return 401, {"error": "invalid_client"}
        if path == "/device_authorization":
            self.grants[code := secrets.token_hex()] = form | {"sub": self.at_device, "pending": True}
            codes = {"device_code": code, "user_code": "ABCD-EFGH", "verification_uri": f"{self.url}/device"}
            return 200, codes | {"expires_in": 600, "interval": 0}
        return self._grant(form)

    def _grant(self, form):
        code = form.get("code") or form.get("device_code") or form.get("refresh_token")
        if self.grants.get(code, {}).pop("pending", False):
            return 400, {"error": "authorization_pending"}
        grant = self.grants.pop(code, {"sub": None})
        digest = hashlib.sha256(form.get("code_verifier", "").encode()).digest()
        challenge = base64.urlsafe_b64encode(digest).decode().rstrip("=")
        is_proven = grant.get("code_challenge", challenge) == challenge
        subject = grant["sub"]
        if subject not in self.groups or not is_proven or grant.get("redirect_uri") != form.get("redirect_uri"):
            return 400, {"error": "invalid_grant"}
        self.grants[refresh_token := secrets.token_hex()] = {"sub": subject}
        claims = {"sub": subject, "email": f"{subject}@example.com", "groups": self.groups[subject]}
        id_token = self.sign(**claims | {"nonce": grant.get("nonce")} | self.claims)
        tokens = {"access_token": subject, "token_type": "Bearer", "id_token": id_token, "refresh_token": refresh_token}
        return 200, {name: value for name, value in tokens.items() if name not in self.left_out}
