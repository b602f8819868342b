"""Good texts that look like junk or copies."""

import itertools

import numpy as np
import pytest

import labelsift
from labelsift import Data

SENTENCES = ["The lift is broken again", "Please send me a new card", "Where can I park my bicycle"]
WORDS = ["".join(letters) for letters in itertools.product("bdfgk", "aeiou", "lmnprst")]


def flags(texts):
    pool = Data(texts=texts, embeddings=np.eye(len(texts)))
    return {texts[line.id]: line.flag for line in labelsift.rank(pool, selector="random") if line.flag}


def test_short_texts_are_copies_only_if_their_words_are_the_same():
    assert flags([*WORDS, *(f"the red {word}" for word in WORDS), "Bal!"]) == {"Bal!": "near-duplicate"}


LETTER = (
    "Dear customer, we are writing to you about the application that you sent to our office last week. After a"
    " careful review by our team it has been {}. If you have any questions about this decision, please contact our"
    " support desk and quote reference {}."
)
LETTERS = [LETTER.format(word, 1000 + n) for n, word in enumerate(["approved", "rejected", "postponed"] * 8)]
UNLIKE = [" ".join(words) for words in np.random.default_rng(0).choice(WORDS, (200, 12))]


def test_each_wording_of_a_form_letter_keeps_a_task():
    assert set(flags([*LETTERS, *UNLIKE])) == set(LETTERS[3:])


def test_a_wording_that_has_a_label_keeps_no_further_task():
    texts = [*LETTERS[3:], *UNLIKE]
    vectors = np.eye(len(texts) + 3)
    labeled = Data(texts=LETTERS[:3], embeddings=vectors[:3], labels=["yes", "no", "later"])
    lines = labelsift.rank(Data(texts=texts, embeddings=vectors[3:]), labeled=labeled, selector="random")
    assert {texts[line.id] for line in lines if line.flag} == set(LETTERS[3:])


def test_compound_words_and_short_links_are_not_garbled():
    good = ["Zahlungsfrist", "Marktplatz Köln", "Impfpflicht nein", "check bit.ly/3xK9aZq", "www.example.org/b5x2k9"]
    assert flags([*good, "xkqzvb wrtpls"]) == {"xkqzvb wrtpls": "garbled"}


def test_texts_with_other_stars_are_no_copies():
    assert not flags(
        [f"{stars} delivery was on time and well packed" for stars in ("★★★★☆", "★☆☆☆☆", "⭐" * 5, "⭐" * 2)]
    )


def test_emoji_are_content_however_many():
    emoji = ["🎉" * 11, "🎉" * 12, "\U0001fa77", "\u203c\ufe0f", "1\ufe0f\u20e32\ufe0f\u20e3" * 3]
    assert flags([*emoji, "a" * 12]) == {"a" * 12: "garbled"}


def test_a_text_is_judged_by_what_follows_a_long_rule():
    good = ["-" * 2500 + " The lift works again.", "\n" * 2500 + "Quick and polite.", "-" * 1999 + " Thanks"]
    junk = {"-" * 2500: "empty", "-" * 2500 + " xkqzvb wrtpls dfghjk qwrtz": "garbled"}
    assert flags([*good, *junk]) == junk


@pytest.mark.parametrize(
    ("text", "before", "word"),
    [
        ("आपकी कंपनी की ग्राहक सेवा से मैं पूरी तरह संतुष्ट हूँ", "संतुष्ट", "अ"),
        ("我用了这款手机两个星期\uff0c总的来说我对它的电池和屏幕都很满意", "满意", "不"),
        ("อาหารร้านนี้อร่อยมากและพนักงานบริการดี", "อร่อย", "ไม่"),
    ],
    ids=["Hindi", "Chinese", "Thai"],
)
def test_a_denial_is_no_copy_in_any_script(text, before, word):
    assert flags([*SENTENCES, text, text.replace(before, word + before), f"{text}!"]) == {f"{text}!": "near-duplicate"}


def test_emoticons_and_long_german_words_say_something():
    assert flags(["Thanks a lot :)", "Thanks a lot :(", ":-(", "Rechtschreibfehler", "Deutschsprachig"]) == {}


def test_a_footer_makes_no_copies():
    words = list(map("".join, itertools.product("bdfgkl", "aeiou", "lmnprst")))
    messages = [f"{' '.join(own)}\n{' '.join(words[60:])}" for own in np.reshape(words[:60], (-1, 6))]
    assert flags([*SENTENCES, *messages]) == {}


def test_where_all_texts_differ_only_in_numbers_those_count():
    lines = [f"10:15:{n + 10} GET /api/orders status={500 if n % 9 else 200} {n * 37 + 11}ms" for n in range(40)]
    ranking = labelsift.rank(Data(texts=lines, embeddings=np.eye(40)), selector="random")
    assert not any(line.flag for line in ranking)
    assert "The check near-duplicate is off: it would flag most of the pool." in ranking.notes


def test_copies_stay_flagged_when_few_other_tasks_are_left():
    known = [f"the red {''.join(letters)}" for letters in itertools.product("bdfgk", "aeiou", "lm")]
    pool = Data(texts=[*SENTENCES, *(f"{text}!" for text in known)], embeddings=np.eye(53))
    labeled = Data(texts=known, labels=np.arange(50) % 2, embeddings=np.eye(50, 53))
    assert sum(line.flag == "near-duplicate" for line in labelsift.rank(pool, labeled=labeled, selector="random")) == 50
