"""CSV, JSON and JSON Lines, as people and programs save them."""

import csv
import gzip
import io
import json
import logging
import re
from contextlib import suppress
from itertools import islice, pairwise
from pathlib import Path

import chardet

from labelsift_connectors.errors import InputError
from labelsift_connectors.files.columns import Columns
from labelsift_connectors.files.grids import TITLE_ROWS, Header, find_header, records_under
from labelsift_connectors.files.rows import Table

log = logging.getLogger("labelsift.files")
MAX_BYTES = 2 * 2**30
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252")
_DELIMITERS = (",", ";", "\t", "|")
_OFFSETS = re.compile(r"""[\[(]\d+, ?\d+, ?["']|start(_offset)?["']+:""")
_FENCE = re.compile(r"\s*```[\w ]*(?=[\r\n])")


def read_text_table(path: Path, columns: Columns) -> Table:
    text = unfenced(decoded(_contents(path), path))
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix == ".conll" or text.startswith("-DOCSTART-"):
        raise InputError(
            f"{path} is in the CoNLL format, which has lost the tasks' ids and the spacing of their texts. Export"
            " JSON or CSV, or give JSON Lines with `tokens` and `tags`."
        )
    if suffix in (".json", ".jsonl", ".ndjson") or (suffix not in (".csv", ".tsv") and text.lstrip()[:1] in ("[", "{")):
        return json_table(text, path)
    return _csv(text, path, columns)


def _contents(path: Path) -> bytes:
    with path.open("rb") as file:
        stream = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
        if stream.seekable() and file.seekable():  # measured first, so that a refusal takes no memory
            stream.seek(MAX_BYTES)
            if stream.read(1):
                raise InputError(f"{path} holds more than {MAX_BYTES >> 30} GB. Split it.")
            stream.seek(0)
        return stream.read()


def decoded(data: bytes, path: Path) -> str:
    """Decode a table. Almost any bytes pass for Windows-1252, so that reading is announced with a sample to check."""
    encoding = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)["encoding"]
    with suppress(UnicodeDecodeError):
        if encoding and "\0" not in (text := data.decode(encoding).rstrip("\x1a\0")):
            if encoding == "Windows-1252" and (odd := re.search(r"[^\0-\x7f]", text)):
                sample = text[max(odd.start() - 15, 0) : odd.end() + 15]
                log.warning("%s is read as Windows-1252: %r. If that looks wrong, save it as UTF-8.", path, sample)
            return text
    raise InputError(
        f"{path} is not plain text in UTF-8, UTF-16 or Windows-1252, or it holds a NUL or many control characters,"
        " such as colour codes. Save it as UTF-8, without those."
    )


def unfenced(text: str) -> str:
    """Without the Markdown fence around a table that was copied from a chat. Line numbers stay as they are."""
    if not (fence := _FENCE.match(text)):
        return text
    return "\n" * fence[0].count("\n") + text[fence.end() :].rstrip().removesuffix("```")


def json_table(text: str, path: Path) -> Table:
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
    if not all(isinstance(item, dict | str) for item in items):
        raise InputError(f'{path} must hold records such as {{"text": "…", "label": "…"}}.')
    return Table([{"text": item} if isinstance(item, str) else item for item in items])


def _csv(text: str, path: Path, columns: Columns) -> Table:
    """The delimiter is the one that gives the likeliest header."""
    csv.field_size_limit(2**31 - 1)

    def header_with(delimiter: str) -> Header:
        top = csv.reader(io.StringIO(text[:100_000], newline=""), delimiter=delimiter, skipinitialspace=True)
        return find_header(list(islice(top, TITLE_ROWS)), columns)

    delimiter = max(_DELIMITERS, key=header_with)
    header, lines = header_with(delimiter), _cells(text, delimiter, path)
    rows = lines[header.row :]
    for line, row in rows:
        if any(cell.strip() for cell in row[len(rows[0][1]) :]):
            raise InputError(
                f"Line {line} of {path} has more cells than the header. Quote any text that holds {delimiter!r}."
            )
    return Table(records_under([row for _, row in lines], header, path), semicolons=delimiter == ";")


def _cells(text: str, delimiter: str, path: Path) -> list[tuple[int, list[str]]]:
    """Each row, with the number of its last line."""
    spaced = not _counts_spaces(text, delimiter)
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=spaced, strict=True)
    try:
        rows = [(reader.line_num, row) for row in reader]
    except csv.Error as error:
        if unquoted := _parted_by_tabs(text, delimiter):
            return unquoted
        raise InputError(
            f"{path} has a stray or unclosed quote by line {reader.line_num} ({error}). Mend it."
        ) from None
    for (before, _), (last, row) in pairwise([(0, []), *rows]):
        lines = delimiter.join(row).splitlines() if last > before + 2 else []
        if len(row) > 1 and {line.count(delimiter) for line in lines} == {len(row) - 1}:
            said = "Lines %d to %d of %s look like rows, but a quote makes them one task. If that is wrong, mend it."
            log.warning(said, before + 1, last, path)
            break
    return rows


def _counts_spaces(text: str, delimiter: str) -> bool:
    """A space after a delimiter is the typist's, unless a program has written offsets into the table's texts."""
    rows = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if _OFFSETS.search(text) else ()
    starts = {cell[0] for row in rows for cell in row if cell.lstrip()[:1] in "[{" and _OFFSETS.search(cell)}
    return bool(starts) and " " not in starts


def _parted_by_tabs(text: str, delimiter: str) -> list[tuple[int, list[str]]]:
    """Many TSV files quote nothing, so a quote is part of its text. Empty unless all lines then have as many cells."""
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, quoting=csv.QUOTE_NONE)
    rows = list(enumerate(reader, 1)) if delimiter == "\t" and not text.lstrip().startswith('"') else []
    return rows if len({len(row) for _, row in rows if row}) == 1 else []
