"""Leave a file host alone for as long as it asks."""

import time
from collections.abc import Callable

import httpx

from labelsift_connectors.errors import UnreadableError
from labelsift_connectors.label_studio.client import LONGEST_WAIT, RETRY_PAUSES, asked_wait

REST_SECONDS, LONGEST_REST = 60, 3600


class BusyError(UnreadableError):
    """The file's host cannot serve it just now. Try again after `seconds`."""

    def __init__(self, message: str, seconds: float = REST_SECONDS, *, asked: bool = True) -> None:
        super().__init__(message)
        self.seconds, self.asked = seconds, asked
        """`asked` is false if no request went out for this file."""


class BusyHosts:
    """Shared by all threads, so that a refusal of one holds back the others."""

    def __init__(self) -> None:
        self._until: dict[bytes, float] = {}

    def send(self, url: httpx.URL, request: Callable[[httpx.URL], httpx.Response]) -> httpx.Response:
        """Short waits are sat out here; a long one is a `BusyError`."""
        pauses, asked = list(RETRY_PAUSES), False
        while (left := self._until.get(url.netloc, 0) - time.monotonic()) <= LONGEST_WAIT:
            time.sleep(max(left, 0))
            response, asked = request(url), True
            if response.status_code != 429 and not (response.status_code == 503 and asked_wait(response)):
                return response
            response.close()
            seconds = min(max(asked_wait(response), pauses.pop(0) if pauses else REST_SECONDS), LONGEST_REST)
            self._until[url.netloc] = max(self._until.get(url.netloc, 0), time.monotonic() + seconds)
        raise BusyError(f"{url.host} is busy, and asks for fewer requests", left, asked=asked)
