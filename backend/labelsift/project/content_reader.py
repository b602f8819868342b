"""Read a project's contents: those of its tasks, and those of the data files that its options name."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from labelsift.core import Content, InputError, Reads, UnreadableError
from labelsift.media import MEDIA, Medium, joined
from labelsift.networks.hub import fingerprint
from labelsift.pipeline.readable import ReadableData, readable
from labelsift.project.installation import Installation
from labelsift_connectors.files import Columns, read_data
from labelsift_connectors.label_studio.busy_hosts import BusyError
from labelsift_connectors.label_studio.inputs import Input

PATIENCE = 3


@dataclass(frozen=True)
class ContentReader:
    installation: Installation
    inputs: Sequence[Input]
    reads: Reads

    @cached_property
    def medium(self) -> Medium:
        """Without a profile, which reading does not need."""
        return joined([MEDIA[one.medium]() for one in self.inputs])

    def read(self, task_id: int, values: Sequence[str | None] | None) -> Content:
        """`values` are the task's stored inputs. Raises `UnreadableError`."""
        if values is None or len(values) != len(self.inputs):
            raise UnreadableError("it has just been changed or deleted")
        contents = [self._read(task_id, *each) for each in zip(self.inputs, self.medium.parts, values, strict=True)]
        return contents[0] if len(contents) == 1 else tuple(contents)

    def _read(self, task_id: int, one: Input, medium: Medium, value: str | None) -> Content:
        if value is None:
            raise UnreadableError(f"its data has no {one.wanted}")
        if not one.by_url:
            return medium.decode(value)
        raw = self.installation.downloader.fetch(task_id, value)
        try:
            return medium.decode(raw)
        except UnreadableError:
            self.installation.downloader.forget(value)
            raise

    def data_file(self, path: str | None, columns: Columns) -> ReadableData | None:
        """A reference or a test set. It is kept between cycles until its files change."""
        if path is None:
            return None
        files = fingerprint(Path(path), deep=True) if Path(path).exists() else ""
        columns = replace(columns, root=self.installation.settings.local_files_root)
        found = _data_file(path, files, columns, self.reads, self.installation.downloader.fetch)
        if found.data.medium != self.medium.name or not len(found):
            raise InputError(f"{found.data.name} must hold readable {self.medium.name}s, as the project does.")
        return found


@lru_cache(maxsize=4)
def _data_file(
    path: str, files: str, columns: Columns, reads: Reads, fetch: Callable[[int, str], bytes]
) -> ReadableData:
    return readable(read_data(Path(path), columns, fetch), reads)


forget_data_files = _data_file.cache_clear


def unreadable(cause: object, tries: int = 0) -> dict[str, Any]:
    """The columns of a task that cannot be read. The next cycle tries again, and in the end one a day.

    While its host is busy, the task waits unflagged, unless that very file has been refused `PATIENCE` times.
    """
    pause, problem = min(60 * 4 ** min(tries - 1, 8), 86400) if tries else 0.0, str(cause)
    if not isinstance(cause, BusyError):
        return {"key": None, "problem": problem, "tries": tries + 1, "retry_at": time.time() + pause}
    tries, pause = tries + cause.asked, max(pause, cause.seconds)
    return {
        "key": None,
        "problem": problem if tries >= PATIENCE else None,
        "tries": tries,
        "retry_at": time.time() + pause,
    }
