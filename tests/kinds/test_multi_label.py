"""The head for sets of classes leans on their names, and does not fall silent among many."""

import itertools
import json

import numpy as np
import pytest
from scipy.special import softmax

import labelsift
from labelsift import Data
from labelsift.kinds.multi_label.head import Units, fit_each_class, threshold_for_f1
from labelsift.kinds.multi_label.kind import MultiLabel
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
    said = head.chances(head.features(asked)) > 0.5
    return 2 * (said & truth).sum() / (said.sum() + truth.sum())


def test_names_that_fit_teach_much_and_others_cost_little():
    names = scattered(0)[2]
    assert f1_with(0, names) > 0.5
    assert f1_with(40, names) > f1_with(40, None) + 0.5
    assert f1_with(400, np.roll(names, 1, 0)) > f1_with(400, None) - 0.03


@pytest.mark.parametrize("sizes", [(0, 0), (-3, 5), (2, -4)])
def test_a_chance_is_the_share_of_the_odds_of_all_sets_with_that_class(sizes):
    logits, sets = (
        np.array([[0.5, -1, 2, -6], [-30, 40, 35, -1e4]]),
        np.array(list(itertools.product([0, 1], repeat=4))),
    )
    odds = softmax(logits @ sets.T + np.array([*sizes, 0, 0, 0])[sets.sum(1)], axis=1)
    assert Units(None, np.eye(4), np.zeros(4), np.array(sizes)).chances(logits) == pytest.approx(odds @ sets)


def test_classes_compete_only_where_labels_have_one():
    (embeddings, applies, _), (asked, _, _) = scattered(200, classes=8), scattered(300, classes=8, seed=1)
    head = fit_each_class(embeddings, applies, np.zeros(64))
    assert head.chances(head.features(asked)).sum(1) == pytest.approx(1, abs=0.1)
    head = fit_each_class(embeddings, embeddings[:, 20:24] > 0, np.zeros(64))
    totals = head.chances(head.features(asked)).sum(1)
    assert np.corrcoef(totals, (asked[:, 20:24] > 0).sum(1))[0, 1] > 0.6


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
def test_the_threshold_answers_the_likely_classes_and_no_more(chances, answered):
    assert (np.array(chances) > threshold_for_f1(np.array(chances))).sum() == answered


def test_a_low_threshold_leaves_the_confidence_honest():
    model = SetHead(None, ("a", "b"), None, None, None, threshold=0.05)
    model.chances = np.array([[0.1, 0.02], [0.02, 0.01]]).__getitem__
    answers, confidences = model.answers(np.arange(2))
    assert answers == ['["a"]', "[]"]
    assert confidences == pytest.approx([0.1 * 0.98, 0.98 * 0.99])


def test_where_labels_have_one_class_such_an_answer_is_as_likely_as_its_class():
    model = SetHead(None, ("a", "b", "c"), None, None, None, threshold=0.4, single=1.0)
    model.chances = np.array([[0.7, 0.2, 0.1], [0.45, 0.45, 0.1]]).__getitem__
    assert model.answers(np.arange(2))[1] == pytest.approx([0.7, 0.45 * 0.45 * 0.9])


def test_an_answer_keeps_its_likeliest_classes_where_only_some_are_allowed():
    model = SetHead(None, ("a", "b", "c"), None, None, None, most=2)
    model.chances = np.array([[0.6, 0.9, 0.8], [0.7, 0.1, 0.2]]).__getitem__
    answers, confidences = model.answers(np.arange(2))
    assert answers == ['["b", "c"]', '["a"]']
    assert confidences == pytest.approx([0.4 * 0.9 * 0.8, 0.7 * 0.9 * 0.8])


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


@pytest.mark.parametrize("kind", ["classes", "multi-label"])
def test_a_program_gets_a_model_from_its_class_names(warm, kind):
    texts, topics = zip(*samples.sentences(50), strict=True)
    ranking = labelsift.rank(Data(texts=texts, class_names=TOPICS, kind=kind), options={"screen": False})
    assert np.mean([topics[line.id] in line.predicted for line in ranking]) > 0.9


def test_the_folders_of_a_pool_are_not_its_classes(warm):
    texts, topics = zip(*samples.sentences(20), strict=True)
    for pool in (Data(texts=texts, labels=topics, class_names=TOPICS), Data(texts=texts, class_names=np.arange(3))):
        assert {line.predicted for line in labelsift.rank(pool, options={"screen": False})} == {None}


def test_a_file_without_two_classes_in_a_row_takes_the_kind_of_the_others(warm, product, tmp_path):
    rows = [{"text": text, "labels": [topic] * (n % 2)} for n, (text, topic) in enumerate(samples.sentences(40))]
    (tmp_path / "test.json").write_text(json.dumps(rows[20:]))
    (tmp_path / "train.json").write_text(json.dumps([*rows[:20], {"text": "Rain on my lunch", "labels": TOPICS}]))
    run = product.attempt("simulate", tmp_path / "train.json", "--test", tmp_path / "test.json", "--seeds", 1)
    assert "20 labels of the kind `multi-label`" in run.err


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


def test_before_any_label_close_calls_are_doubted_and_empty_answers_are_not():
    model = SetHead(None, ("a", "b", "c"), None, None, None, without_labels=1, odds_of_none=0)
    model.chances = np.array([[0.05, 0.05, 0.05], [0.9, 0.55, 0.05]]).__getitem__
    assert model.doubt(np.arange(2)) == pytest.approx([0.05, 0.2])


def test_tasks_that_are_equally_doubtful_go_by_chance(monkeypatch):
    monkeypatch.setattr(SetHead, "doubt", lambda self, rows: np.ones(len(rows)))
    labeled = Data(embeddings=scattered(2)[0], labels=[["a"], ["b"]])
    pool, chosen = Data(embeddings=scattered(1000, seed=1)[0]), {"screen": False, "coverage.candidates": 100}
    first, second = (labelsift.rank(pool, labeled=labeled, options=chosen | {"seed": n}).order[:100] for n in (0, 1))
    assert np.mean(first) == pytest.approx(500, abs=100)
    assert set(first) != set(second)


@pytest.mark.parametrize("column", [np.array([[0], [1], [2]]), [[0.5], [1.7], [2.25]], [[0], [1], [-1]]])
def test_a_column_of_numbers_is_not_taken_for_sets(column):
    with pytest.raises(labelsift.InputError, match="one class name or number for each task"):
        Data(texts=["a", "b", "c"], labels=column).label_names()


def test_a_tick_is_doubted_against_what_is_usual_for_its_class():
    kind = MultiLabel(("a", "b"))
    codes = kind.codes(['["a"]'] * 10 + ['["b"]'] * 10)
    chances = np.repeat([[0.15, 0.01], [0.01, 0.9]], 10, axis=0)
    chances[3, 0], chances[12, 1], chances[13, 1] = 0.005, 0.05, 0.15
    model = SetHead(None, kind.classes, None, None, None)
    model.unseen_chances = lambda rows, codes: chances
    assert [one.position for one in kind.label_issues(model, np.arange(20), codes)] == [3, 12]
