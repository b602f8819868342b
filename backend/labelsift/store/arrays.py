"""A cache of named arrays, one row for each content key.

Rows that were stored together lie together in blocks, so a whole column is read in a few long runs. A key's place is
its block's number times `ROWS`, plus its row there.
"""

import hashlib
import json
import logging
import math
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from copy import copy
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from labelsift.core import Array

T = TypeVar("T")
log = logging.getLogger(__name__)

ROWS, BYTES = 256, 2**17  # the most in a block, unless one row is larger
ASKED = 100_000  # keys looked up in one query
_SCHEMA = """
PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL; PRAGMA cache_size=-16384;
CREATE TABLE IF NOT EXISTS layouts (name TEXT PRIMARY KEY, dtype TEXT, shape TEXT);
CREATE TABLE IF NOT EXISTS places (key TEXT PRIMARY KEY, place INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS blocks (number INTEGER, name TEXT, seal INTEGER, heads, data, PRIMARY KEY (number, name));
"""
_DAMAGE_CODES = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)  # the last: a column is missing
_HEAD = np.dtype([("key", "<u4"), ("size", "<u8")])  # of each row: its key's checksum, and its count of values


class DamagedError(Exception):
    """A block is not as it was stored. SQLite notices damage only to its own structure."""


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

    def holds(self, keys: Sequence[str]) -> Array:
        """For each key, whether it is stored."""
        return self._using(lambda db: np.asarray(_places(db, keys) >= 0))

    def delete(self) -> None:
        for file in self.path.parent.glob(f"{self.path.name}*"):
            file.unlink(missing_ok=True)

    def drop_others(self) -> None:
        """Delete the caches of all other identities in this folder."""
        for file in self.path.parent.glob("*.db*"):
            if not file.name.startswith(self.path.name):
                file.unlink(missing_ok=True)

    def trim(self, most_bytes: int) -> None:
        """Forget the oldest rows until the rest fit. SQLite reuses their space, so the file stops growing."""

        def forget(db: sqlite3.Connection) -> None:
            db.execute("BEGIN IMMEDIATE")
            sizes = db.execute("SELECT number, length(data) FROM blocks").fetchall()
            numbers, lengths = np.array(sorted(sizes, reverse=True), int).reshape(-1, 2).T
            if len(excess := numbers[np.cumsum(lengths) > most_bytes]):
                db.execute("DELETE FROM places WHERE place < ?", [(excess.item(0) + 1) * ROWS])
                db.execute("DELETE FROM blocks WHERE number <= ?", [excess.item(0)])

        self._using(forget)

    def crowd_out(self, name: str, most_bytes: int) -> None:
        """Delete other caches that hold arrays of that name, the stalest first, until they fit beside this one."""
        with suppress(FileNotFoundError):  # another process is deleting too
            total = self.path.stat().st_size
            for path in sorted(set(self.path.parent.glob("*.db")) - {self.path}, key=os.path.getmtime, reverse=True):
                other = copy(self)
                other.path = path
                if name in other.names() and (total := total + path.stat().st_size) > most_bytes:
                    other.delete()

    def names(self) -> list[str]:
        return list(self._using(_layouts))

    def put(self, keys: Sequence[str], arrays: Mapping[str, Array]) -> None:
        """Store a row of each array under each key. Give all of a key's arrays at once: a later call replaces them."""
        sizes = {name: _sizes(array) for name, array in arrays.items()}
        widest = max(sizes[name].mean() * array[0].itemsize for name, array in arrays.items())
        step, heads = int(np.clip(BYTES // max(widest, 1), 1, ROWS)), np.zeros(len(keys), _HEAD)
        heads["key"], (blocks, rows) = _checksums(keys), np.divmod(np.arange(len(keys)), step)

        def write(db: sqlite3.Connection) -> None:
            db.execute("BEGIN IMMEDIATE")
            [first] = db.execute("SELECT coalesce(max(number) + 1, 0) FROM blocks").fetchone()
            for name, array in arrays.items():
                shape = (-1, *array[0].shape[1:]) if array.dtype == object else array.shape[1:]
                layout = (name, array[0].dtype.str, json.dumps(shape))
                db.execute("INSERT OR IGNORE INTO layouts VALUES (?, ?, ?)", layout)
                heads["size"] = sizes[name]
                for number, at in enumerate(range(0, len(keys), step), first):
                    part, head = array[at : at + step], heads[at : at + step].tobytes()
                    data = b"".join(row.tobytes() for row in part) if array.dtype == object else part.tobytes()
                    block = (number, name, zlib.crc32(data, zlib.crc32(head)), head, data)
                    db.execute("INSERT INTO blocks VALUES (?, ?, ?, ?, ?)", block)
            places = dict(zip(keys, ((first + blocks) * ROWS + rows).tolist(), strict=True))
            db.execute("INSERT OR REPLACE INTO places SELECT key, value FROM json_each(?)", [json.dumps(places)])

        self._using(write)

    def get(self, name: str, keys: Sequence[str]) -> Array:
        """The rows of `keys`, in order. Raises `KeyError` if one is not stored."""

        def read(db: sqlite3.Connection) -> Array:
            (dtype, shape), places = _layouts(db)[name], _places(db, keys)
            if (places < 0).any():
                raise KeyError(keys[int(places.argmin())])
            result = np.empty(len(keys), object) if shape[:1] == [-1] else np.empty((len(keys), *shape), dtype)
            _copy(db, name, keys, places, result)
            return result

        return self._using(read)

    def fill(self, name: str, keys: Sequence[str], into: Array) -> Array:
        """Copy the stored rows of `keys` to the same positions of `into`, and tell which those are."""

        def read(db: sqlite3.Connection) -> Array:
            if (held := np.asarray((places := _places(db, keys)) >= 0)).any():
                _copy(db, name, keys, places, into)
            return held

        return self._using(read)

    def _using(self, action: Callable[[sqlite3.Connection], T]) -> T:
        """Run `action` on the file. If the file turns out damaged, empty it and run `action` once more."""
        try:
            return self._run(action)
        except (sqlite3.DatabaseError, DamagedError) as error:
            code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_CORRUPT) % 256
            if isinstance(error, sqlite3.ProgrammingError) or code not in _DAMAGE_CODES:
                raise
            log.warning("The cache %s is damaged and will be rebuilt.", self.path.name)
            self.delete()
            return self._run(action)

    def _run(self, action: Callable[[sqlite3.Connection], T]) -> T:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(self.path, timeout=60)) as db, db:
            db.executescript(_SCHEMA)
            return action(db)


@contextmanager
def _parsing() -> Iterator[None]:
    """Around code that reads stored values only: if those do not parse, the file is at fault and not the caller."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise DamagedError from error


def _places(db: sqlite3.Connection, keys: Sequence[str]) -> Array:
    """−1 for a key that is not stored. Keys and places travel as JSON, which is much quicker than row by row."""
    query = "SELECT json_group_array(asked.key), json_group_array(place) FROM json_each(?) AS asked"
    places = np.full(len(keys), -1)
    for at in range(0, len(keys), ASKED):
        asked = json.dumps(keys[at : at + ASKED])
        rows, found = db.execute(f"{query} CROSS JOIN places ON places.key = asked.value", [asked]).fetchone()
        with _parsing():
            places[at + np.array(json.loads(rows), int)] = json.loads(found)
    return places


@_parsing()
def _layouts(db: sqlite3.Connection) -> dict[str, tuple[np.dtype[Any], list[int]]]:
    query = "SELECT name, dtype, shape FROM layouts ORDER BY rowid"
    return {name: (np.dtype(dtype), list(map(int, json.loads(shape)))) for name, dtype, shape in db.execute(query)}


def _copy(db: sqlite3.Connection, name: str, keys: Sequence[str], places: Array, into: Array) -> None:
    """Each block is read once, and checked before any of it is copied."""
    (dtype, shape), checksums = _layouts(db)[name], _checksums(keys)
    order = np.argsort(places)[np.count_nonzero(places < 0) :]
    numbers, starts = np.unique(places[order] // ROWS, return_index=True)
    for number, wanted in zip(numbers.tolist(), np.split(order, starts)[1:], strict=True):
        (heads, values), rows = _block(db, number, name, dtype, shape), places[wanted] % ROWS
        if rows[-1] >= len(heads) or (heads["key"][rows] != checksums[wanted]).any():
            raise DamagedError
        if into.dtype == object:
            lengths = heads["size"] // math.prod(shape[1:])
            spans = zip(np.cumsum(lengths)[rows], lengths[rows], strict=True)
            into[wanted] = ragged([values[end - length : end].copy() for end, length in spans])
        else:
            into[wanted] = values[rows]


@_parsing()
def _block(db: sqlite3.Connection, number: int, name: str, dtype: Any, shape: list[int]) -> tuple[Array, Array]:
    query = "SELECT seal, heads, data FROM blocks WHERE number = ? AND name = ?"
    seal, heads, data = db.execute(query, (number, name)).fetchone() or (None, b"", b"")
    if zlib.crc32(data, zlib.crc32(heads)) != seal:
        raise DamagedError
    heads, values = np.frombuffer(heads, _HEAD), np.frombuffer(data, dtype)
    return heads, values.reshape(shape if shape[:1] == [-1] else (len(heads), *shape))


def _sizes(array: Array) -> Array:
    return np.array([row.size for row in array]) if array.dtype == object else np.full(len(array), array[0].size)


def _checksums(keys: Sequence[str]) -> Array:
    return np.fromiter(map(zlib.crc32, map(str.encode, keys)), np.uint32, len(keys))
