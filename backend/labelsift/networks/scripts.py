"""Classes of characters that `re` has no name for."""

import re
import unicodedata

# Thai and Lao, Tibetan, Burmese, Khmer, kana and Han put no spaces between words.
_RUN_TOGETHER = (
    r"\u0e00-\u109f\u1780-\u17ff\u3005\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\uff66-\uff9f\U00020000-\U0003ffff"
)
RUN_TOGETHER = re.compile(f"[{_RUN_TOGETHER}]")
# A name can begin or end without a space in those; and in Hangul, where particles are joined to names.
UNSPACED = re.compile(rf"[{_RUN_TOGETHER}\uac00-\ud7af]")
EMOJI = re.compile(r"[\u2600-\u27bf\U0001f000-\U0001faff]")
EMOJI_ON_WORD = re.compile(rf"\w{EMOJI.pattern}|(?:{EMOJI.pattern}|\ufe0f)\w")
# Vowel signs and accents of the scripts with spaces. They belong to a word, but `re` does not count them as letters.
MARKS = "".join(mark for mark in map(chr, range(0x300, 0xE00)) if unicodedata.category(mark)[0] == "M")


def is_latin(text: str) -> bool:
    letters = [unicodedata.name(one, "") for one in text if one.isalpha()]
    return 2 * sum("LATIN" in name for name in letters) >= len(letters)
