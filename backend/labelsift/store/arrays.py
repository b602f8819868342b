"""A cache of named arrays, one row for each content key."""

import hashlib
import json
import logging
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import TypeVar

import numpy as np

from labelsift.types import Array

T = TypeVar("T")
log = logging.getLogger(__name__)
_SCHEMA = """
PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL;
CREATE TABLE IF NOT EXISTS layouts (name TEXT PRIMARY KEY, dtype TEXT, shape TEXT);
CREATE TABLE IF NOT EXISTS cells (key TEXT, name TEXT, data BLOB, PRIMARY KEY (key, name));
"""


class DamagedError(Exception):
    """A cell is not as it was stored."""


def ragged(rows: Sequence[Array]) -> Array:
    """Rows of different lengths as one array, which the cache takes and gives back like any other."""
    array = np.empty(len(rows), object)
    for position, row in enumerate(rows):
        array[position] = row
    return array


class ArrayCache:
    """One SQLite file for each `identity`, so a batch is stored whole or not at all."""

    def __init__(self, folder: Path, identity: str) -> None:
        self.path = folder / "arrays" / f"{hashlib.sha256(identity.encode()).hexdigest()[:24]}.db"

    def missing(self, keys: Sequence[str]) -> set[str]:
        def find(db: sqlite3.Connection) -> set[str]:
            return set(keys) - {key for key, _ in _select(db, "SELECT key, name FROM cells WHERE", keys)}

        return self._using(find)

    def delete(self) -> None:
        for file in self.path.parent.glob(f"{self.path.name}*"):
            file.unlink(missing_ok=True)

    def drop_others(self) -> None:
        """Delete the caches of all other identities in this folder."""
        for file in self.path.parent.glob("*.db*"):
            if not file.name.startswith(self.path.name):
                file.unlink(missing_ok=True)

    def names(self) -> list[str]:
        return self._using(lambda db: [row[0] for row in db.execute("SELECT name FROM layouts ORDER BY rowid")])

    def put(self, keys: Sequence[str], arrays: Mapping[str, Array]) -> None:
        def write(db: sqlite3.Connection) -> None:
            for name, array in arrays.items():
                shape = (-1, *array[0].shape[1:]) if array.dtype == object else array.shape[1:]
                layout = (name, array[0].dtype.str, json.dumps(shape))
                db.execute("INSERT OR IGNORE INTO layouts VALUES (?, ?, ?)", layout)
                cells = ((key, name, _sealed(row.tobytes())) for key, row in zip(keys, array, strict=True))
                db.executemany("INSERT OR REPLACE INTO cells VALUES (?, ?, ?)", cells)

        self._using(write)

    def get(self, name: str, keys: Sequence[str]) -> Array:
        """The rows of `keys`, in order. Raises `KeyError` if one is not stored."""

        def read(db: sqlite3.Connection) -> Array:
            layouts = {row[0]: row[1:] for row in db.execute("SELECT name, dtype, shape FROM layouts")}
            dtype, shape = layouts[name]
            found = _select(db, "SELECT key, data FROM cells WHERE name = ? AND", keys, name)
            cells = {key: _opened(data) for key, data in found}
            if json.loads(shape)[:1] == [-1]:
                return ragged([np.frombuffer(cells[key], dtype).reshape(json.loads(shape)) for key in keys])
            data = bytearray().join(cells[key] for key in keys)
            return np.frombuffer(data, dtype).reshape(len(keys), *json.loads(shape))

        return self._using(read)

    def _using(self, action: Callable[[sqlite3.Connection], T]) -> T:
        try:
            return self._run(action)
        except (sqlite3.DatabaseError, DamagedError) as error:
            if isinstance(error, sqlite3.Error) and error.sqlite_errorcode % 256 not in (
                sqlite3.SQLITE_CORRUPT,
                sqlite3.SQLITE_NOTADB,
            ):
                raise
            log.warning("The cache %s is damaged and will be rebuilt.", self.path.name)
            self.delete()
            return self._run(action)

    def _run(self, action: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
            db.executescript(_SCHEMA)
            return action(db)


def _select(db: sqlite3.Connection, query: str, keys: Sequence[str], *before: str) -> Iterator[tuple[str, bytes]]:
    for start in range(0, len(keys), 900):
        part = keys[start : start + 900]
        yield from db.execute(f"{query} key IN ({','.join('?' * len(part))})", (*before, *part)).fetchall()


def _sealed(data: bytes) -> bytes:
    """SQLite notices damage only to its own structure."""
    return data + zlib.crc32(data).to_bytes(4)


def _opened(cell: bytes) -> bytes:
    if not isinstance(cell, bytes) or _sealed(cell[:-4]) != cell:
        raise DamagedError
    return cell[:-4]
