"""A scripted web server on loopback, and a proxy made from it."""

import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

from labelsift_connectors.label_studio.client import certificates


def plain_client(**settings):
    """Label Studio stalls each reply on a connection that is kept open, so none is."""
    headers = {"Connection": "close"} | settings.pop("headers", {})
    return httpx.Client(headers=headers, timeout=120, verify=certificates(), **settings)


@contextmanager
def web_server(answer):
    """`answer(request)` returns status, headers and body. Yields the address and the requests seen."""
    seen = []

    class Handler(BaseHTTPRequestHandler):
        def reply(self):
            self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
            seen.append(self)
            status, headers, body = answer(self)
            self.send_response(status)
            for name, value in {**headers, "content-length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            with suppress(ConnectionError):  # the caller gave up, or was killed
                self.wfile.write(body)

        do_GET = do_POST = do_PATCH = do_DELETE = reply

        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}", seen
        finally:
            server.shutdown()


def forward(studio, request, path=None):
    """Pass a request on to the real Label Studio."""
    headers = {name: request.headers[name] for name in ("authorization", "content-type") if name in request.headers}
    with plain_client(headers=headers) as http:
        reply = http.request(request.command, studio.url + (path or request.path), content=request.body)
    return reply.status_code, {"content-type": reply.headers.get("content-type", "")}, reply.content
