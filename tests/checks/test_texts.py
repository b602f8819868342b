"""Good texts that look like junk or copies."""

import itertools

import numpy as np

import labelsift
from labelsift import Data


def flags(texts):
    pool = Data(texts=texts, embeddings=np.eye(len(texts)))
    return {texts[line.id]: line.flag for line in labelsift.rank(pool, selector="random") if line.flag}


def test_short_texts_are_copies_only_if_their_words_are_the_same():
    words = ["".join(letters) for letters in itertools.product("bdfgk", "aeiou", "lmnprst")]
    assert flags([*words, *(f"the red {word}" for word in words), "Bal!"]) == {"Bal!": "near-duplicate"}


def test_emoji_are_content_however_many():
    emoji = ["🎉" * 11, "🎉" * 12, "\U0001fa77", "\u203c\ufe0f", "1\ufe0f\u20e32\ufe0f\u20e3" * 3]
    assert flags([*emoji, "a" * 12]) == {"a" * 12: "garbled"}


def test_a_text_is_judged_by_what_follows_a_long_rule():
    good = ["-" * 2500 + " The lift works again.", "\n" * 2500 + "Quick and polite.", "-" * 1999 + " Thanks"]
    junk = {"-" * 2500: "empty", "-" * 2500 + " xkqzvb wrtpls dfghjk qwrtz": "garbled"}
    assert flags([*good, *junk]) == junk
