"""Wait for a lull. Requests that run at once share Label Studio's process, so ours would slow someone's Submit."""

import time
from collections import deque
from collections.abc import Callable

DELAYED = 0.005  # seconds: Python lets a busy thread run this long before another gets its turn
REMEMBERED = 100  # probes, of which the quickest fifth are taken to have met no other request
PAUSE = 0.3  # about one Submit and the next task; probing more often would itself slow them
PATIENCE, SAVED = 0.25, 2  # seconds that each request may wait, and the most unused waiting that carries over


class Traffic:
    """Tells from the time of a cheap request whether Label Studio is at work on someone else's."""

    def __init__(self, probe: Callable[[], object]) -> None:
        self._probe = probe
        self._times: deque[float] = deque(maxlen=REMEMBERED)
        self._patience = 0.0

    def await_lull(self) -> None:
        """Wait until a probe is answered promptly, but only `PATIENCE` on average, so that refills never stall."""
        self._patience = min(self._patience + PATIENCE, SAVED)
        while self._patience > 0:
            start = time.monotonic()
            self._probe()
            self._times.append(seconds := time.monotonic() - start)
            if seconds <= sorted(self._times)[len(self._times) // 5] + DELAYED:
                return
            time.sleep(PAUSE)
            self._patience = max(self._patience - seconds - PAUSE, -SAVED)
