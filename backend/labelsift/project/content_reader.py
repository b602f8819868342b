"""Read a project's contents: those of its tasks, and those of the data files that its options name."""

import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

from labelsift.core import Content, InputError, Reads, UnreadableError
from labelsift.media import MEDIA, Feed, Keyed, Medium, joined, read_each
from labelsift.networks.hub import fingerprint
from labelsift.pipeline.readable import ReadableData, readable
from labelsift.project.installation import Installation
from labelsift_connectors.files import Columns, Data, read_data
from labelsift_connectors.files.addresses import READERS
from labelsift_connectors.files.parts import Part
from labelsift_connectors.label_studio.busy_hosts import BusyError
from labelsift_connectors.label_studio.inputs import Input

PATIENCE = 3


@dataclass(frozen=True)
class _Files:
    """A list of files, each fetched in its turn. So one that is too long is refused before any is."""

    addresses: Sequence[str]
    fetch: Callable[[str], bytes]

    def __len__(self) -> int:
        return len(self.addresses)

    def __iter__(self) -> Iterator[bytes]:
        return map(self.fetch, self.addresses)


@dataclass(frozen=True)
class ContentReader:
    installation: Installation
    inputs: Sequence[Input]
    exact: Mapping[Input, Reads]
    """How a model reads each of the inputs that are not read as a whole."""
    fed: Medium | None = None
    """A feed's way of decoding. What is read with it is good only for that feed to store."""

    @cached_property
    def medium(self) -> Medium:
        """Without a profile, which reading does not need."""
        return self.fed or joined([MEDIA[one.medium]() for one in self.inputs])

    def read_each(self, tasks: Sequence[tuple[int, str]], feed: Feed | None = None) -> list[Keyed]:
        """From their ids, and their inputs as the database holds them. With a `feed`, for that to store."""

        def decode(medium: Medium, task: tuple[int, str]) -> Content:
            return (self if medium is self.medium else replace(self, fed=medium)).read(task[0], json.loads(task[1]))

        threads = max(READERS, feed.threads if feed else 1) if any(one.by_url for one in self.inputs) else 0
        return read_each(feed.reading if feed else self.medium, self.reads, decode, tasks, threads)

    def read(self, task_id: int, values: Sequence[str | None] | None) -> Content:
        """`values` are the task's stored inputs. Raises `UnreadableError`."""
        if values is None or len(values) != len(self.inputs):
            raise UnreadableError("it has just been changed or deleted")
        if len(values) == 1 or not any(values):
            return self.read_input(task_id, 0, values[0] if len(values) == 1 else None)
        return tuple(self._read_part(task_id, n, value) for n, value in enumerate(values))

    @property
    def reads(self) -> Any:
        """As `Medium.key` takes it: one for a single input, or a tuple."""
        each = tuple(self.exact.get(one, "whole") for one in self.inputs)
        return each if each[1:] else each[0]

    def key(self, content: Content) -> str:
        return self.medium.key(content, self.reads)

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
        addresses, fetched = json.loads(value) if one.many else [value], list[str]()

        def fetch(address: str) -> bytes:
            fetched.clear()
            file = downloader.fetch(task_id, address)
            fetched.append(address)
            return file

        try:
            return medium.decode(_Files(addresses, fetch) if one.many else fetch(value))
        except UnreadableError:
            for address in fetched:  # the file that could not be decoded; its host may mend it
                downloader.forget(address)
            raise

    def data_file(self, path: str | None, columns: Columns, labelled: Input | None) -> ReadableData | None:
        """A reference or a test set. It is kept between cycles until its files change.

        It holds all of the project's inputs, or else only the one that is `labelled`.
        """
        if path is None:
            return None
        files = fingerprint(Path(path), deep=True) if Path(path).exists() else ""
        columns = replace(columns, root=self.installation.settings.local_files_root, wanted=tuple(self.inputs))
        sole = self.inputs.index(labelled) if self.inputs[1:] and labelled in self.inputs else None
        return _data_file(path, files, columns, self.reads, sole, self.installation.downloader.fetch)


@lru_cache(maxsize=4)
def _data_file(
    path: str, files: str, columns: Columns, reads: Any, sole: int | None, fetch: Callable[[int, str], bytes]
) -> ReadableData:
    def holding(wanted: tuple[Input, ...]) -> Data:
        data = read_data(Path(path), replace(columns, wanted=wanted), fetch)
        if data.medium_names != tuple(one.medium for one in wanted):
            raise _unlike(data, columns.wanted)
        return data

    try:
        found = readable(holding(columns.wanted), reads)
    except InputError as error:
        if sole is None:
            raise
        try:
            data = holding(columns.wanted[sole : sole + 1])
        except InputError:
            raise error from None
        parts = [Part(one.name, one.medium, [None] * len(data)) for one in columns.wanted]
        parts[sole] = parts[sole]._replace(values=data.parts[0].values)
        found = replace(readable(data.with_parts(parts), reads), sole=sole)
    if not len(found):
        raise _unlike(found.data, columns.wanted)
    return found


def _unlike(data: Data, inputs: Sequence[Input]) -> InputError:
    held = " and ".join(one.medium for one in inputs)
    return InputError(f"{data.name} must hold readable tasks of {held}, as the project does.")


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
