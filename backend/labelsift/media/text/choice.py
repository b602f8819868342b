"""The encoder that suits a pool's languages, for whole texts and for their words."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from labelsift.media.choice import Choice
from labelsift.media.text.languages import WITH_EMOJI, in_words, is_english, listed

DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
LARGE_ENGLISH_ENCODER = "sentence-transformers/all-mpnet-base-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
LARGE_MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-mpnet-base-v2"
WIDEST_ENCODER = "sentence-transformers/LaBSE"
# For words. Both keep capitals, and neither was trained to find entities, so they favour no set of classes.
ENGLISH_WORDS, MULTILINGUAL_WORDS = "google-bert/bert-base-cased", "google-bert/bert-base-multilingual-cased"

BYTES_A_SECOND = 3000  # of UTF-8, that a core puts through any of the large encoders
SHORTEST, LONGEST = 100, 10_000  # a shorter text takes about as long, and the windows of a longer one hold no more
# The languages that they were trained on, from the models' cards.
_OF_MULTILINGUAL = frozenset(
    """
    ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka ko ku lt lv mk mn mr ms my nl no pl pt ro
    ru sk sl sq sr sv th tr uk ur vi zh
    """.split()  # noqa: SIM905
)
_ONLY_OF_WIDEST = frozenset(
    """
    af am as az be bn bo ceb co cy eo eu fy ga gd ha haw hmn ht ig is jv kk km kn ky la lb lo mg mi ml mt ne ny or pa
    rw si sm sn so st su sw ta te tg tk tl tt ug uz wo xh yi yo zu
    """.split()  # noqa: SIM905
)
_ONLY_ENGLISH = DEFAULT_ENCODER, LARGE_ENGLISH_ENCODER
_KNOWN = {
    MULTILINGUAL_ENCODER: _OF_MULTILINGUAL,
    LARGE_MULTILINGUAL_ENCODER: _OF_MULTILINGUAL,
    WIDEST_ENCODER: _OF_MULTILINGUAL | _ONLY_OF_WIDEST,
}


def length_of(texts: Sequence[str], longest: float = math.inf) -> int:
    """The bytes of the average one, if none counts for more than the `longest`."""
    return int(sum(min(len(text.encode()), longest) for text in texts) / max(len(texts), 1))


def sentence_choice(languages: Sequence[str], shares: Sequence[float], length: int, *, for_head: bool) -> Choice:
    """Without their `shares`, the languages count equally."""
    cheap = _cheap_choice(languages)
    if not for_head or (is_english(languages) and set(languages) != {"en"}):
        return cheap
    dear = replace(cheap, pace=_pace(length), cheap=cheap)
    if is_english(languages):
        brings = "need fewer labels, above all for sentiment, and take about six times as long to encode"
        over = dict.fromkeys(_KNOWN, "need fewer labels, and read only English")
        return replace(
            dear, best=LARGE_ENGLISH_ENCODER, brings=brings, brings_over=over, needs_gpu=True, only_alone=True
        )
    # The widest is well behind in the languages that both know, so it pays from about a third of the texts.
    further = [code in _ONLY_OF_WIDEST for code in languages]
    is_wide = np.average(further, weights=shares if any(shares) else None) >= 1 / 3
    brings = "need fewer labels, and take about three times as long to encode"
    return _multilingual(
        replace(dear, best=WIDEST_ENCODER if is_wide else LARGE_MULTILINGUAL_ENCODER, brings=brings), languages
    )


def word_choice(languages: Sequence[str], length: int) -> Choice:
    best, brings = ENGLISH_WORDS, "find far more spans"
    if not is_english(languages):
        best, brings = MULTILINGUAL_WORDS, f"{brings}, since the present encoder knows only English"
    why = f"spans are marked and {in_words(languages)}"
    return Choice("chosen_for_words", DEFAULT_ENCODER, best, why, brings, _pace(length))


def _cheap_choice(languages: Sequence[str]) -> Choice:
    choice = Choice("chosen", DEFAULT_ENCODER, MULTILINGUAL_ENCODER, in_words(languages), "encode quicker")
    if not is_english(languages):
        return _multilingual(choice, languages)
    if WITH_EMOJI in languages:
        over = dict.fromkeys(_ONLY_ENGLISH, "read emoji, which the present encoder cannot tell apart")
        return replace(choice, brings_over=over, languages=len(_OF_MULTILINGUAL))
    caveat = "" if languages else f"If the texts are not English, set `encoder` to {MULTILINGUAL_ENCODER}."
    return replace(choice, best=DEFAULT_ENCODER, brings="read English quicker", caveats={DEFAULT_ENCODER: caveat})


def _multilingual(choice: Choice, languages: Sequence[str]) -> Choice:
    """With what its best brings over each other encoder in these languages, and what each of them lacks."""
    known, further = _KNOWN[choice.best], [code for code in languages if code in _ONLY_OF_WIDEST]
    over = dict.fromkeys(_ONLY_ENGLISH, f"read {len(known)} languages, where the present encoder knows only English")
    if choice.best == WIDEST_ENCODER:
        over = dict.fromkeys([*over, *_KNOWN], f"read {listed(further)}, which the present encoder was not trained on")
    elif choice.pace:
        over[WIDEST_ENCODER] = "need fewer labels" + (f", but read {listed(further)} poorly" if further else "")
    caveats = {name: _caveat(name, languages) for name in _KNOWN}
    return replace(choice, languages=len(known), brings_over=over, caveats=caveats)


def _caveat(name: str, languages: Sequence[str]) -> str:
    if not (unknown := [code for code in languages if code not in (*_KNOWN[name], WITH_EMOJI)]):
        return ""
    advice = "Set `encoder` to one that was."
    if _ONLY_OF_WIDEST.issuperset(unknown):
        advice = f"Of ours, only {WIDEST_ENCODER} was, and it pays from about a third of the texts."
    return f"{name} was not trained on {listed(unknown)}, and reads that poorly. {advice}"


def _pace(length: int) -> tuple[float, float]:
    return (pace := BYTES_A_SECOND / max(length, SHORTEST)), pace
