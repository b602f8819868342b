"""Read a project's contents: those of its tasks, and those of the data files that its options name."""

import json
import time
from collections.abc import Callable, Mapping, Sequence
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
    exact: Mapping[Input, Reads]
    """How a model reads each of the inputs that are not read as a whole."""

    @cached_property
    def medium(self) -> Medium:
        """Without a profile, which reading does not need."""
        return joined([MEDIA[one.medium]() for one in self.inputs])

    def read(self, task_id: int, values: Sequence[str | None] | None) -> Content:
        """`values` are the task's stored inputs. Raises `UnreadableError`."""
        if values is None or len(values) != len(self.inputs):
            raise UnreadableError("it has just been changed or deleted")
        if len(values) == 1 or not any(values):
            return self.read_input(task_id, 0, values[0] if len(values) == 1 else None)
        return tuple(self._read_part(task_id, n, value) for n, value in enumerate(values))

    def key(self, content: Content) -> str:
        reads: Any = [self.exact.get(one, "whole") for one in self.inputs]
        return self.medium.key(content, reads if len(reads) > 1 else reads[0])

    def _read_part(self, task_id: int, n: int, value: str | None) -> Content:
        """One input of several. The editor shows a task that lacks a file, so we read that too."""
        if self.inputs[n].by_url and not value and self.inputs[n] not in self.exact:
            return None
        try:
            return self.read_input(task_id, n, value)
        except UnreadableError as error:
            error.args = (f"in ${self.inputs[n].field}, {error}",)
            raise

    def read_input(self, task_id: int, n: int, value: str | None) -> Content:
        one, medium, downloader = self.inputs[n], self.medium.parts[n], self.installation.downloader
        if value is None:
            raise UnreadableError(f"its data has no {one.wanted}")
        if not one.by_url:
            return medium.decode(value)
        addresses = json.loads(value) if one.many else [value]
        files = (downloader.fetch(task_id, address) for address in addresses)
        raw = files if one.many else next(files)
        try:
            return medium.decode(raw)
        except UnreadableError:
            for address in addresses:
                downloader.forget(address)
            raise

    def data_file(self, path: str | None, columns: Columns) -> ReadableData | None:
        """A reference or a test set. It is kept between cycles until its files change."""
        if path is None:
            return None
        files = fingerprint(Path(path), deep=True) if Path(path).exists() else ""
        columns = replace(columns, root=self.installation.settings.local_files_root, wanted=tuple(self.inputs))
        found = _data_file(
            path, files, columns, self.exact.get(self.inputs[0], "whole"), self.installation.downloader.fetch
        )
        if found.data.medium_names != (media := tuple(one.medium for one in self.inputs)) or not len(found):
            held = " and ".join(media)
            raise InputError(f"{found.data.name} must hold readable tasks of {held}, as the project does.")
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
