"""IOMETE's Spark job routes on loopback, with faults on demand. The platform itself cannot run in a test."""

import json
import re
import threading
import uuid
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit

DOMAIN = "retail"
FINAL = ("COMPLETED", "FAILED", "ABORTED", "SUBMISSION_FAILED")
NOT_FOUND = (404, {"errorCode": "NOT_FOUND"})
TAG = re.compile(r"[A-Za-z0-9]([\w.-]{0,61}[A-Za-z0-9])?")
ROUTES = [
    ("GET", "", "jobs"),
    ("GET", "/name/([^/]+)", "job_by_name"),
    ("GET", "/([^/]+)", "job"),
    ("POST", "/([^/]+)/runs", "submit"),
    ("GET", "/([^/]+)/runs", "runs"),
    ("GET", "/([^/]+)/runs/([^/]+)", "poll"),
    ("DELETE", "/([^/]+)/runs/([^/]+)", "cancel"),
    ("GET", "/([^/]+)/runs/([^/]+)/logs", "logs"),
]


@dataclass
class Fault:
    """One bad answer. With no status the connection drops; with `after_acting` the work is done first."""

    status: int | None = None
    text: str = "<html>upstream trouble</html>"
    headers: dict = field(default_factory=dict)
    after_acting: bool = False
    stall: float = 0


@dataclass
class Run:
    job_id: str
    request: dict
    states: list  # each poll moves on by one, and the last stays
    id: str = field(default_factory=lambda: str(uuid.uuid4()))
    polls: int = 0

    @property
    def state(self):
        return self.states[0]


class IometeStandIn:
    def __init__(self, tls=None):
        self._tls = tls
        self.token = f"pat-{uuid.uuid4().hex}"
        self.jobs = []
        self.runs = []
        self.scripts = []  # the states of the next runs, in place of their job's usual ones
        self.after_cancel = ["ABORTING", "ABORTED"]
        self.faults = {route: [] for _, _, route in ROUTES}
        self.before = {}  # route -> what to call when a request arrives
        self.calls = []
        self.shows_tags = True
        self.error_message = ""
        self.log = []
        self.most_at_once = 0
        self._usual_states = {}
        self._closing = threading.Event()

    def __enter__(self):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.stand_in = self
        if self._tls:
            self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
        self.url = f"{'https' if self._tls else 'http'}://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._server.shutdown()
        self._server.server_close()

    def add_job(self, name, tags=(), states=("COMPLETED",), **template):
        self._usual_states[name] = states
        self.jobs.append({"id": str(uuid.uuid4()), "name": name, "resourceTags": list(tags), "template": template})
        return self.jobs[-1]["id"]

    def answer(self, method, path, token, body):
        """A status, a body and headers; or None to drop the connection."""
        base = f"/api/v2/domains/{DOMAIN}/sdk/spark/jobs"
        matches = ((name, re.fullmatch(base + pattern, path)) for verb, pattern, name in ROUTES if verb == method)
        route, match = next(((name, match) for name, match in matches if match), (None, None))
        self.calls.append(route)
        if token != self.token:
            return 401, {"message": f"unknown token {token}"}, {}
        if route is None:
            return *NOT_FOUND, {}
        self.before.get(route, lambda: None)()
        fault = self.faults[route].pop(0) if self.faults[route] else None
        if fault is None or fault.after_acting:
            reply = self._act(route, [unquote(part) for part in match.groups()], body)
        if fault is None:
            return *reply, {}
        self._closing.wait(fault.stall)
        return fault.status and (fault.status, fault.text, fault.headers)

    def _act(self, route, ids, body):
        if route == "jobs":
            return 200, {"items": self.jobs}
        keys = {"job_by_name": ["name"], "job": ["id"]}.get(route, ["id", "name"])
        job = next((job for job in self.jobs if ids[0] in [job[key] for key in keys]), None)
        runs = [run for run in self.runs if job and run.job_id == job["id"] and ids[1:] in ([], [run.id])]
        if job is None or (ids[1:] and not runs):
            return NOT_FOUND
        if route == "submit":
            return self._submit(job, body)
        if route == "runs":
            return 200, [self._shown(run) for run in runs]
        return getattr(self, f"_{route}")(runs[0]) if ids[1:] else (200, job)

    def _submit(self, job, body):
        texts = [*body.get("arguments", []), *body.get("envVars", {}).values(), *body.get("sparkConf", {}).values()]
        labels = [text for tag in body.get("resourceTags", []) for text in (tag["key"], tag["value"])]
        if not all(isinstance(text, str) for text in texts) or not all(map(TAG.fullmatch, labels)):
            return 400, {"errorCode": "INVALID_INPUT"}
        states = self.scripts.pop(0) if self.scripts else self._usual_states[job["name"]]
        self.runs.append(Run(job["id"], body, list(states)))
        self.most_at_once = max(self.most_at_once, 1 + sum(run.state not in FINAL for run in self.runs[:-1]))
        return 200, self._shown(self.runs[-1])

    def _poll(self, run):
        run.polls += 1
        reply = self._shown(run)
        run.states = run.states[1:] or run.states
        return 200, reply

    def _cancel(self, run):
        if run.state in (*FINAL, "ABORTING"):
            return 409, {"errorCode": "CONFLICT"}
        run.states = list(self.after_cancel)
        return 200, {}

    def _logs(self, run):
        return 200, [{"date": date, "logLine": line} for date, line in self.log]

    def _shown(self, run):
        error = self.error_message if run.state == "FAILED" else ""
        tags = {"resourceTags": run.request.get("resourceTags", [])} if self.shows_tags else {}
        return {"id": run.id, "jobId": run.job_id, "driverStatus": run.state, "driverErrorMessage": error, **tags}


class _Handler(BaseHTTPRequestHandler):
    def _serve(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        reply = self.server.stand_in.answer(self.command, urlsplit(self.path).path, self.headers["X-API-TOKEN"], body)
        if reply is None:
            return
        status, content, headers = reply
        payload = (content if isinstance(content, str) else json.dumps(content)).encode()
        self.send_response(status)
        for name, value in {"Content-Length": str(len(payload)), **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(payload)

    do_GET = do_POST = do_DELETE = _serve

    def log_message(self, *_):
        pass
