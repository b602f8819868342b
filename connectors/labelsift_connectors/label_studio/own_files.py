"""Which of the addresses in tasks mean a file that Label Studio serves, and where we reach that file."""

import base64
import re
import threading
import time
from urllib.parse import quote

import httpx

from labelsift_connectors.label_studio.client import Client, RefusedError

TRUSTED_SECONDS = 60  # Label Studio may be restarted under another public name
_BUCKETS = ("s3://", "gs://", "azure-blob://", "azure-spi://", "redis://")
_ROUTE = re.compile(r"/(data/(upload/|local-files\b)|storage-data/uploaded/|(tasks|projects)/\d+/(resolve|presign)/)")


class OwnFiles:
    """Tasks hold the addresses that browsers use. We ask for the same files at `base`, which may be an inner one."""

    def __init__(self, client: Client | None, public_url: str = "") -> None:
        self.base = httpx.URL(client.url if client else "http://label-studio.invalid/")
        self._client, self._public_url = client, public_url.strip().rstrip("/")
        self._own_name, self._ask_at, self._lock = "", 0.0, threading.Lock()

    def address(self, task_id: int, value: str) -> httpx.URL:
        """Where to fetch what a task's `value` points to."""
        if value.startswith(_BUCKETS):
            uri = base64.urlsafe_b64encode(value.encode()).decode()
            return self.base.join(f"tasks/{task_id}/resolve/?fileuri={uri}")
        if value.startswith("upload/"):  # so it stores uploads when it keeps them in a bucket
            return self.base.join(f"data/{quote(value)}")
        route = _ROUTE.search(value.partition("?")[0])
        root, rest = (value[: route.start()], value[route.start() :]) if route else ("", value)
        if value.startswith("/") and not value.startswith("//"):  # `root` is the sub-path of its public name
            return self._inside(rest if route else value.removeprefix(self.base.path))
        if route and self._is_its_name(root):
            return self._inside(rest)
        return self.base.join(value) if value.startswith("//") else httpx.URL(value)

    def path_inside(self, url: httpx.URL) -> str | None:
        """The part below `base`, if `url` is there."""
        same = (url.scheme, url.host, url.port) == (self.base.scheme, self.base.host, self.base.port)
        return url.path.removeprefix(self.base.path) if same and url.path.startswith(self.base.path) else None

    def resembles(self, url: httpx.URL) -> bool:
        """Whether `url` is elsewhere, and yet has the form of a Label Studio's file."""
        return self.path_inside(url) is None and bool(_ROUTE.search(url.path))

    def _inside(self, path: str) -> httpx.URL:
        url = self.base.join("./" + path.lstrip("/"))
        name = url.params.get("filepath", "")
        if self.path_inside(url) == "storage-data/uploaded/" and name.startswith("upload/"):
            return self.base.join(f"data/{quote(name)}")  # the other route leaves the sending to nginx
        return url

    def _is_its_name(self, root: str) -> bool:
        """Another Label Studio has the same routes, and may have another file under the same name."""
        name = _place(root)
        return bool(name) and (name in (_place(str(self.base)), _place(self._public_url)) or name == self._asked())

    def _asked(self) -> str:
        with self._lock:
            if self._client and time.monotonic() >= self._ask_at:
                self._own_name, self._ask_at = _place(public_name(self._client)), time.monotonic() + TRUSTED_SECONDS
            return self._own_name


def public_name(client: Client) -> str:
    """Its LABEL_STUDIO_HOST, or nothing. No route gives the setting, but it heads the pictures of its templates."""
    try:
        pictures = [template.get("image") or "" for template in client.get("api/templates/")["templates"]]
    except RefusedError as error:
        if error.status not in (403, 404):
            raise
        return ""
    return next((str(one).rpartition("/static/")[0] for one in pictures if "/static/templates/" in one), "")


def _place(address: str) -> str:
    """Host, port and path. The scheme is left out, since tasks outlive a change to HTTPS."""
    url = httpx.URL(address)
    return url.host and url.netloc.decode() + url.path.rstrip("/")
