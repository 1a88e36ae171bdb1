"""A stand-in for an OpenMetadata server, on loopback. test_real_client.py holds it to OpenMetadata's own client.

As in OpenMetadata, a write replaces the whole record, unknown columns vanish from it silently, and fields such as
`columns` come only when asked for.
"""

import collections
import contextlib
import json
import threading
import time
import uuid
from urllib.parse import parse_qsl, unquote

import jwt
import uvicorn
from cryptography.hazmat.primitives.asymmetric import rsa

from lineway.local.ports import LOOPBACK, free_port
from lineway.rules.naming import fqn
from tests.support.running import eventually

ROUTES = {
    "tables": "table",
    "topics": "topic",
    "containers": "container",
    "pipelines": "pipeline",
    "databases": "database",
    "databaseServices": "databaseService",
    "messagingServices": "messagingService",
    "pipelineServices": "pipelineService",
}
ON_REQUEST = {"columns", "messageSchema", "dataModel", "owners"}
PASSWORD = "correct-horse-battery"


class Refusal(Exception):
    """Has a status and a message. With None for a message, the reply is a proxy's page."""


def columns_under(parent, columns, kind="VARCHAR"):
    """A column is a name, or a name and its children."""
    fields = []
    for column in columns:
        name, children = (column, None) if isinstance(column, str) else column
        full_name = f"{parent}.{fqn.quote(name)}"
        field = {"name": name, "fullyQualifiedName": full_name, "dataType": "RECORD" if children else kind}
        fields.append(field | ({"children": columns_under(full_name, children, kind)} if children else {}))
    return fields


def reference(entity, kind):
    return {"id": entity["id"], "type": kind, "fullyQualifiedName": entity["fullyQualifiedName"]}


class StandIn:
    token = "the-publishing-bot"

    def __init__(self):
        self.entities = {kind: {} for kind in ROUTES.values()}
        self.by_id, self.edges = {}, {}
        self.settings = {"enabled": True, "autoCreateEntities": True, "defaultPipelineService": "openlineage"}
        self.keys, self.revoked = {}, set()
        self.requests, self.writes, self.bodies = 0, [], collections.deque(maxlen=100)
        # Called with the method and path, before and after a request takes effect. Either may raise a Refusal.
        self.before = self.after = lambda method, path: None
        self.url = f"http://{LOOPBACK}:{free_port()}"

    def add(self, kind, name, **fields):
        entity = {"id": str(uuid.uuid4()), "name": fqn.split(name)[-1], "fullyQualifiedName": name, **fields}
        self.entities[kind][name] = entity
        self.by_id[entity["id"]] = (kind, entity)
        return entity

    def add_service(self, name, service_type, **config):
        kind = "messagingService" if service_type == "Kafka" else "databaseService"
        login = {"saslPassword": PASSWORD} if service_type == "Kafka" else {"authType": {"password": PASSWORD}}
        return self.add(
            kind, name, serviceType=service_type, connection={"config": {"type": service_type, **login, **config}}
        )

    def add_table(self, name, *columns, **fields):
        return self.add("table", name, columns=columns_under(name, columns), **fields)

    def add_topic(self, name, *fields):
        service = reference(self.entities["messagingService"][fqn.split(name)[0]], "messagingService")
        schema = {"schemaFields": columns_under(name, [("Message", fields)], "STRING")}
        return self.add("topic", name, partitions=1, service=service, messageSchema=schema)

    def add_container(self, name, path, *columns):
        service = {"id": str(uuid.uuid4()), "type": "storageService"}
        model = {"columns": columns_under(name, columns)}
        return self.add("container", name, fullPath=path, service=service, dataModel=model)

    def draw(self, source, target, /, **details):
        """As a person would, between two tables."""
        ends = [reference(self.entities["table"][name], "table") for name in (source, target)]
        self._put_edge({"fromEntity": ends[0], "toEntity": ends[1], "lineageDetails": details})

    def lineage(self):
        return {
            tuple(self.by_id[end][1]["fullyQualifiedName"] for end in pair): e for pair, e in self.edges.copy().items()
        }

    def new_key(self, key_id):
        self.keys[key_id] = rsa.generate_private_key(65537, 2048)

    def bot_token(self, key_id, bot="spark-bot", algorithm="RS256", **more):
        email = f"{bot}@example.com"
        claims = {"iss": "open-metadata.org", "sub": bot, "roles": ["LineageBotRole"], "email": email, "isBot": True}
        claims |= {"tokenType": "BOT", "iat": int(time.time()), "exp": None}
        return jwt.encode(claims | more, self.keys[key_id], algorithm, {"kid": key_id})

    @contextlib.contextmanager
    def serving(self):
        """May be entered again, at the same address."""
        port = int(self.url.rpartition(":")[2])
        config = uvicorn.Config(
            self._asgi, LOOPBACK, port, interface="asgi3", lifespan="off", log_config=None, access_log=False
        )
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, daemon=True)
        thread.start()
        eventually(lambda: server.started)
        try:
            yield self
        finally:
            server.should_exit = True
            thread.join()

    async def _asgi(self, scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        method, path = scope["method"], scope["raw_path"].decode()
        self.requests += 1
        try:
            self.before(method, path)
            token = dict(scope["headers"]).get(b"authorization", b"").decode().removeprefix("Bearer ")
            if token in self.revoked:
                raise Refusal(401, "Not Authorized! The given token does not match the current bot's token!")
            if not path.endswith(("/jwks", "/version", "/loggedInUser")) and token != self.token:
                raise Refusal(401, "Not authorized")
            parts = [unquote(part) for part in path.removeprefix("/api/v1/").removeprefix("services/").split("/")]
            reply = self._answer(
                method, parts, dict(parse_qsl(scope["query_string"].decode())), body and json.loads(body)
            )
            if method != "GET":
                self.writes.append((method, path))
            if body:
                self.bodies.append((path, json.loads(body)))
            self.after(method, path)
            status, content = 200, b"" if reply is None else json.dumps(reply).encode()
        except Refusal as refusal:
            status, text = refusal.args
            content = json.dumps({"code": status, "message": text}).encode() if text else b"<h1>No</h1>"
        headers = [(b"content-type", b"application/json"), (b"content-length", b"%d" % len(content))]
        await send(
            {
                "type": "http.response.start",
                "status": status,
                "headers": headers + [(b"retry-after", b"1")] * (status == 429),
            }
        )
        await send({"type": "http.response.body", "body": content})

    def _answer(self, method, parts, query, body):
        match [method, *parts]:
            case ["GET", "system", "version"]:
                return {"version": "2.0.7", "revision": "0", "timestamp": 0}
            case ["GET", "users", "loggedInUser"]:
                return {"name": "a-bot"}
            case ["GET", "system", "config", "jwks"]:
                public = jwt.algorithms.RSAAlgorithm.to_jwk
                return {
                    "keys": [public(key.public_key(), as_dict=True) | {"kid": kid} for kid, key in self.keys.items()]
                }
            case ["GET", "system", "settings", "openLineageSettings"]:
                return {"config_type": "openLineageSettings", "config_value": self.settings}
            case ["GET", "lineage", "getLineageEdge", source, target] if (source, target) in self.edges:
                return {"edge": self.edges[source, target]}
            case ["PUT", "lineage"]:
                return self._put_edge(body["edge"])
            case ["DELETE", "lineage", _, source, _, target] if (source, target) in self.edges:
                del self.edges[source, target]
                return None
            case ["GET", route] if route in ROUTES:
                return self._page(ROUTES[route], query)
            case ["GET", route, "name", name] if name in self.entities.get(ROUTES.get(route), ()):
                return _shown(self._live(ROUTES[route], self.entities[ROUTES[route]][name]["id"]), query)
            case ["POST", "pipelines" | "pipelineServices" as route]:
                return self._create(ROUTES[route], body)
        raise Refusal(404, f"{'/'.join(parts)} not found")

    def _page(self, kind, query):
        deleted = query.get("include") == "deleted"
        prefix = f"{query['service']}." if "service" in query else ""
        listed = [
            e
            for name, e in self.entities[kind].items()
            if e.get("deleted", False) == deleted and name.startswith(prefix)
        ]
        start = int(query.get("after", "0"), 16)
        end = start + int(query.get("limit", 10))
        paging = {"total": len(listed)} | ({"after": f"{end:x}"} if end < len(listed) else {})
        return {"data": [_shown(entity, query) for entity in listed[start:end]], "paging": paging}

    def _live(self, kind, entity_id):
        found_kind, entity = self.by_id.get(entity_id, (None, {}))
        if found_kind != kind or entity.get("deleted"):
            raise Refusal(404, f"{kind} instance for {entity_id} not found")
        return entity

    def _create(self, kind, request):
        name, fields = fqn.quote(request["name"]), {key: value for key, value in request.items() if key != "name"}
        if len(request["name"]) > 256 or "::" in name:
            raise Refusal(400, "The name is not valid")
        if kind == "pipeline":
            if request["service"] not in self.entities["pipelineService"]:
                raise Refusal(404, f"pipelineService instance for {request['service']} not found")
            name = f"{request['service']}.{name}"
            fields["service"] = reference(self.entities["pipelineService"][request["service"]], "pipelineService")
        if name in self.entities[kind]:
            raise Refusal(409, "Entity already exists")
        return self.add(kind, name, **fields)

    def _put_edge(self, edge):
        source, target = (self._live(edge[end]["type"], edge[end]["id"]) for end in ("fromEntity", "toEntity"))
        details = {"source": "Manual"} | {k: v for k, v in (edge.get("lineageDetails") or {}).items() if v is not None}
        if "pipeline" in details:
            details["pipeline"] = reference(self._live("pipeline", details["pipeline"]["id"]), "pipeline")
        sources, targets = set(_column_names(source)), set(_column_names(target))
        details["columnsLineage"] = [
            entry | {"fromColumns": known}
            for entry in details.get("columnsLineage", ())
            if entry["toColumn"] in targets and (known := [name for name in entry["fromColumns"] if name in sources])
        ]
        self.edges[source["id"], target["id"]] = details | {"updatedAt": time.time_ns() // 10**6, "updatedBy": "bot"}


def _shown(entity, query):
    hidden = ON_REQUEST - set(query.get("fields", "").split(","))
    return {key: value for key, value in entity.items() if key not in hidden}


def _column_names(holder):
    for key in ("columns", "children", "schemaFields"):
        for field in holder.get(key, ()):
            yield field["fullyQualifiedName"]
            yield from _column_names(field)
    for key in ("messageSchema", "dataModel"):
        if key in holder:
            yield from _column_names(holder[key])
