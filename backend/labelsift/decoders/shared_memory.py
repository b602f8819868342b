"""Memory that we share with child processes, so that the arrays in their answers need not pass through a pipe."""

import mmap
import os
import pickle
import tempfile
import weakref
from functools import cache
from typing import NamedTuple

import numpy as np

from labelsift.core import Array

SLOT = 3 * 2**20 + 2**16  # bytes: the largest picture, and what the checks read of it
SLOTS = 1600  # about three of the largest chunks of pictures. Only those that have been used take memory
_ALIGNED = 64


class Slot(NamedTuple):
    """Where a child may leave its arrays."""

    descriptor: int
    number: int


class Packed(NamedTuple):
    """An answer without the arrays that are in its slot."""

    pickled: bytes
    spans: list[slice]

    def unpacked(self, room: Array) -> object:
        return pickle.loads(self.pickled, buffers=[room[span].data for span in self.spans])


class SharedMemory:
    def __init__(self) -> None:
        # /dev/shm would not do: a container has only 64 MB of it.
        in_memory = hasattr(os, "memfd_create")
        self.file = os.fdopen(os.memfd_create("labelsift"), "r+b") if in_memory else tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, self.file.close)
        self.file.truncate(SLOTS * SLOT)
        self._map, self._free = mmap.mmap(self.file.fileno(), 0), list(reversed(range(SLOTS)))

    def lend(self) -> tuple[Slot, Array] | None:
        """A free slot and its bytes, if there is one. It is free again when the last array that lies in it is gone."""
        try:
            number = self._free.pop()
        except IndexError:
            return None
        room = _room(self._map, number)
        weakref.finalize(room, self._free.append, number)
        return Slot(self.file.fileno(), number), room


def packed(answer: object, slot: Slot) -> Packed:
    """In a child. Arrays that do not fit in the slot stay in the pickle."""
    room, spans = _room(_mapped(slot.descriptor), slot.number), list[slice]()

    def stays(buffer: pickle.PickleBuffer) -> bool:
        start, own = spans[-1].stop + -spans[-1].stop % _ALIGNED if spans else 0, buffer.raw()
        if start + len(own) > SLOT:
            return True
        spans.append(slice(start, start + len(own)))
        room[spans[-1]] = own
        return False

    return Packed(pickle.dumps(answer, 5, buffer_callback=stays), spans)


@cache
def _mapped(descriptor: int) -> mmap.mmap:
    return mmap.mmap(descriptor, 0)


def _room(memory: mmap.mmap, number: int) -> Array:
    return np.frombuffer(memory, np.uint8, SLOT, number * SLOT)
