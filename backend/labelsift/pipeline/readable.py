"""Read the tasks of a `Data`: key those that can be decoded, and note why the others cannot."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelsift.compute.threads import ahead
from labelsift.compute.vectors import at_most, blocks
from labelsift.core import Array, Content, InputError, Progress, Reads, UnreadableError, listed, no_progress
from labelsift.kinds import Kind
from labelsift.media import MEDIA, Feed, Keyed, Medium, joined, read_each
from labelsift_connectors.files import Data
from labelsift_connectors.files.addresses import READERS

PROFILED = 64  # tasks


@dataclass(frozen=True, eq=False)
class ReadableData:
    """The readable tasks of one `Data`, by row."""

    data: Data
    positions: Array
    """Where each is in `data`."""
    keys: list[str]
    unreadable: dict[int, str]
    sole: int | None = None
    """If its file holds only one of the inputs: which. The others are then empty."""

    def __len__(self) -> int:
        return len(self.keys)

    @cached_property
    def _medium(self) -> Medium:
        return medium_of(self.data)

    def load(self, row: int) -> Content:
        return self._medium.decode(self.data.raw(self.positions.item(row)))

    def codes(self, kind: Kind) -> Array:
        return np.asarray(kind.codes_of(self.data.agreed(kind.name, kind.agree))[self.positions])

    @property
    def outputs(self) -> Array:
        given = [None] * len(self.data) if self.data.outputs is None else self.data.outputs
        return np.asarray(np.array(given, float)[self.positions])


def medium_of(data: Data) -> Medium:
    """Without a profile."""
    return joined([MEDIA[name]() for name in data.medium_names])


def sample_of(data: Data, reads: Reads, count: int) -> list[Content]:
    """The contents of up to `count` tasks, drawn at random. One that cannot be read makes way for another."""
    drawn, found = at_most(len(data), count, 0), list[Content]()
    for positions in (drawn, *blocks(np.delete(np.arange(len(data)), drawn), count)):
        read = _read(data, medium_of(data), reads, positions.tolist())
        found += [content for key, content in read if isinstance(key, str)]
        if len(found) >= count:
            break
    return found[:count]


def profiled(data: Data, reads: Reads) -> Medium:
    """Its medium, with a profile."""
    if not (sample := sample_of(data, reads, PROFILED)):
        require_readable(readable(data, reads))
    return medium_of(data).profiled(sample)


def readable(data: Data, reads: Reads, progress: Progress = no_progress, feed: Feed | None = None) -> ReadableData:
    """A `feed` gets the contents on the way, so that they need not be decoded again."""
    medium, found = medium_of(data), list[str | UnreadableError]()

    def read(positions: Sequence[int]) -> list[Keyed]:
        return _read(data, feed.reading if feed else medium, reads, positions, feed.threads if feed else 0)

    chunks, stage = medium.handling.chunks(range(len(data))), "encode" if feed else "read"
    progress(stage, 0, len(data))
    for chunk in ahead(read, chunks) if feed else map(read, chunks):
        found += [key for key, _ in chunk]
        if feed and (good := [(key, content) for key, content in chunk if isinstance(key, str)]):
            feed.store([key for key, _ in good], [content for _, content in good])
        progress(stage, len(found), len(data))
    keys = {position: key for position, key in enumerate(found) if isinstance(key, str)}
    unreadable = {position: str(error) for position, error in enumerate(found) if position not in keys}
    return ReadableData(data, np.array(list(keys), int), list(keys.values()), unreadable)


def _read(data: Data, medium: Medium, reads: Reads, positions: Sequence[int], threads: int = 0) -> list[Keyed]:
    threads = max(threads, READERS if any(part.is_downloaded for part in data.parts) else int(medium.handling.large))
    return read_each(medium, reads, lambda by, position: by.decode(data.raw(position)), positions, threads)


def content_of(data: Data, position: int) -> Content:
    return medium_of(data).decode(data.raw(position))


def require_readable(file: ReadableData) -> ReadableData:
    if not len(file):
        cause = next(iter(file.unreadable.values()), "it is empty")
        raise InputError(f"No task of {file.data.name} can be read ({cause}). Check its files.")
    return file


def require_complete(data: Data, kind: type[Kind], fields: set[str]) -> None:
    """What is missing here would otherwise pass for blank."""
    if kind.reads in ("words", "answers") and data.medium not in ("text", "arrays"):
        raise InputError(
            f"Labels of the kind `{kind.name}` lie in one text, and {data.name} has"
            f" {' and '.join(part.in_words for part in data.parts)}. Name that text with --set content_column=NAME."
        )
    if kind.reads == "answers" and data.questions is None:
        raise InputError(f"{data.name} has no questions. Give a `question` for each text.")
    if lacking := sorted(fields - data.field_names):
        raise InputError(
            f"{data.name} lacks the fields {listed(lacking)}. Add them, or name the inputs with --set fields=A,B."
        )
