"""The head for sets of classes leans on their names, and does not fall silent among many."""

import numpy as np
import pytest
from scipy.special import expit, logit

import labelsift
from labelsift import Data
from labelsift.kinds.multi_label.head import fit_each_class, lift_for_f1
from labelsift.kinds.multi_label.model import SetHead
from labelsift.service.export import export
from labelsift_connectors.labels import as_set, of_set
from tests.support import samples
from tests.support.mirror import MirroredProject

TOPICS = ("food", "sport", "weather")


def scattered(count, classes=40, seed=0):
    """Each task lies near one class's direction. Returns embeddings, what applies, and those directions."""
    directions, random = np.eye(classes, 64, dtype=np.float32), np.random.default_rng(seed)
    codes = random.integers(classes, size=count)
    embeddings = (directions[codes] + 0.22 * random.normal(size=(count, 64))).astype(np.float32)
    return embeddings, np.eye(classes, dtype=bool)[codes], 8 * directions


def f1_with(labels, names):
    (embeddings, applies, _), (asked, truth, _) = scattered(labels), scattered(1000, seed=1)
    head = fit_each_class(embeddings, applies, np.zeros(64), names)
    said = head.logits(head.features(asked)) > 0
    return 2 * (said & truth).sum() / (said.sum() + truth.sum())


def test_names_that_fit_teach_much_and_others_cost_little():
    names = scattered(0)[2]
    assert f1_with(0, names) > 0.5
    assert f1_with(40, names) > f1_with(40, None) + 0.5
    assert f1_with(400, np.roll(names, 1, 0)) > f1_with(400, None) - 0.03


def test_a_head_that_is_unsure_among_many_classes_still_answers():
    (embeddings, applies, _), (asked, truth, _) = scattered(120), scattered(500, seed=1)
    pool, labeled = (
        Data(embeddings=rows, labels=[[f"c{n}"] for n in which.argmax(1)])
        for rows, which in ((asked, truth), (embeddings, applies))
    )
    lines = labelsift.rank(pool, labeled=labeled, options={"screen": False}).lines
    right = np.mean([as_set(line.predicted) == [f"c{truth[line.id].argmax()}"] for line in lines])
    assert right > f1_with(120, None) + 0.1


@pytest.mark.parametrize(
    ("chances", "answered"),
    [
        ([0.99] * 1000 + list(np.linspace(0.001, 0.02, 9000)), 1000),
        (np.linspace(0.019, 0.021, 1000), 20),
        ([0.4] * 10 + [0.01] * 700, 10),
        ([0.001] * 100, 0),
        ([0.9999] * 10, 10),
    ],
    ids=["sure", "knows nothing", "modest", "none applies", "all apply"],
)
def test_the_lift_answers_the_likely_classes_and_no_more(chances, answered):
    logits = logit(np.array(chances))
    assert (expit(logits + lift_for_f1(logits)) > 0.5 + 1e-9).sum() == answered


def project_with(names):
    pairs = [(text, of_set([names[TOPICS.index(label)]])) for text, label in samples.sentences(200)]
    return MirroredProject(samples.config("text", names, choice="multiple"), pairs, screen=False)


def test_a_project_has_a_model_before_its_first_label(warm, tmp_path):
    project = project_with(TOPICS)
    assert any("has learned from no label" in note for note in project.cycle().notes)
    texts, topics = zip(*samples.sentences(50), strict=True)
    answers = project.trained().model.answers(np.arange(50))[0]
    assert np.mean([topic in as_set(answer) for topic, answer in zip(topics, answers, strict=True)]) > 0.9
    first = export(project.installation, 1, tmp_path / "out", onnx=False)
    assert [one.answer for one in labelsift.load(tmp_path / "out").predict(texts)] == answers

    project.label_next(40)
    status = project.cycle()
    assert any(f"from version {first}, which guessed" in note for note in status.notes)
    assert status.quality.value > 0.8


def test_letters_give_no_model(warm):
    assert "model" not in project_with("ABC").trained().model.offers


def test_lists_are_sets_even_if_none_has_two_classes():
    assert Data(texts=["a", "b", "c"], labels=[["x"], [], None]).label_names() == ['["x"]', "[]", None]


@pytest.mark.parametrize(("odds_of_none", "doubted"), [(0, 1), (9, 2)])
def test_an_empty_answer_is_doubted_unless_labels_are_often_empty(odds_of_none, doubted):
    model = SetHead(None, ("a", "b", "c"), None, None, None, odds_of_none=odds_of_none)
    model.chances = np.array([[0.99, 0.01, 0.01], [0.05, 0.05, 0.05], [0.9, 0.55, 0.01]]).__getitem__
    doubts = model.doubt(np.arange(3))
    assert (doubts.argmin(), doubts.argmax()) == (0, doubted)


def test_empty_answers_do_not_tie_in_the_order_of_the_pool():
    model = SetHead(None, ("a", "b"), None, None, None, odds_of_none=0)
    model.chances = np.full((1000, 2), 0.1).__getitem__
    assert np.argsort(-model.doubt(np.arange(1000)), kind="stable")[:100].mean() == pytest.approx(500, abs=100)
