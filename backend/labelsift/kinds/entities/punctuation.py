"""Which punctuation belongs to entities, as the labels show it: the # of a hashtag may, and a full stop seldom does."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from labelsift.core import Array

SEPARATORS = frozenset(map(ord, ",;\u060c\u061b\u3001\uff0c\uff1b"))  # of lists, also in Arabic and Chinese
NO_MARK = -1


def marks_of(text: str, words: Array) -> Array:
    """For each word, its first code point if that is punctuation."""
    letters = (text[start : start + 1] for start in words[:, 0].tolist())
    return np.array([ord(one) if one and _is_mark(one) else NO_MARK for one in letters], np.int32)


def _is_mark(letter: str) -> bool:
    return unicodedata.category(letter)[0] == "P" or letter in "<>|=~^`"


@dataclass(frozen=True, eq=False)
class Punctuation:
    """Code points."""

    opening: Array
    """Those that begin an entity more often than they stand before one."""
    closing: Array
    """Those that end an entity more often than they follow one."""
    within: Array
    """Those that any entity holds."""

    @classmethod
    def learned(cls, marks: Sequence[Array], entities: Sequence[Iterable[tuple[int, int, int]]]) -> Self:
        """From each task's `marks_of`, and the first word, last word and class of its entities."""
        opening, closing, within = Counter[int](), Counter[int](), Counter[int]()
        for own, spans in zip(marks, entities, strict=True):
            padded = [*own.tolist(), NO_MARK]
            for first, last, _ in spans:
                within.update(padded[first : last + 1])
                for counts, edge, beside in ((opening, first, first - 1), (closing, last, last + 1)):
                    counts[padded[edge]] += 1
                    counts[padded[beside]] -= padded[edge] == NO_MARK
        return cls(*(np.array(sorted({NO_MARK, *+counts}), np.int32) for counts in (opening, closing, within)))

    def allows(self, text: str, words: Array) -> tuple[Array, Array, Array]:
        """For each word: whether it may be in an entity, whether it may begin one, and what it `closes`."""
        marks, filled = marks_of(text, words), words[:, 1] > words[:, 0]
        parting = np.isin(marks, list(SEPARATORS.difference(self.within.tolist())))
        closes = np.where(np.isin(marks, self.closing), np.arange(len(words)), _partners(text, words, marks))
        return filled & ~parting, np.isin(marks, self.opening), closes


def _partners(text: str, words: Array, marks: Array) -> Array:
    """For a closing bracket the opening one, and for the last stop of "U.S." the one before; otherwise −1."""
    partners, unclosed = np.full(len(words), -1), []
    for at in np.flatnonzero(marks != NO_MARK).tolist():
        mark = chr(marks[at])
        if unicodedata.category(mark) == "Ps":
            unclosed.append(at)
        elif unicodedata.category(mark) == "Pe" and unclosed:
            partners[at] = unclosed.pop()
        elif mark == "." and at > 1 and marks[at - 2] == marks[at]:
            between = text[slice(*words[at - 1])]
            partners[at] = at - 2 if len(between) == 1 and between.isalpha() else -1
    return partners
