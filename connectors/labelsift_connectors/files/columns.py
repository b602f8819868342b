"""Which column holds what, and the numbers in a column."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import filterfalse
from pathlib import Path
from typing import Any

from labelsift_connectors import fields
from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.label_studio.inputs import Input

TEXT = ("text", "sentence", "content", "body", "message", "review", "utterance", "comment", "$undefined$")
IMAGE = ("image", "img", "image_url", "image_path", "path", "file", "filename", "file_name")
CLASS = ("label", "labels", "class", "category", "choice", "intent", "sentiment", "target")
TAGS = ("tags", "ner_tags")
LABEL = (*CLASS, "expected", "rating", *TAGS, "entities", "answers", "answer")

CODES = 12  # a column with up to this many different whole numbers may hold names of categories
_DECIMAL_COMMA = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([. ]\d{3})+)?(,\d+)?([eE][-+]?\d+)?")
_DECIMAL_POINT = re.compile(r"[-+]?(\d+|[1-9]\d{0,2}([, ']\d{3})+)?(\.\d+)?([eE][-+]?\d+)?")
_TIDY = re.compile(r"-?[0-9.,]*")
_WITH_UNIT = re.compile(
    r"([$€£¥])? ?([-+]?\d(?:[\d.,' ]*\d)?) ?([$€£¥%]|°[cf]|[km]?g|[kcm]?m|m?[sl]|min|h|hz|v|w|kwh|[kmg]b)?",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Columns:
    """Names that the user gave; the others are found by their usual names."""

    content: str | None = None
    """One column, or several with commas between. `NAME:MEDIUM` also says what it holds."""
    label: str | None = None
    id: str | None = None
    inputs: tuple[str, ...] = ()
    output: str | None = None
    kind: str | None = None
    pool: bool = False
    """The file is one to rank, so its labels are not read."""
    root: Path | None = None
    """A folder that files may lie in, beside the table's own."""
    wanted: tuple[Input, ...] = ()
    """The inputs of the project, or of the other file, that this file goes with."""
    control: str | None = None
    """That of the project. A column of its name holds the label, if none has a usual name."""

    @property
    def usual_labels(self) -> tuple[str, ...]:
        is_own = self.control and plain(self.control) not in map(plain, self.content_names)
        return (*LABEL, plain(self.control or "")) if is_own else LABEL

    @property
    def content_names(self) -> list[str]:
        """Whatever the user or the project may mean for a column of content, before the table is known."""
        given = [self.content or "", *re.split("[,:]", self.content or "")]
        return list(filter(None, (*given, *(name for one in self.wanted for name in one.fields))))

    def roles(self) -> dict[str, str]:
        """The role, such as content or label, of each column name that we know."""
        usual = {
            "content": (*self.content_names, *TEXT, *IMAGE, "context", "question"),
            "label": (self.label, *self.usual_labels),
            "id": (self.id, "id"),
            "output": (self.output, *fields.OUTPUTS),
        }
        named = {plain(name): role for role, names in usual.items() for name in names if name}
        return named | {plain(name): name for name in self.inputs}


def pick(names: Sequence[str], given: str | None, usual: tuple[str, ...]) -> str | None:
    return next((name for name in ([plain(given)] if given else usual) if name in names), None)


def _tidied(cell: str) -> str:
    """Blank out a spreadsheet's errors, such as #DIV/0!, and write the negative numbers (5) and 5- as -5."""
    if _TIDY.fullmatch(cell):  # nearly all are, and what follows is slow
        return cell
    text = " ".join(unicodedata.normalize("NFKC", cell).replace("\u2212", "-").split())
    if re.fullmatch(r"#[A-Z/0]+[!?]|[-+]?(?i:inf|infinity)", text):
        return ""
    return re.sub(r"^\(([\d.,' ]+)\)$|^([\d.,' ]+)-$", r"-\1\2", text)


def without_unit(texts: list[Any], where: str) -> list[Any]:
    """Take off a unit or a currency, if every cell has the same."""
    found = {}
    for cell in (str(text) for text in texts if not fields.is_blank(text)):
        if not ((match := _WITH_UNIT.fullmatch(cell)) and (match[1] or match[3])):
            return texts
        found[cell] = match
    units = sorted({match[1] or match[3] for match in found.values()})
    if len(found) > CODES and len(units) > 1:
        raise InputError(f"The numbers in {where} have several units: {', '.join(units)}. Convert them to one.")
    if len(units) != 1:
        return texts
    return [found[text][2] if str(text) in found else text for text in texts]


def _written(texts: Sequence[Any]) -> set[str]:
    return set(filterfalse(fields.is_blank, {text for text in texts if isinstance(text, str)}))


def _styles(written: set[str]) -> tuple[bool, bool]:
    """Whether all may be numbers with decimal points, and whether with decimal commas."""
    return all(map(_DECIMAL_POINT.fullmatch, written)), all(map(_DECIMAL_COMMA.fullmatch, written))


def is_written_number(cell: str) -> bool:
    """In either style."""
    return any(_styles({_tidied(cell)}))


def decimal_marks(columns: Iterable[Sequence[Any]], *, semicolons: bool) -> str:
    """The marks that a table may use for decimals: those that some column proves, or else those that suit it."""
    proven = {_styles(_written([_tidied(cell) for cell in cells if isinstance(cell, str)])) for cells in columns}
    return "." * ((True, False) in proven) + "," * ((False, True) in proven) or (".," if semicolons else "")


def with_numbers(cells: Sequence[Any], where: str, table_marks: Callable[[], str]) -> list[Any]:
    """The cells as numbers and None, if all are written in one style; otherwise as they are.

    Where both styles fit, as for 12.000, the table's `decimal_marks` decide.
    """
    texts = without_unit([_tidied(cell) if isinstance(cell, str) else cell for cell in cells], where)
    point, comma = _styles(written := _written(texts))
    if point and comma and (doubtful := min((text for text in written if {".", ","} & set(text)), default=None)):
        used = table_marks() or (".," if any("," in text for text in written) else ".")
        if len(used) > 1:
            raise InputError(
                f"In {where}, the mark in {doubtful} may stand for decimals or thousands. Save it with commas between"
                " cells, decimal points and no marks for thousands."
            )
        point = used == "."
    if not point and not comma:
        numeric = {text for text in written if _DECIMAL_POINT.fullmatch(text) or _DECIMAL_COMMA.fullmatch(text)}
        stored = {f"{cell:.15g}" for cell in cells if type(cell) in (int, float)}  # in JSON or a workbook
        every = numeric | stored
        if len(every) > len(written - numeric) and (len(every) > CODES or not all(map(str.isdecimal, every))):
            odd = min(written - numeric or {text for text in numeric if "," in text})
            raise InputError(
                f"In {where}, {odd!r} is not a number written as the others are. Correct it, or leave it blank."
            )
        return list(cells)
    marks = str.maketrans("", "", ", '") if point else str.maketrans(",", ".", ". ")
    return [fields.number(text.translate(marks) if isinstance(text, str) else text) for text in texts]
