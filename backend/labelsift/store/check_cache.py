"""Keep what checks work out for each task from one cycle to the next."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress
from pathlib import Path

import numpy as np
from filelock import FileLock

from labelsift.core import Array
from labelsift.store.arrays import ArrayCache


@dataclass(frozen=True)
class CheckCache:
    """Each name keeps only its latest `identity`, so the folder does not grow as labels come in."""

    folder: Path

    def __call__(self, name: str, identity: str, keys: Sequence[str], compute: Callable[[Array], Array]) -> Array:
        """A row for each key. `compute` gets the positions of the keys that are not cached yet."""
        cache = ArrayCache(self.folder / name, identity)
        self.folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.folder / f"{name}.lock")  # another run may drop this cache for its own
        with lock:
            cache.drop_others()
            new = ~cache.holds(keys)
            try:
                old = None if new.all() else cache.get(name, list(compress(keys, (~new).tolist())))
            except KeyError:  # it was damaged
                old, new[:] = None, True
        if old is not None and not new.any():
            return old
        fresh = compute(np.flatnonzero(new))
        with lock:
            cache.put(list(compress(keys, new.tolist())), {name: fresh})
        values = np.empty((len(keys), *fresh.shape[1:]), fresh.dtype)
        values[new] = fresh
        if old is not None:
            values[~new] = old
        return values
