"""What checks look at in a text: a sketch of its wording, and a few measures of its characters."""

import hashlib
import re
import unicodedata
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from labelsift.compute.threads import THREADS_DO, cores, in_threads
from labelsift.core import Array, Content, UnreadableError
from labelsift.decoders.capped import CHILDREN
from labelsift.networks.scripts import MARKS

WIDTH = 256
MEASURED = 2000
WORTH_PROCESSES = 512  # texts; a project's chunks have so many
FEW_TERMS = 9  # five words. So short a text is no near copy if any word differs
JUDGED_TERMS = 120  # about 60 words. In a longer text, a change counts as among so many
CLUSTER = 7  # one compound word may have so many consonants in a row
RUNS = (3, 4)  # where each character is a word, runs of so many are terms too
# Scripts without spaces count each character as a word. So do symbols, which may be all that a message says.
_UNSPACED = r"\u0e00-\u0eff\u2e80-\u9fff"
_LETTER = rf"[^\W{_UNSPACED}]"
_STARS = "[★☆⭐\ufe0f]{2,}"  # a rating, in which their number matters
_WORD = re.compile(rf"[{_UNSPACED}]|{_LETTER}+(?:[{MARKS}]+{_LETTER}*)*|{_STARS}|[^\w\s\x00-\x7f\u2000-\u206f]")
_STRETCH = re.compile(rf"[{_UNSPACED}]+")
_EMOTICON = re.compile(r"[:;]-?([()])(?!\w)")
_ONE_SOUND = re.compile("sch|[ct]h|s[pt]|[crs]z")
_ADDRESS = re.compile(
    r"\S+://\S+|\bwww\.\S+|\b[a-z\d.-]+\.[a-z]{2,}/\S+|\S+@\S+\.\S+|[@#]\w+|[\d#*]\ufe0f?\u20e3"  # the last is a keycap
)
_CONSONANTS = re.compile(r"[b-df-hj-np-tv-xz]{5,}", re.IGNORECASE)
_MISREAD = re.compile(
    r"[\x00-\x08\x0e-\x1f\x7f-\x9f\ufffd]|[ÃÂÐÑ][\x80-\xbf\u0152-\u2122]|[à-ï][\x80-\xbf\u0152-\u2122]{2}"
)


class WithFiles(str):
    """A text beside which the annotator sees files that we do not read. `files` is a hash of their addresses."""

    files: str

    def __new__(cls, text: str, files: str = "") -> Self:
        made = super().__new__(cls, text)
        made.files = files
        return made


@dataclass(frozen=True)
class TextFeatures:
    """Gives `sketches`, and `traits`: how many characters say something, and how garbled they are."""

    identity: str = "text surface 4"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        """This is plain Python, so many texts are shared out among processes."""
        if cores() <= THREADS_DO or len(contents) < WORTH_PROCESSES:
            return features_of(contents)
        share = max(-(-len(contents) // CHILDREN.most), WORTH_PROCESSES // 4)
        shares = [contents[start : start + share] for start in range(0, len(contents), share)]
        parts = in_threads(_in_child, shares, at_least=CHILDREN.most)
        return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def features_of(contents: Sequence[Content]) -> dict[str, Array]:
    texts = [_EMOTICON.sub(lambda face: "🙂" if face[1] == ")" else "🙁", str(item)) for item in contents]
    measures = [(sum(map(_says_something, part)), _garbling(part)) for part in map(_measured, texts)]
    sketches, traits = np.stack([_sketch(text) for text in texts]), np.array(measures, np.float32)
    for row, item in enumerate(contents):
        if isinstance(item, WithFiles) and item.files:  # they say something, and set it apart
            sketches[row] += _signs(item.files)
            traits[row, 0] += 1
    return {"sketches": sketches, "traits": traits}


def _in_child(contents: Sequence[Content]) -> dict[str, Array]:
    try:
        return dict(CHILDREN.call(f"{__name__}:features_of", contents))
    except UnreadableError:  # they are too long for its cap
        return features_of(contents)


def _signs(text: str) -> Array:
    """A vector of length one, unlike that of any other string."""
    bits = np.unpackbits(np.frombuffer(hashlib.shake_128(text.encode()).digest(WIDTH // 8), np.uint8))
    return np.asarray((2.0 * bits - 1) / WIDTH**0.5, np.float16)


def _words(text: str) -> list[str]:
    return _WORD.findall(re.sub(r"\d{2,}", "00", unicodedata.normalize("NFKC", text).casefold()))


def _sketch(text: str) -> Array:
    """Words and pairs of words, hashed. Case, punctuation and serial numbers make no difference."""
    words = _words(text)
    terms = {*words, *map(" ".join, pairwise(words))}
    for stretch in () if text.isascii() else _STRETCH.findall("".join(words)):
        terms |= {stretch[at : at + size] for size in RUNS for at in range(len(stretch) - size + 1)}
    if 0 < len(terms) <= FEW_TERMS:  # a few buckets would match by chance, so the whole wording sets all of them
        return _signs(" ".join(words))
    codes = np.array([zlib.crc32(term.encode()) for term in terms], np.int64)
    vector = np.bincount((codes * 2654435761 >> 13) % WIDTH, np.where(codes >> 7 & 1, 1.0, -1.0), WIDTH)
    length = max(float(np.linalg.norm(vector)), 1e-9)
    # At length one, all that two long texts share, such as a preamble, would hide the sentence that they are about.
    return np.asarray(vector / (min(length, JUDGED_TERMS**0.5) if len(terms) > JUDGED_TERMS else length), np.float16)


def _measured(text: str) -> str:
    """The start of a text, or what follows if that is all rules and blank lines."""
    first = next((at for at, letter in enumerate(text) if _says_something(letter)), 0)
    return text[:MEASURED] if first < MEASURED else text[first : first + MEASURED]


def _says_something(letter: str) -> bool:
    """Emoji do, also those newer than Python's tables, and punctuation that is marked to be drawn as one."""
    is_emoji = unicodedata.category(letter) == "So" or "\U0001f000" <= letter <= "\U0001faff" or letter == "\ufe0f"
    return letter.isalnum() or is_emoji


def _garbling(text: str) -> float:
    """The highest of several signs, each scaled so that 1 is beyond what writing shows."""
    words = _ADDRESS.sub(" ", text).split()
    if not (size := sum(map(len, words))):
        return 0.0
    signs = [sum(map(len, _MISREAD.findall(text))) / size / 0.3]
    if size >= 12:
        kinds = [[_kind(letter) for letter in word.strip(".,;:!?\"'()")[1:]] for word in words]
        changes = sum(one != other for word in kinds for one, other in pairwise(word))
        runs = sum(len(run) for run in _CONSONANTS.findall(_ONE_SOUND.sub("x", " ".join(words))) if not run.isupper())
        held_key = len(set("".join(words))) == 1 and words[0].isalnum()
        signs += [changes / size / 0.4, (runs > CLUSTER) * runs / size / 0.35, float(held_key)]
    return max(signs)


def _kind(letter: str) -> int:
    """Only ASCII is told apart: in other scripts, marks and letters alternate as a matter of course."""
    if not letter.isascii() or letter.islower():
        return 0
    return 1 if letter.isupper() else 2 if letter in "0123456789.,:/-" else 3
