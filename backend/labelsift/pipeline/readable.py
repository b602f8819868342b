"""Read the tasks of a `Data`: key those that can be decoded, and note why the others cannot."""

from dataclasses import dataclass

import numpy as np

from labelsift.compute.threads import in_threads
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Content, InputError, Progress, Reads, UnreadableError, listed, no_progress
from labelsift.kinds import Kind
from labelsift.media import MEDIA, Medium, joined
from labelsift_connectors.files import Data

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

    def load(self, row: int) -> Content:
        return content_of(self.data, int(self.positions[row]))

    def sample(self, count: int) -> list[Content]:
        return [self.load(row) for row in at_most(len(self), count, 0)]

    def medium(self) -> Medium:
        return medium_of(self.data).profiled(self.sample(PROFILED))

    def codes(self, kind: Kind) -> Array:
        return np.asarray(kind.codes_of(self.data.agreed(kind.name, kind.agree))[self.positions])

    @property
    def outputs(self) -> Array:
        given = [None] * len(self.data) if self.data.outputs is None else self.data.outputs
        return np.asarray(np.array(given, float)[self.positions])


def medium_of(data: Data) -> Medium:
    """Without a profile."""
    return joined([MEDIA[name]() for name in data.medium_names])


def readable(data: Data, reads: Reads, progress: Progress = no_progress) -> ReadableData:
    medium = medium_of(data)

    def key_of(position: int) -> str | UnreadableError:
        try:
            return medium.key(medium.decode(data.raw(position)), reads)
        except UnreadableError as error:
            return error

    found: list[str | UnreadableError] = []
    for start in range(0, len(data), 256):
        progress("read", start, len(data))
        positions = range(start, min(start + 256, len(data)))
        found += in_threads(key_of, positions) if medium.handling.large else map(key_of, positions)
    keys = {position: key for position, key in enumerate(found) if isinstance(key, str)}
    unreadable = {position: str(error) for position, error in enumerate(found) if position not in keys}
    return ReadableData(data, np.array(list(keys), int), list(keys.values()), unreadable)


def content_of(data: Data, position: int) -> Content:
    return medium_of(data).decode(data.raw(position))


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
