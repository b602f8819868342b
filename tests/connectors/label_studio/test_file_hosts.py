"""Files on other hosts: behind a proxy, under a private certificate authority, and on a host that is busy."""

import os
import select
import socket
import ssl
import threading
from contextlib import contextmanager
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme

from labelsift.core.errors import InputError, UnreadableError
from labelsift_connectors.label_studio import addresses, busy_hosts, client, downloader
from labelsift_connectors.label_studio.busy_hosts import BusyError
from tests.support.clock import Clock
from tests.support.web import web_server


class File(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(b"the file")


class Tunnel(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.seen.append(self.path)
        with socket.create_connection(("127.0.0.1", int(self.path.rpartition(":")[2]))) as far:
            self.send_response(200)
            self.end_headers()
            other = {far: self.connection, self.connection: far}
            while data := (ready := select.select(list(other), [], [])[0][0]).recv(65536):
                other[ready].sendall(data)


@contextmanager
def serving(handler, tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.seen, server.socket = [], tls.wrap_socket(server.socket, server_side=True) if tls else server.socket
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@pytest.fixture
def site(monkeypatch, tmp_path):
    """The address of an HTTPS server on loopback. SSL_CERT_FILE names the authority that vouches for its name."""

    def forget():
        client.certificates.cache_clear()
        downloader._outside.cache_clear()

    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    forget()
    with serving(File, tls) as server:
        yield f"https://localhost:{server.server_port}"
    forget()


def test_a_file_comes_through_the_proxy_unless_its_host_is_exempt(site, monkeypatch, tmp_path):
    with serving(Tunnel) as proxy:
        monkeypatch.setenv("HTTPS_PROXY", f"http://127.0.0.1:{proxy.server_port}")
        files = downloader.Downloader(None, tmp_path / "media", limit=2**20)
        with pytest.raises(UnreadableError, match="private address"):
            files.fetch(1, f"{site}/a")
        assert proxy.seen == []
        monkeypatch.setattr(addresses, "is_public", lambda address: True)
        assert files.fetch(1, f"{site}/a") == b"the file"
        monkeypatch.setenv("NO_PROXY", "localhost")
        assert files.fetch(1, f"{site}/b") == b"the file"
        assert proxy.seen == [site.removeprefix("https://")]


def test_a_certificate_that_is_not_trusted_names_the_setting(site, tmp_path):
    trustme.CA().cert_pem.write_to_path(tmp_path / "ca.pem")
    with pytest.raises(UnreadableError, match=r"certificate is not trusted.*SSL_CERT_FILE"):
        downloader.Downloader(None, tmp_path, limit=2**20, allowed_hosts=["localhost"]).fetch(1, f"{site}/a")
    with pytest.raises(InputError, match=r"certificate is not trusted.*SSL_CERT_FILE"):
        client.Client(site, "token").get("api/projects/")


def test_a_missing_file_of_certificates_is_named(site, tmp_path):
    (tmp_path / "ca.pem").unlink()
    with pytest.raises(InputError, match="SSL_CERT_FILE cannot be read"):
        client.Client(site, "token")


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch, busy_hosts, client)


@pytest.fixture
def files(tmp_path):
    return downloader.Downloader(None, tmp_path, limit=2**20, allowed_hosts=["127.0.0.1"])


@pytest.mark.parametrize(("status", "as_date"), [(429, False), (429, True), (503, False)])
def test_a_short_wait_is_sat_out(files, clock, status, as_date):
    free = clock.now + 9
    busy = status, {"retry-after": formatdate(free, usegmt=True) if as_date else 9}, b""
    with web_server(lambda request: busy if clock.now < free else (200, {}, b"!")) as (url, seen):
        assert (files.fetch(1, f"{url}/a"), len(seen), clock.now) == (b"!", 2, free)


@pytest.mark.parametrize(("headers", "requests", "seconds"), [({"retry-after": 300}, 1, 300), ({}, 3, 60)])
def test_during_a_long_wait_that_host_alone_gets_no_request(files, clock, headers, requests, seconds):
    with web_server(lambda request: (429, headers, b"")) as (url, seen):
        for name in "ab":
            with pytest.raises(BusyError, match="is busy") as busy:
                files.fetch(1, f"{url}/{name}")
            assert (busy.value.asked, busy.value.seconds, len(seen)) == (name == "a", seconds, requests)
        with web_server(lambda request: (200, {}, b"!")) as (other, _):
            assert files.fetch(1, f"{other}/a") == b"!"


@pytest.mark.parametrize(("status", "passing"), [(424, True), (502, True), (503, True), (404, False), (500, False)])
def test_one_failing_file_holds_back_no_other(files, clock, status, passing):
    with web_server(lambda request: (status if request.path == "/a" else 200, {}, b"!")) as (url, _):
        with pytest.raises(UnreadableError, match=str(status)) as failure:
            files.fetch(1, f"{url}/a")
        assert (isinstance(failure.value, BusyError), files.fetch(1, f"{url}/b")) == (passing, b"!")
