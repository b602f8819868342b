"""A limit on the whole time of a download. httpx limits only each read, which a host can meet a byte at a time."""

import socket
import threading
import time
from contextlib import suppress
from typing import Any, Self

from labelsift_connectors.errors import UnreadableError

FIRST_SECONDS, MOST_SECONDS = 60, 300  # each megabyte that arrives adds a second to the first


class Deadline:
    """Cuts the connections that were opened under it once the time is up, and makes that the cause of the failure."""

    def __init__(self) -> None:
        self.received = 0
        self._start, self._done = time.monotonic(), threading.Event()
        self._sockets: list[socket.socket] = []
        self._watcher = threading.Thread(target=self._watch, daemon=True)

    @property
    def seconds(self) -> float:
        return min(FIRST_SECONDS + self.received / 2**20, MOST_SECONDS)

    @property
    def left(self) -> float:
        return self._start + self.seconds - time.monotonic()

    def check(self) -> None:
        if self.left <= 0:
            raise UnreadableError(f"its download took more than {self.seconds:.0f} s")

    def trace(self, event: str, about: dict[str, Any]) -> None:
        """For httpx's `trace` extension. It keeps a copy of the socket, since TLS takes the original over."""
        if event.endswith("connect_tcp.complete"):
            self._sockets.append(about["return_value"].get_extra_info("socket").dup())

    def __enter__(self) -> Self:
        self._watcher.start()
        return self

    def __exit__(self, *failure: object) -> None:
        self._done.set()
        self._watcher.join()
        for one in self._sockets:
            one.close()

    def _watch(self) -> None:
        while not self._done.wait(max(self.left, 0.05)):
            for one in self._sockets if self.left <= 0 else ():
                with suppress(OSError):
                    one.shutdown(socket.SHUT_RDWR)
