"""Texts that are longer than a network's window."""

import numpy as np
import pytest
import torch
import transformers
from tokenizers.processors import TemplateProcessing

import labelsift
from labelsift import Data
from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.media.text.medium import MAX_SIZE
from labelsift.media.text.windows import Windows
from labelsift.networks.batches import MOST_WINDOWS
from labelsift.networks.cache_names import arrays_of, stamp_of
from labelsift.store.arrays import ArrayCache
from tests.support import samples, tiny_networks

TEXT, SENTENCES = MEDIA["text"](), [text for text, _ in samples.sentences(100)]
PREAMBLE = " ".join(SENTENCES[:60])  # some 650 tokens
ENDS = (
    "My soup came cold and nobody at the counter would heat it.",
    "Our team won its derby after extra time in heavy mud.",
    "Thick fog will close both bridges until noon on Friday.",
)
LONG = [f"{PREAMBLE} {end}" for end in ENDS]


@pytest.fixture
def encoder(tmp_path):
    tiny_networks.bert(tmp_path / "encoder")
    return TEXT.encoder(str(tmp_path / "encoder"), None, "cpu")


@torch.no_grad()
def windows(content, limit=16, **how):
    tokenizer = tiny_networks.tokenizer()
    return [
        tokenizer.convert_ids_to_tokens(one["input_ids"])
        for one in Windows(tokenizer, limit, **how).pieces([content]).items
    ]


def test_windows_hold_every_token_of_a_text_that_they_can_cover():
    found = windows(text := " ".join(SENTENCES[:6]), prompt="soup ")
    assert all(one[:2] == ["[CLS]", "soup"] and one[-1] == "[SEP]" and len(one) <= 16 for one in found)
    assert [token for one in found for token in one[2:-1]] == tiny_networks.tokenizer().tokenize(text)


@pytest.mark.parametrize("repeats", [200, 100_000])
def test_a_longer_text_is_sampled_from_its_first_word_to_its_last(repeats):
    found = windows(f"soup {'fog ' * repeats}{'hail ' * repeats}derby")
    assert len(found) == MOST_WINDOWS
    assert (found[0][1], found[-1][-2]) == ("soup", "derby")
    assert min(sum(word in one for one in found) for word in ("fog", "hail")) == MOST_WINDOWS / 2


def test_each_window_of_a_pair_has_the_whole_query_and_a_stretch_of_the_passage():
    found = windows(("the soup", f"{'fog ' * 30}derby"))
    assert [one[:4] for one in found] == [["[CLS]", "the", "soup", "[SEP]"]] * 3
    assert found[-1][-2:] == ["derby", "[SEP]"]


def test_in_training_a_text_gives_one_window_at_random():
    torch.manual_seed(0)
    drawn = Windows(tiny_networks.tokenizer(), 16).pieces([f"{'fog ' * 14}{'hail ' * 14}"] * 20).items
    assert (len(drawn), len({tuple(one["input_ids"]) for one in drawn})) == (20, 2)


def test_texts_that_share_their_start_get_their_own_embeddings_whatever_the_batch(encoder):
    together = encoder([SENTENCES[0], *LONG])["embeddings"]
    assert len(np.unique(together, axis=0)) == 4
    for row, text in enumerate([SENTENCES[0], *LONG]):
        assert encoder([text])["embeddings"][0] == pytest.approx(together[row], abs=5e-3)


def test_texts_that_are_cut_beforehand_and_in_slices_keep_their_rows(encoder, monkeypatch):
    texts = [*SENTENCES[:20], LONG[0], "", *SENTENCES[20:40], *LONG[1:]]
    expected = np.concatenate([encoder([text])["embeddings"] for text in texts])
    monkeypatch.setattr("labelsift.media.text.network.SLICE", 500)
    assert len((cut := encoder.cut(texts)).slices) > 4
    assert encoder(cut)["embeddings"] == pytest.approx(expected, abs=5e-3)


@pytest.mark.parametrize("template", ["[CLS]:0 $A:0 [SEP]:0", "[CLS]:0 $A:1 [SEP]:0", "$A:0 [SEP]:0 [CLS]:2", "$A:0"])
def test_a_batch_is_what_the_tokenizer_itself_makes(template):
    tokenizer, texts = tiny_networks.tokenizer(), ["", *SENTENCES[:5]]
    special = [(token, tokenizer.convert_tokens_to_ids(token)) for token in ("[CLS]", "[SEP]")]
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(single=template, special_tokens=special)
    ours = Windows(tokenizer, 64).pieces(texts).items.padded(tokenizer.pad_token_id, torch.device("cpu"))
    assert "token_type_ids" in ours
    assert {name: rows.tolist() for name, rows in ours.items()} == dict(tokenizer(texts, padding=True))


def test_they_get_their_own_answers_from_a_users_classifier_and_are_no_copies(encoder, tmp_path):
    model = tiny_networks.bert(tmp_path / "model", transformers.BertForSequenceClassification)
    options = {"model": str(tmp_path / "model"), "encoder": encoder.name}
    lines = {
        line.id: line for line in labelsift.rank(Data(texts=[SENTENCES[0], *LONG]), selector="gini", options=options)
    }
    assert len({line.confidence for line in lines.values()}) == 4
    assert not any(line.flag for line in lines.values())
    with torch.no_grad():
        short = model(**tiny_networks.tokenizer()(SENTENCES[0], return_tensors="pt")).logits.softmax(1).max()
    assert lines[0].confidence == pytest.approx(float(short), abs=2e-3)


def test_of_what_the_first_release_cached_only_long_texts_are_computed_again(encoder, tmp_path):
    name, texts = "embeddings", [SENTENCES[0], LONG[0]]
    keys, right = list(map(TEXT.key, texts)), encoder(texts)
    ArrayCache(tmp_path, stamp_of(encoder)).put(keys, {own: np.ones_like(array) for own, array in right.items()})
    for load in (texts.__getitem__, None):  # the second time, no text is read
        short, long = TEXT.corpus(keys, load, encoder, tmp_path).column(encoder, name, np.arange(2))
        assert (short == 1).all()
        assert long == pytest.approx(right[name][1], abs=5e-3)
    assert arrays_of(tmp_path, encoder).holds(keys).all()


def test_a_text_past_the_limit_is_refused():
    with pytest.raises(UnreadableError, match="more than 5,000,000 characters"):
        TEXT.key("a" * (MAX_SIZE + 1))
