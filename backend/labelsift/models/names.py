"""What the names of classes say of tasks, before any label and while labels are few."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, zip_longest
from typing import Self

import numpy as np

from labelsift.compute.logistic import surprise_by_factor
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.media import Corpus
from labelsift.media.corpus import distinct
from labelsift.models.embedder import Embedder
from labelsift.networks import Encoder
from labelsift.networks.scripts import MARKS, is_latin

SCALED_ON = 5000
SUREST = 2.5  # before any label, the names weigh the logarithm of the number of classes, and at most this
HALVED_AT = 20  # labels a class
_NO_MEANING = re.compile(
    r"(type|class|label|category|group|cluster|option|choice|tag|level|code|item|other)s?"
    r"|yes|not|non|true|false|none|maybe|unknown|unsure|misc|[ivx]+|one|two|three|four|five|[가나다라]"
    r"|nein|oui|não|nee|nie|нет|はい|いいえ|[是否甲乙丙丁]|不是|예|네|아니[요오]|हाँ|हां|नहीं|نعم|لا"
    r"|anderes?|sonstiges?|autres?|ou?tros?|altro|другое|прочее|其他|その他|기타|अन्य|أخرى"
)
_WORD = re.compile(rf"(?:(?![一二三四五六七八九十]+\b)[^\W\d]|[{MARKS}])+")  # without a Chinese numeral at its end
_WORD_BY_ITSELF = re.compile(r"[\u3400-\u9fff\uac00-\ud7a3]")  # a Chinese character, or a Korean syllable


def in_words(name: str) -> str:
    """`card_arrival` and `cardArrival` are both "card arrival"."""
    parted = "".join(" " * (last.islower() and this.isupper()) + this for last, this in pairwise(f" {name}"))
    return " ".join(parted.replace("_", " ").lower().split())


def class_phrases(classes: Sequence[str], hints: Sequence[str] = ()) -> list[str]:
    """For each class, whichever of its name and its hint say something. If few classes have any, none gets one."""
    phrases = _phrases(classes, hints)
    return phrases if sum(map(bool, phrases)) >= max(2, len(classes) / 2) else [""] * len(classes)


def name_vector(corpus: Corpus, classes: Sequence[str], hints: Sequence[str], name: str) -> Array | None:
    """The vector of one class's name and hint, if they say something. It need not be among the `classes`."""
    names = list(dict.fromkeys([*classes, name]))
    names += [""] * (len(names) == 1)  # a word that all names have says nothing, unless there is only one name
    phrase = _phrases(names, hints)[names.index(name)]
    words = corpus.words([phrase]) if phrase and _can_read(corpus.encoder, phrase) else None
    return None if words is None else np.asarray(words[0])


def name_differences(corpus: Corpus, embedder: Embedder, phrases: Sequence[str]) -> Array | None:
    """Each phrase's vector less their mean; zeros if it is empty, or the encoder cannot read it. None if most are."""
    named = np.flatnonzero([bool(phrase) and _can_read(embedder.encoder, phrase) for phrase in phrases])
    if 2 * len(named) < len(phrases) or (words := embedder.words(corpus, [phrases[n] for n in named])) is None:
        return None
    words, differences = unit(words), np.zeros((len(phrases), words.shape[1]), np.float32)
    differences[named] = words - words.mean(0)
    return differences


def _can_read(encoder: Encoder, phrase: str) -> bool:
    """Its hint may serve, where a name is in another script."""
    return not getattr(encoder, "only_english", False) or any(map(is_latin, phrase.split(": ")))


def _phrases(classes: Sequence[str], hints: Sequence[str]) -> list[str]:
    pairs = zip_longest(_telling(classes), _telling(hints), fillvalue="")
    return [": ".join(filter(None, pair)) for pair in pairs]


def _telling(texts: Sequence[str]) -> list[str]:
    """Each in words; or empty, unless it has a real word that not all have, and differs by more than a number."""
    phrases = list(map(in_words, texts))
    words = [frozenset(_WORD.findall(phrase)) for phrase in phrases]
    shared, alike = frozenset.intersection(*words) if words else frozenset(), Counter(words)
    return [
        phrase if alike[own] == 1 and any(map(_has_meaning, own - shared)) else ""
        for phrase, own in zip(phrases, words, strict=True)
    ]


def _has_meaning(word: str) -> bool:
    """Scripts without capitals have shorter words."""
    is_word = len(word) > (1 if word == word.upper() else 2) or _WORD_BY_ITSELF.match(word)
    return bool(is_word) and not _NO_MEANING.fullmatch(word)


def standardised(directions: Array, features: Array) -> Array:
    """Scaled so that along each, the `features` have a standard deviation of one; zero where they hardly vary."""
    spread = (features @ directions.T).std(0)[:, None]
    return np.asarray(np.where(spread > 1e-5, directions / np.maximum(spread, 1e-5), 0), np.float32)


@dataclass(frozen=True, eq=False)
class Names:
    """How a sample of the tasks lies to the classes' phrases."""

    differences: Array
    embeddings: Array
    centre: Array

    @classmethod
    def of(cls, corpus: Corpus, embedder: Embedder, phrases: Sequence[str], rows: Array, centre: Array) -> Self | None:
        """None if most phrases say nothing, or none tells the tasks of `rows` apart."""
        if not len(rows) or (differences := name_differences(corpus, embedder, phrases)) is None:
            return None
        sample = distinct(corpus.keys, rows[at_most(len(rows), SCALED_ON, 0)])
        names = cls(differences, embedder.embeddings(corpus, sample), centre)
        return names if names.directions.any() else None

    @cached_property
    def directions(self) -> Array:
        """Weights for a head, by which a task scores how much more than other tasks it is like each phrase."""
        return standardised(self.differences, unit(self.embeddings, self.centre))


def weight_of_names(scores: Array, codes: Array) -> float:
    """The factor on `scores` that makes the labels likeliest, faded as there come to be enough of them."""
    from scipy.optimize import minimize_scalar

    count, classes = scores.shape
    sample = at_most(count, SCALED_ON, 0)
    surprise, expected = surprise_by_factor(scores[sample], codes[sample]), min(np.log(classes), SUREST)

    def loss(weight: float) -> float:
        return float(surprise(weight) + (weight - expected) ** 2 / 2)

    best = minimize_scalar(loss, bounds=(0, 6), options={"xatol": 0.02}).x if count else expected
    return float(best / (1 + count / classes / HALVED_AT))
