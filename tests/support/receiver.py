"""A webhook receiver on the loopback interface."""

import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from lineway.local.ports import LOOPBACK


class Received(NamedTuple):
    headers: dict
    body: bytes
    time: float


class Receiver:
    """It answers with `status`, and only while `answering` is set."""

    def __init__(self):
        self.received, self.status, self.answering = [], 200, threading.Event()
        self.answering.set()
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body, status = self.rfile.read(int(self.headers["content-length"])), receiver.status
                receiver.received.append(Received(dict(self.headers), body, time.time()))
                receiver.answering.wait(60)
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer((LOOPBACK, 0), Handler)
        self.url = f"http://{LOOPBACK}:{self._server.server_port}"

    def messages(self):
        """Repeats of one message count once, as they do for any receiver."""
        return list({each.headers["webhook-id"]: json.loads(each.body) for each in self.received}.values())

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.answering.set()
        self._server.shutdown()
        self._server.server_close()
