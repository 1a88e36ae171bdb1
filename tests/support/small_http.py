"""Small HTTP servers on loopback, each of which is one function."""

import contextlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from lineway.local.ports import LOOPBACK


@contextlib.contextmanager
def serving(answer, port=0):
    """Give the URL of a server for which `answer(method, target, headers, body)` returns status, headers and body."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            status, headers, body = answer(self.command, self.path, self.headers, sent)
            with contextlib.suppress(ConnectionError):  # A browser drops the requests of a page that it leaves.
                self.send_response_only(status)
                for name, value in headers:
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        do_GET = do_POST = do_DELETE = respond

    with ThreadingHTTPServer((LOOPBACK, port), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://{LOOPBACK}:{server.server_port}"
        finally:
            server.shutdown()


@contextlib.contextmanager
def under_prefix(url, prefix, port=0):
    """Give the URL of a reverse proxy that strips `prefix`, and serves nothing outside it."""

    def forward(method, target, headers, body):
        if not target.startswith(f"{prefix}/"):
            return 404, [], b""
        request = httpx.Request(method, url + target.removeprefix(prefix), headers=headers.items(), content=body)
        with contextlib.closing(transport.handle_request(request)) as reply:
            kept = [(name, value) for name, value in reply.headers.multi_items() if name != "transfer-encoding"]
            return reply.status_code, kept, b"".join(reply.iter_raw())

    with httpx.HTTPTransport() as transport, serving(forward, port) as proxy:
        yield proxy + prefix
