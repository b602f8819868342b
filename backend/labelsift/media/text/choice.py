"""The encoder that suits a pool's languages, for whole texts and for their words."""

from collections.abc import Sequence
from dataclasses import replace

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


def length_of(texts: Sequence[str]) -> int:
    """How many bytes a large encoder has to read of the average one."""
    return sum(min(len(text.encode()), LONGEST) for text in texts) // max(len(texts), 1)


def sentence_choice(languages: Sequence[str], length: int, *, for_head: bool) -> Choice:
    cheap = _cheap_choice(languages)
    if not for_head or (is_english(languages) and set(languages) != {"en"}):
        return cheap
    dear = replace(cheap, pace=_pace(length), cheap=cheap)
    if is_english(languages):
        brings = "need fewer labels, above all for sentiment, and take about six times as long to encode"
        return replace(dear, best=LARGE_ENGLISH_ENCODER, brings=brings, needs_gpu=True, only_alone=True)
    # The widest is well behind in the languages that both know, so it pays from about a third of the texts.
    further = [code for code in languages if code in _ONLY_OF_WIDEST]
    if languages[0] in further and 3 * len(further) >= len(languages):
        brings = f"read {listed(further)}, which the present encoder was not trained on"
        return _trained_on(replace(dear, best=WIDEST_ENCODER, brings=brings), languages)
    brings = "need fewer labels, and take about three times as long to encode"
    return _trained_on(replace(dear, best=LARGE_MULTILINGUAL_ENCODER, brings=brings), languages)


def word_choice(languages: Sequence[str], length: int) -> Choice:
    best, brings = ENGLISH_WORDS, "find far more spans"
    if not is_english(languages):
        best, brings = MULTILINGUAL_WORDS, f"{brings}, since the present encoder knows only English"
    why = f"spans are marked and {in_words(languages)}"
    return Choice("chosen_for_words", DEFAULT_ENCODER, best, why, brings, _pace(length))


def _cheap_choice(languages: Sequence[str]) -> Choice:
    if is_english(languages) and WITH_EMOJI not in languages:
        caveat = "" if languages else f"If the texts are not English, set `encoder` to {MULTILINGUAL_ENCODER}."
        why = in_words(languages)
        return Choice("chosen", DEFAULT_ENCODER, DEFAULT_ENCODER, why, "read English quicker", caveat=caveat)
    brings = "read 50 languages, where the present encoder knows only English"
    if is_english(languages):
        brings = "read emoji, which the present encoder cannot tell apart"
    return _trained_on(Choice("chosen", DEFAULT_ENCODER, MULTILINGUAL_ENCODER, in_words(languages), brings), languages)


def _trained_on(choice: Choice, languages: Sequence[str]) -> Choice:
    """With the number of languages that its best knows, and a caveat if that lacks some of these."""
    known = _OF_MULTILINGUAL | _ONLY_OF_WIDEST if choice.best == WIDEST_ENCODER else _OF_MULTILINGUAL
    caveat = ""
    if unknown := [code for code in languages if code not in (*known, WITH_EMOJI)]:
        caveat = f"{choice.best} was not trained on {listed(unknown)}, and reads that poorly. "
        if _ONLY_OF_WIDEST.issuperset(unknown):
            caveat += f"If that is a third of the texts or more, set `encoder` to {WIDEST_ENCODER}."
        else:
            caveat += "Set `encoder` to one that was."
    return replace(choice, languages=len(known), caveat=caveat)


def _pace(length: int) -> tuple[float, float]:
    return (pace := BYTES_A_SECOND / max(length, SHORTEST)), pace
