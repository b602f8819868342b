"""CSV, JSON and JSON Lines, as people and spreadsheets save them, into plain records."""

import csv
import gzip
import io
import json
import logging
import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

import chardet

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.rows import Records
from labelsift_connectors.label_studio.export import flatten_export, is_export

log = logging.getLogger("labelsift.files")
MAX_BYTES = 2 * 2**30
TITLE_ROWS = 20
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_DELIMITERS = (",", ";", "\t", "|")


def read_records(path: Path, columns: Columns) -> tuple[Records, str | None]:
    """With the delimiter, if it is a CSV file."""
    text = _text(_contents(path), path)
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("[", "{")):
        return _json(text, path, columns), None
    csv.field_size_limit(2**31 - 1)
    delimiter, start = _layout(text, columns)
    return _csv(text, path, delimiter, start), delimiter


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        if stream.seekable() and file.seekable():  # measured first, so that a refusal takes no memory
            stream.seek(MAX_BYTES)
            if stream.read(1):
                raise InputError(f"{path} holds more than {MAX_BYTES >> 30} GB. Split it.")
            stream.seek(0)
        return stream.read()


def _text(data: bytes, path: Path) -> str:
    """Decode a table. Almost any bytes pass for Windows-1252, so that reading is announced with a sample to check."""
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    with suppress(UnicodeDecodeError):
        if encoding and "\0" not in (text := data.decode(encoding).rstrip("\x1a\0")):
            if encoding == "Windows-1252" and (odd := re.search(r"[^\0-\x7f]", text)):
                sample = text[max(odd.start() - 15, 0) : odd.end() + 15]
                log.warning("%s is read as Windows-1252: %r. If that looks wrong, save it as UTF-8.", path, sample)
            return text
    raise InputError(f"{path} is not plain text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.")


def _json(text: str, path: Path, columns: Columns) -> Records:
    """One value, or any number of them one after another."""
    decoder, values, at = json.JSONDecoder(), [], 0
    try:
        while at < len(text):
            if text[at].isspace():
                at += 1
            else:
                value, at = decoder.raw_decode(text, at)
                values.append(value)
    except json.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON at line {error.lineno}: {error.msg}. Mend that line.") from None
    except (RecursionError, ValueError):
        raise InputError(
            f"{path} is nested too deeply, or holds a huge number. Give a list of plain records."
        ) from None
    items = values[0] if len(values) == 1 and isinstance(values[0], list) else values
    if is_export(items):
        return flatten_export(items, columns.label or "label")
    if not all(isinstance(item, dict | str) for item in items):
        raise InputError(f'{path} must hold records such as {{"text": "…", "label": "…"}}.')
    return [{"text": item} if isinstance(item, str) else item for item in items]


def _csv(text: str, path: Path, delimiter: str, start: int) -> Records:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        raise InputError(
            f"{path} has a stray or unclosed quote by line {reader.line_num} ({error}). Mend it."
        ) from None
    rows = [(line, row) for line, row in rows[start:] if any(cell.strip() for cell in row)]
    if not rows:
        return []
    header = [name.strip() for name in rows[0][1]]
    if twice := [name for name in header if name and [plain(other) for other in header].count(plain(name)) > 1]:
        raise InputError(f"{path} has two columns called {twice[0]!r}. Rename one.")
    for line, row in rows:
        if any(cell.strip() for cell in row[len(header) :]):
            raise InputError(
                f"Line {line} of {path} has more cells than the header. Quote any text that holds {delimiter!r}."
            )
    first, *others = (cell.strip() for cell in rows[-1][1])
    if first.casefold() in ("total", "totals", "sum") and sum(cell[-1:].isdigit() for cell in others) > 1:
        rows.pop()
    body = (row for _, row in rows[1:] if [cell.strip() for cell in row] != header)  # joined files repeat the header
    return [{name: cell for name, cell in zip(header, row, strict=False) if name} for row in body]


def _layout(text: str, columns: Columns) -> tuple[str, int]:
    """The delimiter and the header's row: the first row that names the most kinds of column that we know.

    If none names one, it is the first row of several cells, unless that holds a number.
    """
    best, roles = ((-1, False, 0, 0), ",", 0), columns.roles()
    for delimiter in _DELIMITERS:
        reader = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        rows = [[plain(cell) for cell in row if cell.strip()] for row in islice(reader, TITLE_ROWS)]
        first = next((row for row in rows if len(row) > 1), None)
        for number, row in enumerate(rows):
            known = len({roles[cell] for cell in row if cell in roles})
            under_title = not known and row is first and not any(cell.lstrip("+-.,")[:1].isdigit() for cell in row)
            if (merit := (known, under_title, -number, len(row))) > best[0]:
                best = merit, delimiter, number
    return best[1:]
