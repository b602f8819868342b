"""Which languages a sample of texts is in."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import filterfalse
from typing import Any

from labelsift.networks.scripts import EMOJI, is_latin

SURVEYED, LETTERS = 300, 400  # texts, and characters from the middle of each
SURE = 0.6  # the detector is seldom this sure of the wrong language, even for two words or a name
VERY_SURE = 0.8  # for many such texts together; lists of names, brands and dishes stay far below
FOREIGN, FEWEST, NAMED = 0.1, 3, 0.03  # of the texts that it is sure of: the share and count that matter, and to name
_MISTAKEN_FOR = {"pcm": "en", "wuu": "zh", "yue": "zh", "ary": "ar", "arz": "ar", "nn": "no", "bs": "hr"}
_NO_LANGUAGE, WITH_EMOJI = "zxx", "emoji"
SHARED = 0.2  # a line that is in this share of the texts is a footer or the like
_NAMES = dict(
    pair.split(":")
    for pair in """
    af:Afrikaans am:Amharic ar:Arabic as:Assamese az:Azerbaijani be:Belarusian bg:Bulgarian bn:Bengali ca:Catalan
    cs:Czech cy:Welsh da:Danish de:German el:Greek en:English eo:Esperanto es:Spanish et:Estonian eu:Basque fa:Persian
    fi:Finnish fr:French fy:Frisian ga:Irish gd:Gaelic gl:Galician gu:Gujarati ha:Hausa he:Hebrew hi:Hindi hr:Croatian
    ht:Haitian hu:Hungarian hy:Armenian id:Indonesian ig:Igbo is:Icelandic it:Italian ja:Japanese jv:Javanese
    ka:Georgian kk:Kazakh km:Khmer kn:Kannada ko:Korean ku:Kurdish ky:Kyrgyz la:Latin lb:Luxembourgish lo:Lao
    lt:Lithuanian lv:Latvian mg:Malagasy mk:Macedonian ml:Malayalam mn:Mongolian mr:Marathi ms:Malay mt:Maltese
    my:Burmese ne:Nepali nl:Dutch no:Norwegian or:Odia pa:Punjabi pl:Polish ps:Pashto pt:Portuguese ro:Romanian
    ru:Russian rw:Kinyarwanda si:Sinhala sk:Slovak sl:Slovene sn:Shona so:Somali sq:Albanian sr:Serbian st:Sesotho
    sv:Swedish sw:Swahili ta:Tamil te:Telugu tg:Tajik th:Thai tk:Turkmen tl:Tagalog tr:Turkish tt:Tatar ug:Uyghur
    uk:Ukrainian ur:Urdu uz:Uzbek vi:Vietnamese xh:Xhosa yo:Yoruba zh:Chinese zu:Zulu emoji:emoji
    """.split()  # noqa: SIM905
)


@cache
def _detector() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


def _language(text: str, at_least: float) -> str | None:
    code, sure = _detector().classify(text)
    return _MISTAKEN_FOR.get(code, code) if sure > at_least and code != _NO_LANGUAGE else None


def _counted(texts: list[str]) -> Counter[str]:
    """Texts that are too short to tell are read together. In Latin letters, that counts only if most are so."""
    found = [_language(text, SURE) for text in texts]
    counts = Counter(filter(None, found))
    unsure = [text for text, code in zip(texts, found, strict=True) if not code]
    latin, others = list(filter(is_latin, unsure)), list(filterfalse(is_latin, unsure))
    for group, at_least in ((latin if 2 * len(latin) > len(texts) else [], VERY_SURE), (others, 0)):
        if group and (code := _language(" ".join(dict.fromkeys(group)), at_least)):
            counts[code] += len(group)
    return counts


def languages_of(pool: Sequence[str], *other_sets: Sequence[str]) -> dict[str, float]:
    """ISO 639 codes with their shares of the pool, the commonest first; then `WITH_EMOJI` if most texts have some.

    Of another set only the main language counts, since labelling tends to pick a pool's few foreign texts.
    """
    found = _languages(middles := _middles(pool))
    others = [code for texts in other_sets for code in list(_languages(_middles(texts)))[:1]]
    others += [WITH_EMOJI] * (2 * sum(bool(EMOJI.search(text)) for text in middles) > len(middles))
    return dict.fromkeys([*found, *others], 0.0) | found


def _middles(texts: Sequence[str]) -> list[str]:
    lines = Counter(line for text in set(texts) for line in set(text.splitlines()))
    usual = {line for line, count in lines.items() if count >= max(SHARED * len(texts), FEWEST)}
    own = ["\n".join(filterfalse(usual.__contains__, text.splitlines())) or text for text in texts if text]
    return [text[max(len(text) - LETTERS, 0) // 2 :][:LETTERS] for text in own]


def _languages(texts: list[str]) -> dict[str, float]:
    """A few foreign texts among English ones do not count."""
    counts = _counted(texts)
    foreign = counts.total() - counts["en"]
    if foreign < max(FOREIGN * counts.total(), min(FEWEST, len(texts) / 2), 1):
        return {"en": 1.0} if counts["en"] else {}
    commonest = counts.most_common()
    named = [code for code, count in commonest if count >= max(NAMED * counts.total(), FEWEST)]
    named = named if set(named) - {"en"} else [code for code, _ in commonest[:3]]
    return {code: round(counts[code] / counts.total(), 2) for code in named}


def is_english(languages: Sequence[str]) -> bool:
    """Texts in no language that we know, such as codes, are read as English ones are."""
    return set(languages) <= {"en", WITH_EMOJI}


def in_words(languages: Sequence[str]) -> str:
    return f"the texts are in {listed(languages) if languages else 'no language that can be told'}"


def listed(languages: Sequence[str]) -> str:
    *first, last = (_NAMES.get(code, f"`{code}`") for code in languages)
    return f"{', '.join(first)}{' and ' * bool(first)}{last}"
