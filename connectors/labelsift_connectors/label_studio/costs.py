"""Estimate how long prediction rows take to write, to choose between one request a row and one import for all.

An import is one request, but it makes Label Studio recount every scored or labelled task.
"""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass

FAST_IMPORT = "fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short"
RECOUNT = 0.0015  # seconds a task, as measured on SQLite; it stands in until an import has been timed here
FLOOR = 0.3  # seconds that even the smallest import takes
DOUBTED_AFTER = 3600  # seconds until a slow import, which may have been chance, no longer rules out another
REMEMBERED = 30  # the mean pause is over about this many of the latest writes


@dataclass
class WriteCosts:
    """Seconds, as last measured."""

    single: float = 0.1
    patch: float = 0.05
    imported: float | None = None
    recounted: int = 0
    """How many tasks that import had to recount."""
    imported_at: float = 0
    pause: float = 0
    """The mean wait for a lull before each single write or patch."""

    def import_seconds(self, recounted: int) -> float:
        usual = FLOOR + RECOUNT * recounted
        if self.imported is None:
            return usual
        each = min(RECOUNT, self.imported / max(self.recounted, 1))
        measured = self.imported + each * max(recounted - self.recounted, 0)
        return measured if time.time() - self.imported_at < DOUBTED_AFTER else min(measured, usual)

    def import_cost(self, recounted: int) -> float:
        """An import's seconds, weighted by the delay to annotators.

        A Submit waits for a whole recount. One that takes twice as long holds up twice as many Submits, each for twice
        as long, so the cost grows with the square of the time.
        """
        seconds = self.import_seconds(recounted)
        return seconds * max(seconds / FLOOR, 1) if recounted else seconds

    def favour_import(self, rows: int, recounted: int) -> bool:
        return self.import_cost(recounted) < rows * self.single

    def affordable(self, has_row: Sequence[bool], recounted: int, seconds: float) -> int:
        """How many of these tasks, from the first, can be given their places in that time."""
        patched = 0
        for count, there in enumerate(has_row, 1):
            patched += there
            adding = min((count - patched) * (self.single + self.pause), self.import_cost(recounted))
            if patched * (self.patch + self.pause) + adding > seconds:
                return count - 1
        return len(has_row)

    def give_way(self, writes: Sequence[Callable[[], object]], wait: Callable[[], None]) -> float:
        """Make the writes, each after a `wait`, and return their mean time."""
        seconds = 0.0
        for write in writes:
            asked = time.monotonic()
            wait()
            start = time.monotonic()
            write()
            seconds += time.monotonic() - start
            self.pause += (start - asked - self.pause) / REMEMBERED
        return seconds / len(writes)
