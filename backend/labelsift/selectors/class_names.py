"""Read the class names that someone typed, and tell a slip of the pen from another name."""

import difflib
import re
from collections.abc import Sequence

from labelsift.core import InputError, listed

SLIPS = 2  # a name that is within this many letters of a class is taken for a misspelling of it


def named_classes(typed: str | None, classes: Sequence[str]) -> list[str]:
    """The names between the commas, each spelt as in `classes` if it is one. A class may have commas of its own."""
    spellings = {_plain(name): name for name in classes} | {name: name for name in classes}
    pieces, names = (typed or "").split(","), []
    longest = 1 + max((name.count(",") for name in classes), default=0)
    while pieces:
        for count in range(min(longest, len(pieces)), 0, -1):
            text = ",".join(pieces[:count]).strip()
            if name := spellings.get(text) or spellings.get(_plain(text)):
                break
        names.append(name or text)
        del pieces[:count]
    return list(dict.fromkeys(filter(None, names)))


def require_classes(typed: str | None, classes: Sequence[str], *, complete: bool) -> None:
    """Refuse a name that is none of `classes`. Unless those are `complete`, only one that looks misspelt."""
    spellings = {_plain(name): name for name in classes}
    for name in named_classes(typed, classes):
        if name in classes:
            continue
        close = difflib.get_close_matches(_plain(name), spellings, 3)
        if complete or (close and _is_slip(_plain(name), close[0])):
            guess = f" Did you mean {' or '.join(repr(spellings[one]) for one in close)}?" if close else ""
            new = "" if complete else " If it is a new class, label one example of it, or describe it in other words."
            raise InputError(f"There is no class {name!r} to seek.{guess} The classes are: {listed(classes)}.{new}")


def _plain(name: str) -> str:
    return re.sub(r"(?<=\w)[\s_-]+(?=\w)|(?<=,)\s+", "", name.casefold())


def _is_slip(typed: str, name: str) -> bool:
    """Names that differ in a number, as `type 1` and `type 2` do, are different classes."""
    matcher = difflib.SequenceMatcher(None, typed, name)
    wrong = max(len(typed), len(name)) - sum(block.size for block in matcher.get_matching_blocks())
    return wrong <= SLIPS and matcher.ratio() >= 0.75 and re.findall(r"\d+", typed) == re.findall(r"\d+", name)
