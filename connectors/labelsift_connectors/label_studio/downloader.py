"""Fetch what a task points to: uploads, local storage, buckets, URLs and `data:` URIs."""

import hashlib
import os
import re
import tempfile
import threading
import zlib
from collections.abc import Collection
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from urllib.parse import parse_qs, unquote

import httpx

from labelsift_connectors.data_uris import bytes_in, is_data_uri
from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.label_studio.addresses import proxy_for, vetted_addresses
from labelsift_connectors.label_studio.busy_hosts import BusyError, BusyHosts
from labelsift_connectors.label_studio.client import Client, RefusedError, certificate_trouble, certificates
from labelsift_connectors.label_studio.deadline import Deadline
from labelsift_connectors.label_studio.own_files import OwnFiles
from labelsift_connectors.label_studio.projects import check_token
from labelsift_connectors.whole_files import write_whole

MAX_BYTES = 500 * 2**20
IN_MEMORY = 16 * 2**20  # a larger download waits on disk until it is known to end
MAX_REDIRECTS = 5
_TURNS = threading.Semaphore(8)  # downloads at a time, however many threads decode: annotators use the same hosts
TIMEOUT = httpx.Timeout(30, connect=10)
# The token opens all of Label Studio's API, so a task gets it only for these paths.
_MEDIA_PATH = re.compile(r"(data/|storage-data/|(tasks|projects)/\d+/(resolve|presign)/)")
_PACKINGS = {"gzip", "x-gzip", "deflate", "br", "zstd", "compress"}


class Downloader:
    """Downloads are kept in `folder`, up to about `limit` bytes. Files below `local_root` are read in place."""

    def __init__(
        self,
        client: Client | None,
        folder: Path,
        *,
        limit: int,
        allowed_hosts: Collection[str] = (),
        local_root: Path | None = None,
        public_url: str = "",
    ) -> None:
        self._client, self._folder = client, folder
        self._limit, self._added = limit, 0
        self._allowed_hosts, self._local_root = allowed_hosts, local_root
        self._own, self._hosts = OwnFiles(client, public_url), BusyHosts()
        self._http = httpx.Client(verify=certificates())

    def fetch(self, task_id: int, value: str) -> bytes:
        """Raises `UnreadableError` for this task's faults, and other errors if Label Studio is away."""
        value = value.strip()
        if is_data_uri(value):
            return bytes_in(value)
        try:
            with suppress(FileNotFoundError):
                os.utime(self._cached(value))
                return self._cached(value).read_bytes()
            url = self._own.address(task_id, value)
            if (content := self._read_local(url)) is not None:
                return content
            with _TURNS, Deadline() as deadline:
                content = self._download(url, deadline)
        except InputError:  # a ValueError too, but about the token or Label Studio, not this task
            raise
        except (ValueError, httpx.InvalidURL):
            raise UnreadableError("its address is malformed") from None
        write_whole(self._cached(value), content)
        self._added += len(content)
        if self._added > self._limit // 10:
            self.trim()
        return content

    def trim(self) -> None:
        """Delete the files that were used longest ago. It does nothing unless something has been downloaded."""
        added, self._added, found, total = self._added, 0, [], 0
        for file in self._folder.glob("*/*") if added else ():
            with suppress(FileNotFoundError):
                found.append(((about := file.stat()).st_mtime, about.st_size, file))
        for _, size, file in sorted(found, reverse=True):
            if (total := total + size) > self._limit and total > size:
                file.unlink(missing_ok=True)

    def forget(self, value: str) -> None:
        """Drop a download that turned out to be useless, so that the next try fetches it again."""
        self._cached(value.strip()).unlink(missing_ok=True)

    def _cached(self, value: str) -> Path:
        name = hashlib.sha256(f"{self._own.base} {value}".encode()).hexdigest()
        return self._folder / name[:2] / name[2:40]

    def _read_local(self, url: httpx.URL) -> bytes | None:
        if self._local_root is None or self._own.path_inside(url) not in ("data/local-files/", "data/local-files"):
            return None
        name = parse_qs(url.query.decode()).get("d", [""])[0]
        file = (self._local_root / name.lstrip("/")).resolve()
        if not (file.is_relative_to(self._local_root.resolve()) and file.is_file()):
            return None
        try:
            _require_small(file.stat().st_size)
            return file.read_bytes()
        except OSError as error:
            raise UnreadableError(f"its file cannot be opened ({error.strerror})") from None

    def _download(self, url: httpx.URL, deadline: Deadline) -> bytes:
        for _ in range(MAX_REDIRECTS + 1):
            if url.scheme not in ("http", "https") or not url.host:
                raise UnreadableError("its value is not an address that we can fetch")
            try:
                with closing(self._open(url, deadline)) as response:
                    if response.status_code in (401, 429) or response.is_server_error:
                        self._raise_if_away(url, busy=response.status_code == 429)
                    if response.status_code in (401, 403) and self._own.resembles(url):
                        raise UnreadableError(
                            f"{url.host} wants a token for its file; if that is this Label Studio under another "
                            "name, set LABELSIFT_LABEL_STUDIO_PUBLIC_URL to it"
                        )
                    if not response.has_redirect_location:
                        return _body(response, url, deadline, self._folder)
                    url = url.join(response.headers["location"])
            except (httpx.HTTPError, zlib.error) as error:
                self._raise_if_away(url)
                deadline.check()
                raise UnreadableError(_failure(url, error)) from None
        raise UnreadableError("its address redirects too often")

    def _raise_if_away(self, url: httpx.URL, *, busy: bool = False) -> None:
        """After a failed download, raise if Label Studio itself is down or busy, so that the task is not blamed."""
        if self._client and self._own.path_inside(url) is not None:
            if busy:
                raise RefusedError("Label Studio answered 429 to a download. It may be busy; see its log.", 429)
            check_token(self._client)

    def _open(self, url: httpx.URL, deadline: Deadline) -> httpx.Response:
        """Start a download. Only Label Studio's own media paths are sent the token."""
        path = self._own.path_inside(url)
        if path is None:
            return self._hosts.send(url, partial(self._open_elsewhere, deadline=deadline))
        if self._client is None:
            raise UnreadableError("its file is in Label Studio; set LABEL_STUDIO_URL and LABEL_STUDIO_API_KEY")
        if not _MEDIA_PATH.match(path) or ".." in re.split(r"[/\\;]", unquote(path)):
            return _send(self._http, url, deadline, {})
        response = _send(self._http, url, deadline, self._client.headers())
        if response.status_code != 401:
            return response
        response.close()
        return _send(self._http, url, deadline, self._client.headers(renew=True))

    def _open_elsewhere(self, url: httpx.URL, deadline: Deadline) -> httpx.Response:
        *others, last = vetted_addresses(url, self._allowed_hosts)
        if proxy := proxy_for(url):  # it needs the name, and the certificate is checked against what it was given
            return _send(_outside(proxy), url, deadline, {"Connection": "close"})  # a new connection is watched
        # A connection is pooled by address, so it must not be reused for another name's certificate.
        headers = {"Host": url.netloc.decode(), "Connection": "close"}
        for address in others:
            try:
                return _send(_outside(None), url.copy_with(host=address), deadline, headers, url.raw_host.decode())
            except (httpx.ConnectError, httpx.ConnectTimeout) as error:
                if certificate_trouble(error):
                    raise
        return _send(_outside(None), url.copy_with(host=last), deadline, headers, url.raw_host.decode())


@cache
def _outside(proxy: str | None) -> httpx.Client:
    """A client that goes this one way. By itself, httpx would match NO_PROXY against the vetted address."""
    return httpx.Client(proxy=proxy, trust_env=False, verify=certificates())


def _send(
    http: httpx.Client, url: httpx.URL, deadline: Deadline, headers: dict[str, str], name: str | None = None
) -> httpx.Response:
    """The request is built by hand, so that it carries no cookie from an earlier reply."""
    extensions = {"timeout": TIMEOUT.as_dict(), "sni_hostname": name, "trace": deadline.trace}
    request = httpx.Request("GET", url, headers={"User-Agent": "labelsift", **headers}, extensions=extensions)
    return http.send(request, stream=True)


def _failure(url: httpx.URL, error: Exception) -> str:
    way, cause = " through the proxy" if proxy_for(url) else "", certificate_trouble(error)
    return f"the download from {url.host}{way} failed" + (f": {cause}" if cause else f" ({type(error).__name__})")


def _body(response: httpx.Response, url: httpx.URL, deadline: Deadline, folder: Path) -> bytes:
    if response.status_code == 424:  # Label Studio says this of a bucket that is down, and of a file that it lacks
        raise BusyError(f"{url.host} answered 424: it cannot get the file from its storage")
    if not response.is_success:
        failure = BusyError if response.status_code in (502, 503, 504) else UnreadableError
        raise failure(f"{url.host} answered {response.status_code} for its file")
    named = map(str.lower, response.headers.get_list("content-encoding", split_commas=True))
    packings = [name for name in named if name in _PACKINGS]
    if packings not in ([], ["gzip"], ["x-gzip"], ["deflate"]):
        raise UnreadableError(f"its file comes packed as {', '.join(packings)}; serve it plain or as gzip")
    _require_small(int(response.headers.get("content-length", 0)))
    folder.mkdir(parents=True, exist_ok=True)
    packed = zlib.decompressobj(zlib.MAX_WBITS | 32)  # httpx would unpack without a limit
    with tempfile.SpooledTemporaryFile(IN_MEMORY, dir=str(folder)) as content:
        for part in response.iter_raw():
            content.write(packed.decompress(part, MAX_BYTES + 1 - content.tell()) if packings else part)
            deadline.received += len(part)
            _require_small(max(content.tell(), deadline.received))
            deadline.check()
        deadline.check()  # an answer that states no length seems whole when it is cut
        content.seek(0)
        return content.read()


def _require_small(size: int) -> None:
    if size > MAX_BYTES:
        raise UnreadableError(f"its file is larger than {MAX_BYTES >> 20} MB")
