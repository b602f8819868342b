"""A copy of the scores that we last wrote to Label Studio, so a large project need not read them for each window."""

import json
import time
from collections.abc import Mapping
from pathlib import Path

from labelsift_connectors.whole_files import write_whole

TRUSTED_SECONDS = 3600  # after that, all rows are read again, in case someone else has changed one


class KnownScores:
    def __init__(self, cache: Path, project_id: int) -> None:
        self._file, self._read_at = cache / "scores" / f"{project_id}.json", 0.0

    def take(self) -> dict[int, float] | None:
        """The scores by task, if recent. The copy is deleted until `keep`, as a failed write would make it untrue."""
        try:
            stored = json.loads(self._file.read_bytes())
            self._read_at, scores = float(stored["read_at"]), dict(stored["scores"])
        except (OSError, ValueError, KeyError, TypeError):
            return None
        finally:
            for file in self._file.parent.glob(f"{self._file.name}*"):  # with any draft that a kill has left
                file.unlink(missing_ok=True)
        return scores if time.time() - self._read_at < TRUSTED_SECONDS else None

    def keep(self, scores: Mapping[int, float], *, read_all: bool) -> None:
        stored = {"read_at": time.time() if read_all else self._read_at, "scores": list(scores.items())}
        write_whole(self._file, json.dumps(stored).encode())
