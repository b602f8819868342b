"""An array cache in which release 0.1.0 may have stored wrong rows: those of long texts, of which it read the start.

A key does not tell how long its text is. So all that such a cache holds when it is first opened is in doubt, and
counts as absent until it is trusted or stored anew.
"""

import json
import sqlite3
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

import numpy as np

from labelsift.core import Array
from labelsift.store.arrays import ArrayCache

T = TypeVar("T")


class DoubtedCache(ArrayCache):
    def doubted(self, keys: Sequence[str]) -> Array:
        """For each key, whether it is stored and in doubt."""

        def read(db: sqlite3.Connection) -> Array:
            found = np.zeros(len(keys), bool)
            if _has_doubts(db):
                query = "SELECT asked.key FROM json_each(?) AS asked CROSS JOIN doubted ON doubted.key = asked.value"
                found[[row for (row,) in db.execute(query, [json.dumps(keys)])]] = True
            return found

        return self._using(read)

    def trust(self, keys: Sequence[str]) -> None:
        query = "DELETE FROM doubted WHERE key IN (SELECT value FROM json_each(?))"
        self._using(lambda db: _has_doubts(db) and db.execute(query, [json.dumps(keys)]))

    def holds(self, keys: Sequence[str]) -> Array:
        return np.asarray(~self.doubted(keys) & super().holds(keys))

    def put(self, keys: Sequence[str], arrays: Mapping[str, Array]) -> None:
        super().put(keys, arrays)
        self.trust(keys)

    def get(self, name: str, keys: Sequence[str]) -> Array:
        if (doubted := self.doubted(keys)).any():
            raise KeyError(keys[int(doubted.argmax())])
        return super().get(name, keys)

    def fill(self, name: str, keys: Sequence[str], into: Array) -> Array:
        return np.asarray(~self.doubted(keys) & super().fill(name, keys, into))

    def _run(self, action: Callable[[sqlite3.Connection], T]) -> T:
        def listed(db: sqlite3.Connection) -> bool:
            return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name = 'doubted'").fetchone())

        def with_doubts(db: sqlite3.Connection) -> T:
            if not listed(db):
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    if not listed(db):  # another process may have been quicker
                        db.execute("CREATE TABLE doubted (key TEXT PRIMARY KEY) WITHOUT ROWID")
                        db.execute("INSERT INTO doubted SELECT key FROM places")
            return action(db)

        return super()._run(with_doubts)


def _has_doubts(db: sqlite3.Connection) -> bool:
    return bool(db.execute("SELECT 1 FROM doubted LIMIT 1").fetchone())
