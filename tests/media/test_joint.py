"""Tasks with several inputs."""

import numpy as np
import pytest
import torch
import transformers
from PIL import Image

import labelsift
from labelsift import Data
from labelsift.core import MISSING, InputError, UnreadableError
from labelsift.kinds import KINDS, TrainingSet
from labelsift.media import MEDIA, joined
from labelsift.media.joint_features import WIDEST, joint_features
from labelsift.models.finetune.loop import Split
from labelsift.models.finetune.run import run_fine_tune
from labelsift.models.head import fit_head
from labelsift.options import RankOptions
from labelsift.sources import source_for
from tests.support import samples, tiny_networks
from tests.support.mirror import Fields, MirroredProject

TEXTS = [text for text, _ in samples.sentences(80)]
PAIRS = list(zip(TEXTS[:40], TEXTS[40:], strict=True))
PAIR, CAPTIONED = joined([MEDIA["text"]()] * 2), joined([MEDIA["image"](), MEDIA["text"]()])


@pytest.fixture
def encoder(tmp_path):
    tiny_networks.bert(tmp_path / "encoder")
    return str(tmp_path / "encoder")


@pytest.fixture
def classifier(tmp_path):
    made = transformers.BertForSequenceClassification
    return tiny_networks.bert(tmp_path / "model", made, id2label={0: "no", 1: "yes"})


def corpus_of(medium, contents, encoder, cache):
    keys = list(map(medium.key, contents))
    return medium.corpus(keys, contents.__getitem__, medium.encoder(encoder, None, "cpu"), cache)


@pytest.mark.parametrize(("encoders", "least", "most"), [("aa", 0.95, 1), ("ab", 0, 0.65)])
def test_a_head_learns_whether_two_inputs_of_one_encoder_agree(encoders, least, most):
    random = np.random.default_rng(0)
    topics, first, agree = random.normal(size=(20, 32)), random.integers(20, size=600), random.integers(2, size=600)
    second = np.where(agree, first, (first + random.integers(1, 20, 600)) % 20)
    features = joint_features([topics[own] + random.normal(0, 0.3, (600, 32)) for own in (first, second)], encoders)
    head = fit_head(features[:200], agree[:200], classes=2, centre=features.mean(0))
    assert least <= np.mean(head.probs(features[200:]).argmax(1) == agree[200:]) <= most


def test_many_inputs_are_folded_and_each_still_counts():
    parts = [np.tile(row, (2, 1)) for row in np.random.default_rng(0).normal(size=(20, 384))]
    parts[-1][1] *= -1
    features = joint_features(parts, "a" * 20)
    assert features.shape == (2, WIDEST)
    assert np.linalg.norm(features[0] - features[1]) == pytest.approx(2)


def test_a_key_holds_those_of_the_inputs_in_their_order():
    text = MEDIA["text"]()
    assert joined([text]) is text
    assert PAIR.key(("a", "b")) == f"{text.key('a')}+{text.key('b')}"
    assert len({PAIR.key(pair) for pair in [("a", "b"), ("b", "a"), ("a b", ""), ("a", "c"), (" a", "b ")]}) == 4


def test_inputs_share_the_cache_of_single_ones(encoder, tmp_path):
    corpus = corpus_of(PAIR, PAIRS, encoder, tmp_path)
    corpus.embeddings(np.arange(40))
    assert corpus_of(MEDIA["text"](), TEXTS, encoder, tmp_path).holds(corpus.encoder.parts[0]).all()


def test_a_task_may_lack_some_inputs_but_not_all(encoder, tmp_path):
    picture = samples.digits(1)[0][0]
    contents = [CAPTIONED.decode(raw) for raw in [(picture, TEXTS[0]), (None, TEXTS[0]), (picture, None)]]
    medium = CAPTIONED.profiled(contents)
    assert medium.parts[0].width == 8
    assert medium.key(contents[1]).startswith(f"{MISSING}+")
    assert [medium.preview(one) for one in contents] == [TEXTS[0], TEXTS[0], ""]
    together = corpus_of(medium, contents, f"gradients+{encoder}", tmp_path / "all").embeddings(np.arange(3))
    alone = corpus_of(medium, contents[1:2], f"gradients+{encoder}", tmp_path / "one").embeddings(np.arange(1))
    assert np.isfinite(together).all()
    assert len(np.unique(together, axis=0)) == 3
    assert alone[0] == pytest.approx(together[1], abs=1e-3)
    assert CAPTIONED.profiled(contents[1:2]).parts[0].side == 224
    with pytest.raises(UnreadableError, match="lacks all"):
        medium.key((None, None))


def test_one_encoder_serves_the_inputs_that_it_suits(encoder):
    assert CAPTIONED.encoder_names(encoder) == [None, encoder]
    assert CAPTIONED.encoder_names("gradients") == CAPTIONED.encoder_names("gradients+") == ["gradients", None]
    assert PAIR.encoder_names(encoder) == [encoder, encoder]
    with pytest.raises(InputError, match="is for images, and no input is one"):
        PAIR.encoder_names("gradients")
    with pytest.raises(InputError, match="has 2 inputs"):
        PAIR.encoder_names("a+b+c")


def test_a_saved_encoder_gives_the_same_embeddings(encoder, tmp_path):
    medium = joined([MEDIA["text"](), MEDIA["image"](), MEDIA["text"]()])
    contents = [medium.decode((one, samples.digits(1)[0][0], other)) for one, other in PAIRS[:3]]
    corpus = corpus_of(medium, contents, f"{encoder}+gradients+{encoder}", tmp_path / "first")
    corpus.encoder.save(tmp_path / "saved")
    assert len(list((tmp_path / "saved").rglob("*.safetensors"))) == 1
    again = corpus_of(medium, contents, str(tmp_path / "saved"), tmp_path / "second")
    assert np.array_equal(again.embeddings(np.arange(3)), corpus.embeddings(np.arange(3)))


def test_a_users_classifier_reads_both_texts_of_a_pair(classifier, encoder, tmp_path):
    options = {"model": str(tmp_path / "model"), "encoder": encoder}
    lines = sorted(labelsift.rank(Data(inputs=PAIRS), selector="gini", options=options), key=lambda line: line.id)
    with torch.no_grad():
        inputs = tiny_networks.tokenizer()(TEXTS[:40], TEXTS[40:], padding=True, return_tensors="pt")
        expected = classifier(**inputs).logits.softmax(1).amax(1).tolist()
    assert [line.confidence for line in lines] == pytest.approx(expected, abs=2e-3)


def test_a_users_classifier_of_other_inputs_is_refused(classifier, encoder, tmp_path):
    pool = Data(inputs=[(Image.new("L", (8, 8), n), text) for n, text in enumerate(TEXTS[:3])])
    with pytest.raises(InputError, match="one input or a pair of texts, and these tasks have 2 inputs: image, text"):
        labelsift.rank(pool, options={"model": str(tmp_path / "model"), "encoder": f"gradients+{encoder}"})


def test_a_users_classifier_of_pairs_is_fine_tuned_and_our_encoders_are_not(classifier, encoder, tmp_path):
    kind, rows, codes = KINDS["classes"](("no", "yes")), np.arange(80), np.arange(80) % 2
    pairs = [(text, ("hail " if code else "fog ") * 8) for text, code in zip(TEXTS, codes, strict=True)]
    corpus = corpus_of(PAIR, pairs, encoder, tmp_path)
    split = Split.of(corpus.keys_of, rows, rows[:0])

    def tuned(**options):
        source = source_for(type(kind), PAIR, RankOptions(encoder=encoder, **options), "cpu")
        model = source.train(corpus, kind, TrainingSet(rows, codes, rows, quick=True))
        return run_fine_tune(model, codes, split, tmp_path, lambda *_: None, epochs=6, rate=0.01, seed=0)

    assert tuned(model=str(tmp_path / "model")) > 0
    with pytest.raises(InputError, match="cannot be fine-tuned on tasks with several inputs"):
        tuned()


def test_a_project_with_an_optional_picture_learns_from_it(encoder):
    config = samples.config("text", "0123456789").replace("<Text", '<Image name="photo" value="$photo"/><Text')
    tasks = [(Fields(item=TEXTS[0], photo=uri), digit) for uri, digit in samples.digit_uris(160)]
    project = MirroredProject(config, [(Fields(item=TEXTS[1]), "0"), *tasks], encoder=f"gradients+{encoder}")
    project.cycle()
    project.label(range(2, 110))
    project.cycle()
    lines = project.queue()
    assert not next(line for line in lines if line.id == 1).flag
    assert np.mean([line.predicted == project.truth[line.id] for line in lines if line.predicted]) > 0.8
