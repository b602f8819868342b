"""Authenticated requests to one Label Studio, with failures put into words."""

import re
import ssl
import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from typing import Any

import httpx
from label_studio_sdk.core.api_error import ApiError
from label_studio_sdk.core.client_wrapper import SyncClientWrapper

from labelsift_connectors.errors import InputError, LabelsiftError
from labelsift_connectors.label_studio.traffic import Traffic

TIMEOUT = httpx.Timeout(120, connect=10)
RETRY_PAUSES, LONGEST_WAIT = (0.5, 2.0), 20


@cache
def certificates() -> ssl.SSLContext:
    """The trusted certificates, loaded once for all clients, since that takes longer than most requests."""
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise InputError(f"SSL_CERT_FILE cannot be read ({error}). Set it to a file of PEM certificates.") from None


def certificate_trouble(error: Exception) -> str:
    """The cause and the fix, if a connection failed on the server's certificate."""
    found = re.search(r"certificate verify failed: ([^(]+)", str(error))
    fix = "if your own authority signed it, set SSL_CERT_FILE to a PEM file that includes that authority"
    return f"its certificate is not trusted ({found[1].strip(' .')}); {fix}" if found else ""


def asked_wait(response: httpx.Response) -> float:
    """The seconds that Retry-After asks for, as a number or as a date."""
    asked = response.headers.get("retry-after", "")
    if asked.isdecimal():
        return float(asked)
    return max(mktime_tz(date) - time.time(), 0) if (date := parsedate_tz(asked)) else 0


class RefusedError(LabelsiftError):
    """Label Studio answered with an error."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class Client:
    """The SDK's transport, which takes legacy and personal tokens and renews the latter.

    Its typed methods are not used: they retry writes blindly, which duplicates rows.
    """

    def __init__(self, url: str, token: str) -> None:
        self.url = _base_url(url)
        self._token = token.strip()
        if not self._token:
            raise InputError("LABEL_STUDIO_API_KEY is not set. Copy a token from Account & Settings in Label Studio.")
        if not (self._token.isascii() and self._token.isprintable()):
            raise self._bad_token()
        self._http = httpx.Client(timeout=TIMEOUT, verify=certificates())
        self._sdk: SyncClientWrapper | None = None
        self._connection: dict[str, str] = {}
        self.traffic = Traffic(self._probe)

    def get(self, path: str, **params: Any) -> Any:
        return self.send("GET", path, params=params).json()

    def get_once(self, path: str, **params: Any) -> Any:
        """Without a second try, where a failure is expected."""
        return self._checked(self._authorised("GET", path, None, params), f"GET /{path}").json()

    def send(self, method: str, path: str, body: Any = None, params: dict[str, Any] | None = None) -> httpx.Response:
        """A successful JSON reply. All but POST is safe to repeat, and is retried when Label Studio is busy."""
        pauses = [] if method == "POST" else list(RETRY_PAUSES)
        while True:
            response = self._authorised(method, path, body, params)
            if not pauses or (response.status_code < 500 and response.status_code != 429):
                return self._checked(response, f"{method} /{path}")
            time.sleep(max(pauses.pop(0), min(asked_wait(response), LONGEST_WAIT)))

    def headers(self, *, renew: bool = False) -> dict[str, str]:
        """Headers that carry the token. Send them to this Label Studio only."""
        try:
            if renew or self._sdk is None:
                self._sdk = SyncClientWrapper(
                    api_key=self._token, base_url=self.url, httpx_client=self._http, max_retries=0
                )
            return {"Authorization": self._sdk.get_headers()["Authorization"], **self._connection}
        except ApiError as error:
            if error.status_code in (400, 401, 403):
                raise self._bad_token() from None
            raise RefusedError(f"Label Studio answered {error.status_code} when we renewed the token.", 500) from None
        except ValueError:
            raise self._not_label_studio() from None
        except httpx.TransportError as error:
            raise self.unreachable(error) from None

    def _probe(self) -> None:
        with suppress(httpx.HTTPError):  # the request that follows will name the cause
            self._http.get(self.url + "health/", headers=self._connection, timeout=1)

    def unreachable(self, error: httpx.HTTPError) -> LabelsiftError:
        if trouble := certificate_trouble(error):
            return InputError(f"labelsift cannot reach Label Studio at {self.url}: {trouble}.")
        if isinstance(error, httpx.ProxyError):
            return InputError(
                f"The proxy does not let labelsift reach Label Studio at {self.url} ({error}). "
                "Add its host to NO_PROXY."
            )
        if not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout):
            return LabelsiftError(
                f"Label Studio at {self.url} did not finish answering ({type(error).__name__}). "
                "Check that it is running and not overloaded."
            )
        local = httpx.URL(self.url).host in ("localhost", "127.0.0.1", "::1")
        hint = " Inside a container, localhost is the container itself: use the service's name." if local else ""
        return InputError(
            f"labelsift cannot reach Label Studio at {self.url} ({error}). "
            f"Check that it is running, and LABEL_STUDIO_URL.{hint}"
        )

    def _authorised(self, method: str, path: str, body: Any, params: dict[str, Any] | None) -> httpx.Response:
        for renew in (False, True):  # a short-lived token can expire on its way
            headers = self.headers(renew=renew)
            try:
                response = self._http.request(method, self.url + path, json=body, params=params, headers=headers)
            except httpx.TransportError as error:
                raise self.unreachable(error) from None
            # On a connection that is kept open, the server of `label-studio start` stalls each reply for 40 ms.
            stalls = response.headers.get("server", "").startswith("WSGIServer")
            self._connection = {"Connection": "close"} if stalls else {}
            if response.status_code != 401:
                return response
        if headers["Authorization"].startswith("Bearer"):  # it has just renewed this token, so the token is sound
            raise InputError(
                f"Label Studio at {self.url} has personal access tokens turned off. Turn them on under Organization, "
                "API Tokens Settings, or set LABEL_STUDIO_API_KEY to a legacy token."
            )
        raise self._bad_token(legacy_off="legacy" in response.text.lower())

    def _checked(self, response: httpx.Response, request: str) -> httpx.Response:
        status, is_json = response.status_code, "json" in response.headers.get("content-type", "")
        if status == 204 or (response.is_success and is_json):
            return response
        if status >= 500 or status == 429:
            raise RefusedError(f"Label Studio answered {status} to {request}. It may be busy; see its log.", status)
        if not is_json:
            raise self._not_label_studio(response.headers.get("location", "").split("?")[0])
        detail = response.text.replace(self._token, "…")[:300]
        raise RefusedError(f"Label Studio refused {request} with {status}: {detail}", status)

    def _bad_token(self, *, legacy_off: bool = False) -> InputError:
        cause = "has legacy tokens turned off" if legacy_off else "does not accept the token"
        return InputError(
            f"Label Studio at {self.url} {cause}. Set LABEL_STUDIO_API_KEY to a personal access token "
            "from Account & Settings."
        )

    def _not_label_studio(self, redirect: str = "") -> InputError:
        cause = f"redirects to {redirect}" if redirect else "does not answer as Label Studio's API does"
        return InputError(
            f"{self.url} {cause}. Set LABEL_STUDIO_URL to the address of Label Studio's home page, "
            "with its path prefix if it has one."
        )


def _base_url(url: str) -> str:
    """The checked address, with a closing slash: without one the SDK drops a path prefix."""
    try:
        parsed = httpx.URL(url.strip())
    except httpx.InvalidURL:
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host or parsed.userinfo:
        cause = "is not a plain http or https address" if url.strip() else "is not set"
        raise InputError(f"LABEL_STUDIO_URL {cause}. Set it to one such as http://localhost:8080.")
    return str(parsed.copy_with(query=None, fragment=None)).rstrip("/") + "/"
