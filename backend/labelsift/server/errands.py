"""Writes that Label Studio's calls ask for, made after the reply, as a write may have to wait for the database."""

import logging
from collections.abc import Callable, Hashable
from concurrent.futures import Future, ThreadPoolExecutor

from labelsift.core import explain

log = logging.getLogger(__name__)


class Errands:
    """They run one at a time. Call `add` from one thread only."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "errands")
        self._last: dict[Hashable, Future[None]] = {}

    def add(self, key: Hashable, work: Callable[[], None]) -> Future[None]:
        """If one with this key has not started yet, that one will do."""
        errand = self._last.get(key)
        if errand is None or errand.running() or errand.done():
            errand = self._last[key] = self._thread.submit(work)
            errand.add_done_callback(_log_failure)
        return errand


def _log_failure(errand: Future[None]) -> None:
    if error := errand.exception():
        log.warning("A call from Label Studio had no effect: %s", explain(error))
