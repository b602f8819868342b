"""What new rows cost. An import is one request, but makes Label Studio recount every scored or labelled task."""

from dataclasses import dataclass

FAST_IMPORT = "fflag_fix_back_4620_memory_efficient_predictions_import_08012025_short"
RECOUNT = 0.0015  # seconds a task, as measured on SQLite; it stands in until an import has been timed here
FLOOR = 0.3
LOCK = 3.0  # a longer import can make someone's Submit fail on SQLite, where it holds the database


@dataclass
class WriteCosts:
    """Seconds, as last measured."""

    single: float = 0.05
    imported: float | None = None
    recounted: int = 0
    """How many tasks that import had to recount."""

    def import_seconds(self, recounted: int) -> float:
        if self.imported is None:
            return FLOOR + RECOUNT * recounted
        return self.imported + min(RECOUNT, self.imported / max(self.recounted, 1)) * max(recounted - self.recounted, 0)

    def favour_import(self, rows: int, recounted: int) -> bool:
        return self.import_seconds(recounted) < min(rows * self.single, LOCK)
