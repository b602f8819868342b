"""Which encoder suits which data and machine, and phrases in its space."""

from itertools import pairwise

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import labelsift
from labelsift.compute.machine import Machine, memory
from labelsift.decoders.contents import Document
from labelsift.media import MEDIA
from labelsift.media.image import network
from labelsift.media.text.languages import languages_of
from labelsift.media.text.medium import Texts
from labelsift.networks.hub import locate, save_pretrained
from tests.support import samples, stand_ins
from tests.support import tiny_networks as tiny
from tests.support.models import run_of
from tests.support.stand_ins import (
    ENGLISH,
    LARGE_ENGLISH,
    LARGE_MULTILINGUAL,
    MULTILINGUAL,
    PHOTOS,
    SMALL_PICTURES,
    WIDEST,
)

SENTENCES = [text for text, _ in samples.sentences(90)]
GERMAN = [text for text, _ in stand_ins.german(30)]
CHINESE = [f"今天开往北京的火车晚点了{n}分钟。" for n in range(15)]
SHORT = ["ok", "thanks", "top up", "pin blocked", "taco bell", "Maria Rossi", "lol", "no", "card lost", "déjà vu"]
STATES = ["vergessen", "gesperrt", "verloren", "defekt", "ändern", "fehlt"]
LAPTOP = Machine(has_gpu=False, cores=2, has_bfloat16=False, memory=8)


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (SENTENCES, ("en",)),
        (SENTENCES + GERMAN[:4], ("en",)),
        (SENTENCES + GERMAN + CHINESE, ("en", "de", "zh")),
        (["возврат", "счёт", "не работает", "доставка"] * 30, ("ru",)),
        ([f"{one} {state}" for one in ("Passwort", "Konto", "Karte", "Drucker") for state in STATES], ("de",)),
        (GERMAN[:1], ("de",)),
        ([f"{text}\n{' '.join(SENTENCES[:20])}" for text in GERMAN], ("de",)),
        ([f"{text} 😍" for text in SENTENCES], ("en", "emoji")),
        (SENTENCES + [f"{text} 😍" for text in SENTENCES[:30]], ("en",)),
        (["", "4711", "?!"], ()),
    ],
)
def test_languages(texts, expected):
    assert tuple(languages_of(texts)) == expected


def test_emoji_need_the_multilingual_encoder_only_for_whole_texts():
    medium = Texts(languages=("en", "emoji"))
    whole, words = (medium.choice(reads, for_head=True) for reads in ("whole", "words"))
    assert (whole.best, whole.why, whole.caveat_with(MULTILINGUAL)) == (
        MULTILINGUAL,
        "the texts are in English and emoji",
        "",
    )
    assert "multilingual" not in words.best


def test_short_english_texts_are_not_foreign():
    assert set(languages_of(SHORT * 5)) <= {"en"}


@pytest.mark.parametrize(
    ("picture", "machine", "tasks", "expected"),
    [
        ((300, False), LAPTOP, 750, PHOTOS),
        ((300, False), LAPTOP, 100_000, SMALL_PICTURES),
        ((300, False), Machine(False, 32, True, 64), 100_000, PHOTOS),
        ((300, False), Machine(False, 2, False, 2), 750, SMALL_PICTURES),
        ((32, False), LAPTOP, 750, SMALL_PICTURES),
        ((32, False), Machine(True, 2, False, 8), 100_000, PHOTOS),
        ((28, True), Machine(True, 2, False, 8), 750, SMALL_PICTURES),
    ],
)
def test_the_encoder_of_pictures(picture, machine, tasks, expected):
    choice = MEDIA["image"](picture[0], *picture).choice("whole", for_head=True)
    assert choice.pick("auto", choice.obstacle(machine, tasks)).name == expected


@pytest.mark.parametrize(
    ("languages", "for_head", "has_gpu", "asked", "expected"),
    [
        (("en",), True, False, "auto", ENGLISH),
        (("en",), True, False, "best", LARGE_ENGLISH),
        (("en",), True, True, "auto", LARGE_ENGLISH),
        (("en",), False, True, "best", ENGLISH),
        ((), True, True, "auto", ENGLISH),
        (("en", "de"), True, False, "auto", LARGE_MULTILINGUAL),
        (("en", "de"), False, True, "best", MULTILINGUAL),
        (("en", "de"), True, True, "small", ENGLISH),
        (("sw",), True, False, "auto", WIDEST),
        (("ta", "en", "hi"), True, False, "auto", WIDEST),
        (("sw", "en", "de", "zh", "ar"), True, False, "auto", LARGE_MULTILINGUAL),
        (("qu",), True, False, "auto", LARGE_MULTILINGUAL),
    ],
)
def test_the_encoder_of_texts(languages, for_head, has_gpu, asked, expected):
    choice = Texts(languages=languages).choice("whole", for_head=for_head)
    assert choice.pick(asked, choice.obstacle(Machine(has_gpu, 2, False, 8), 1000)).name == expected


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (GERMAN, LARGE_MULTILINGUAL),
        ([*GERMAN * 10, "Wort " * 900_000], LARGE_MULTILINGUAL),
        ([text * 60 for text in GERMAN], MULTILINGUAL),
    ],
)
def test_the_length_of_texts_counts_in_the_time_that_a_pool_would_take(texts, expected):
    choice = Texts().surveyed(lambda count: texts).choice("whole", for_head=True)
    name, why = choice.pick("auto", choice.obstacle(LAPTOP, 50_000))
    assert name == expected
    assert why.startswith("the texts are in German")
    assert ("hours for 50,000 tasks" in why) == (name == MULTILINGUAL)


@pytest.mark.parametrize(
    ("languages", "name", "advice"),
    [
        (("sw",), WIDEST, ""),
        (("sw",), MULTILINGUAL, f"only {WIDEST} was"),
        (("en", "de", "fr", "sw"), LARGE_MULTILINGUAL, f"only {WIDEST} was"),
        (("en", "de", "fr", "sw"), WIDEST, ""),
        (("sw", "qu"), WIDEST, "Set `encoder` to one that was."),
    ],
)
def test_a_caveat_is_about_the_encoder_that_was_taken(languages, name, advice):
    caveat = Texts(languages=languages).choice("whole", for_head=True).caveat_with(name)
    assert (caveat.startswith(f"{name} was not trained on") and advice in caveat) if advice else not caveat


@pytest.mark.parametrize(("swahili", "expected"), [(200, WIDEST), (40, WIDEST), (15, LARGE_MULTILINGUAL)])
def test_the_share_of_the_texts_decides_on_the_widest_encoder(swahili, expected):
    texts = [*GERMAN, *SENTENCES[:30], *(text for text, _ in stand_ins.swahili(swahili))]
    assert Texts().surveyed(lambda count: texts).choice("whole", for_head=True).best == expected


@pytest.mark.parametrize(
    ("languages", "in_use", "brings"),
    [
        (("de",), ENGLISH, "read 50 languages, where the present encoder knows only English"),
        (("de",), LARGE_ENGLISH, "read 50 languages, where the present encoder knows only English"),
        (("de",), MULTILINGUAL, "need fewer labels, and take about three times as long to encode"),
        (("de", "en", "fr", "sw"), WIDEST, "need fewer labels, but read Swahili poorly"),
        (("sw",), ENGLISH, "read Swahili, which the present encoder was not trained on"),
        (("sw",), LARGE_MULTILINGUAL, "read Swahili, which the present encoder was not trained on"),
        (("en",), WIDEST, "need fewer labels, and read only English"),
    ],
)
def test_an_offer_is_held_against_the_encoder_in_use(languages, in_use, brings):
    assert Texts(languages=languages).choice("whole", for_head=True).offer(in_use).endswith(f"would {brings}")


def test_spans_take_time_for_the_whole_of_a_long_text():
    texts = Texts().surveyed(lambda count: [text * 2000 for text in GERMAN])
    assert not texts.choice("whole", for_head=True).obstacle(LAPTOP, 4000)
    assert "hours" in texts.choice("words", for_head=True).obstacle(LAPTOP, 4000)


def test_another_size_and_the_screen_get_the_small_encoder():
    thumbnails = MEDIA["image"](32, 32, chosen=PHOTOS)
    assert thumbnails.encoder(None, 112, "cpu").name == SMALL_PICTURES
    assert thumbnails.encoder(None, None, "cpu").for_screen == MEDIA["image"](32, 32).encoder(None, None, "cpu")


def test_a_containers_memory_counts(tmp_path):
    (tmp_path / "memory.max").write_text("1000\n")
    assert memory(tmp_path) == 1000


def test_documents_get_an_encoder_for_their_language():
    documents = [Document("", [], text) for text in GERMAN]
    choice = MEDIA["pdf"]().surveyed(lambda count: documents).choice("whole", for_head=True)
    assert MEDIA["pdf"](**{choice.slot: choice.best}).encoder(None, None, "cpu").name.endswith(f",{LARGE_MULTILINGUAL}")
    assert MEDIA["pdf"](languages=("en",)).choice("whole", for_head=True).best == ENGLISH


@pytest.mark.usefixtures("tiny_hub")
def test_inputs_of_one_sort_share_an_encoder():
    pictures = [picture for picture, _ in stand_ins.photos(12)]
    tasks = list(zip(pictures, [f"<p>{text}</p>" for text in GERMAN], SENTENCES, strict=False))
    run = run_of(labelsift.Data(inputs=tasks, media=["image", "html", "text"], labels=["a", "b"] * 6))
    assert run.corpus.encoder.name.split("+") == [PHOTOS, LARGE_MULTILINGUAL, LARGE_MULTILINGUAL]
    assert run.corpus.screen_encoder.name.split("+") == [SMALL_PICTURES, LARGE_MULTILINGUAL, LARGE_MULTILINGUAL]
    assert f"The encoder is {LARGE_MULTILINGUAL}, since the texts are in German." in run.encoders


@pytest.mark.usefixtures("tiny_hub")
def test_the_input_in_the_rarest_language_decides():
    tasks = [(one, other) for one, (other, _) in zip(GERMAN, stand_ins.swahili(12), strict=False)]
    assert run_of(labelsift.Data(inputs=tasks, labels=["a", "b"] * 6)).corpus.encoder.name == f"{WIDEST}+{WIDEST}"


@pytest.mark.usefixtures("tiny_hub")
def test_pairs_of_english_texts_keep_the_small_encoder():
    asked = {"screen": False, "encoder_choice": "best"}
    for inputs, expected in ((SENTENCES, LARGE_ENGLISH), (list(pairwise(SENTENCES)), ENGLISH)):
        data = labelsift.Data(inputs=inputs[:12], labels=["a", "b"] * 6)
        [said] = labelsift.rank(data, options=asked).encoders
        assert said.startswith(f"The encoder is {expected},")


@pytest.mark.usefixtures("tiny_hub")
@pytest.mark.parametrize(("foreign", "expected"), [(3, ENGLISH), (12, MULTILINGUAL)])
def test_the_main_language_of_the_labelled_texts_counts_too(foreign, expected):
    texts, labels = zip(*samples.sentences(60), strict=True)
    known = [f"Das Wetter ist heute schön, und wir gehen zum {n}. Mal spazieren." for n in range(foreign)]
    labeled = labelsift.Data(texts=[*known, *texts[foreign:16]], labels=labels[:16])
    [said] = labelsift.rank(
        labelsift.Data(texts=texts[16:]), labeled=labeled, options={"encoder_choice": "auto"}
    ).encoders
    assert said.startswith(f"The encoder is {expected},")
    assert ("English and German" in said) == (expected == MULTILINGUAL)


@pytest.mark.usefixtures("tiny_hub")
def test_rank_is_quick_unless_asked_and_simulate_is_as_a_project_ends_up():
    pictures, labels = zip(*stand_ins.photos(12), strict=True)
    data, plain = labelsift.Data(images=pictures, labels=labels), {"screen": False}
    [quick] = labelsift.rank(data, options=plain).encoders
    assert quick.startswith(f"The encoder is {SMALL_PICTURES}")
    assert quick.endswith("--set encoder_choice=best")
    [best] = labelsift.rank(data, options=plain | {"encoder_choice": "best"}).encoders
    assert best.startswith(f"The encoder is {PHOTOS}")
    assert labelsift.simulate(data, data, selectors=["random"], seeds=1, options=plain).encoders == [best]


def corpus_of(medium, name, folder):
    return MEDIA[medium]().corpus([], None, MEDIA[medium]().encoder(name, 224, "cpu"), folder)


@pytest.mark.usefixtures("tiny_hub")
def test_siglip_reads_a_phrase_as_a_caption_and_only_once(tmp_path, monkeypatch):
    tokens = tiny.tokenizer()(["a photo of soup."], padding="max_length", max_length=64, return_tensors="pt")
    expected = transformers.SiglipModel.from_pretrained(locate(PHOTOS)).text_model(tokens.input_ids).pooler_output
    found = corpus_of("image", PHOTOS, tmp_path).words(["fog", "Soup", "fog"])
    assert found[1] == pytest.approx(expected[0].tolist(), abs=5e-3)
    monkeypatch.delattr(network, "embed_captions")
    assert np.array_equal(corpus_of("image", PHOTOS, tmp_path).words(["fog"]), found[2:])
    assert corpus_of("image", SMALL_PICTURES, tmp_path).words(["fog"]) is None


@pytest.mark.usefixtures("tiny_hub")
def test_a_text_encoder_reads_a_phrase_as_it_is(tmp_path):
    corpus = corpus_of("text", ENGLISH, tmp_path)
    assert np.array_equal(corpus.words(["the soup"]), corpus.encoder(["the soup"])["embeddings"])


@pytest.mark.usefixtures("tiny_hub")
def test_photos_keep_siglips_own_vectors_in_the_small_batches_of_a_cpu():
    pictures, ours = [one for one, _ in stand_ins.photos(20)], MEDIA["image"]().encoder(PHOTOS, 224, "cpu").network
    assert list(map(len, ours.batches(pictures))) == [8, 8, 4]
    theirs = transformers.SiglipModel.from_pretrained(locate(PHOTOS)).vision_model(**ours.inputs(pictures))
    assert ours.encode(pictures)["embeddings"] == pytest.approx(theirs.pooler_output.detach().numpy(), abs=5e-3)


def test_bfloat16_keeps_a_pictures_vector(monkeypatch):
    pictures = [Image.effect_mandelbrot((56, 56), (-2, -1, 1, 1), 50).convert("RGB")]
    encoder, found = MEDIA["image"]().encoder(None, 56, "cpu"), []
    for native in (False, True):
        monkeypatch.setattr("labelsift.networks.batches.has_bfloat16", lambda native=native: native)
        found.append(encoder(pictures)["embeddings"][0].astype(float))
    assert 0.995 < np.corrcoef(found)[0, 1] < 1


@pytest.mark.usefixtures("tiny_hub")
@pytest.mark.parametrize("medium", ["image", "text"])
def test_a_fine_tuned_copy_is_read_as_it_was_trained(medium, tmp_path):
    tiny.bert(tmp_path / "model")
    tiny.as_sentence_model(tmp_path / "model", {"pooling_mode": "max"})
    name, contents = {"image": (PHOTOS, stand_ins.photos(1)[0][:1]), "text": (str(tmp_path / "model"), ["fog"])}[medium]
    encoder = MEDIA[medium]().encoder(name, 224, "cpu")
    (network := encoder.build())(contents)["embeddings"][0, 0].backward()
    torch.optim.SGD(network.parameters(), 0.01).step()
    save_pretrained(network.body, encoder.folder, tmp_path / "tuned")
    tuned = MEDIA[medium]().encoder(str(tmp_path / "tuned"), 224, "cpu")(contents)["embeddings"]
    assert np.array_equal(tuned, network.encode(contents)["embeddings"])
    assert not np.array_equal(tuned, encoder(contents)["embeddings"])
