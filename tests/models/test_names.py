"""Class names give a model before the first label, if they say something, and labels overrule them."""

from dataclasses import replace

import numpy as np
import pytest

import labelsift
from labelsift import selectors
from labelsift.compute.vectors import unit
from labelsift.kinds import TrainingSet
from labelsift.kinds.classes.kind import Classes
from labelsift.models.names import Names, class_phrases, weight_of_names
from labelsift.models.zero_shot import head_of_names, scores_of
from labelsift.service.export import export
from labelsift.store.queue import upcoming
from tests.support import samples
from tests.support.mirror import MirroredProject

TOPICS = ("food", "sport", "weather")
HINTS = ("Cooking and meals", "Sports and athletics", "The weather")


@pytest.mark.parametrize(
    "names",
    [
        ["A", "B", "AA"],
        ["0", "1", "2"],
        ["type1", "type2", "Type 3"],
        ["LABEL_0", "LABEL_1"],
        ["Klasse A", "Klasse B"],
        ["类别1", "类别2"],
        ["类别一", "类别二", "类别十二"],
        ["一", "二", "三"],
        ["أ", "ب", "ج"],
        ["ก", "ข", "ค"],
        ["가", "나", "다"],
        ["Class one", "Class two"],
        ["I", "II", "III", "VIII"],
        ["Yes", "No", "N/A"],
        ["はい", "いいえ"],
        ["हाँ", "नहीं"],
        ["Spam", "not Spam"],
        ["1 star", "2 stars", "3 stars"],
        ["cat", "dog", "A", "B", "C"],
    ],
    ids=" ".join,
)
def test_names_that_say_nothing_give_no_phrases(names):
    assert class_phrases(names) == [""] * len(names)


@pytest.mark.parametrize(
    ("names", "hints", "phrases"),
    [
        (["card_arrival", "tShirt", "shirt", "Other"], [], ["card arrival", "t shirt", "shirt", ""]),
        (["猫", "狗", "三明治", "개"], [], ["猫", "狗", "三明治", "개"]),
        (["A", "fog", "rain"], ["Warm days", "Thick mist", ""], ["warm days", "fog: thick mist", "rain"]),
        (["A", "B"], ["Press 1", "Press 2"], ["", ""]),
    ],
)
def test_names_and_hints_are_read_as_words(names, hints, phrases):
    assert class_phrases(names, hints) == phrases


def test_the_weight_of_names_is_learned_and_fades():
    codes = np.arange(900) % 3
    scores = np.random.default_rng(0).normal(size=(900, 3)) + 2 * np.eye(3)[codes]
    assert weight_of_names(scores[:12], codes[:12]) > 0.5
    assert weight_of_names(scores[:6], (codes[:6] + 1) % 3) < 0.05
    assert weight_of_names(scores, codes) < 0.15


def project_with(names, hints=("", "", ""), **chosen):
    """The classes of the sample topics are called `names`, in that order."""
    choices = "".join(f'<Choice value="{name}" hint="{hint}"/>' for name, hint in zip(names, hints, strict=True))
    config = f'<View><Text name="item" value="$item"/><Choices name="label" toName="item">{choices}</Choices></View>'
    pairs = [(text, names[TOPICS.index(label)]) for text, label in samples.sentences(200)]
    return MirroredProject(config, pairs, screen=False, **chosen)


def accuracy(project):
    run = project.trained()
    answers = run.model.answers(run.data.pool)[0]
    return np.mean(np.array(answers) == [project.truth[task] for task in run.data.ids[run.data.pool]])


@pytest.mark.parametrize("hints", [("", "", ""), HINTS])
def test_the_english_encoder_needs_hints_for_names_in_another_script(warm, hints):
    project = project_with(("食物", "体育", "天气"), hints)
    assert accuracy(project) > 0.8 if any(hints) else "model" not in project.trained().model.offers


def test_a_project_has_a_model_before_its_first_label_and_counts_gain_from_it(warm, tmp_path):
    project = project_with(TOPICS, audit_share=0.3)
    assert any("has learned from no label" in note for note in project.cycle().notes)
    assert accuracy(project) > 0.9
    first = export(project.installation, 1, tmp_path / "out", onnx=False)
    run, texts = project.trained(), [text for text, _ in samples.sentences(20)]
    answers, confidences = run.model.answers(np.arange(20))
    loaded = labelsift.load(tmp_path / "out").predict(texts)
    assert [one.answer for one in loaded] == answers
    assert [one.confidence for one in loaded] == pytest.approx(confidences, abs=5e-3)

    project.label_next(40)
    status = project.cycle()
    assert any(f"from version {first}, which guessed" in note for note in status.notes)
    assert accuracy(project) > 0.95
    assert abs(status.gain.value) < 0.1


def test_the_names_do_not_share_an_uneven_pool_out_evenly(warm):
    by_topic = {topic: [text for text, label in samples.sentences(600) if label == topic] for topic in TOPICS}
    texts = [*by_topic["food"], *by_topic["sport"][:6], *by_topic["weather"][:6]]
    lines = labelsift.rank(labelsift.Data(texts=texts, class_names=TOPICS), options={"screen": False})
    for topic, least in {"food": 0.7, "sport": 0.5, "weather": 0.5}.items():
        assert np.mean([line.predicted == topic for line in lines if texts[int(line.id)] in by_topic[topic]]) > least


@pytest.mark.parametrize("blank", [None, -1])
def test_a_pool_whose_labels_are_all_blank_is_answered_by_its_class_names(warm, blank):
    texts, labels = zip(*samples.sentences(60), strict=True)
    data = labelsift.Data(texts=texts, labels=[blank] * 60, class_names=TOPICS)
    lines = labelsift.rank(data, options={"screen": False})
    assert np.mean([line.predicted == labels[int(line.id)] for line in lines]) > 0.7


def test_copies_of_a_placeholder_do_not_decide_what_the_names_find(warm):
    texts, labels = zip(*samples.sentences(60), strict=True)
    data = labelsift.Data(texts=[*texts, *["No description available."] * 1200], class_names=TOPICS)
    said = {int(line.id): line.predicted for line in labelsift.rank(data, options={"screen": False})}
    assert np.mean([said[n] == label for n, label in enumerate(labels)]) > 0.7


def test_a_name_finds_the_tasks_that_are_like_those_that_it_found():
    random, codes = np.random.default_rng(0), np.arange(900) % 3
    embeddings = unit(random.normal(size=(900, 40)) + 5 * np.eye(40)[codes] + 3)
    words = np.eye(40)[:3] + 2 * np.eye(40)[3:6]  # each points mostly to something else
    names = Names(np.float32(words - words.mean(0)), embeddings, embeddings.mean(0))
    features = unit(embeddings, names.centre)
    assert np.mean((features @ names.directions.T).argmax(1) == codes) < 0.9
    assert np.mean(scores_of(head_of_names(names), features).argmax(1) == codes) > 0.96


def test_letters_give_no_model_until_they_have_hints(warm):
    project = project_with("ABC")
    assert "model" not in project.trained().model.offers
    config = project.store.project(1).label_config
    for hint in HINTS:
        config = config.replace('hint=""', f'hint="{hint}"', 1)
    project.change(config)
    assert accuracy(project) > 0.8
    project.change(config.replace(HINTS[0], "@").replace(HINTS[1], HINTS[0]).replace("@", HINTS[1]))
    assert accuracy(project) < 0.5


def test_a_head_does_not_depend_on_those_that_were_fitted_before_it(warm):
    run = project_with(TOPICS).trained()
    corpus, pool, none = run.data.corpus, run.data.pool, np.zeros(0, int)
    hinted = Classes(tuple(TOPICS))
    hinted.hints = HINTS[::-1]
    cases = [(Classes(tuple(TOPICS)), pool), (Classes(tuple(TOPICS)), pool[:60]), (hinted, pool[:60])]
    cases += [(Classes(tuple(TOPICS[::-1])), pool[:60]), (Classes(tuple(TOPICS)), pool[:60])]
    for kind, rows in cases:
        used, fresh = (
            kind.fit(one, corpus.encoder, TrainingSet(none, none, rows)) for one in (corpus, replace(corpus))
        )
        assert np.array_equal(used.probs(pool), fresh.probs(pool))


def test_misleading_names_are_unlearned_within_a_few_labels(warm):
    project = project_with(("sport", "weather", "food"))
    project.cycle()
    assert accuracy(project) < 0.2
    project.label_next(12)
    assert accuracy(project) > 0.75


@pytest.mark.slow
def test_every_selector_ranks_with_a_model_that_has_no_labels(warm):
    project = project_with(TOPICS)
    for name in samples.selectors_for("classes"):
        project.change(selector=name)
        project.cycle()
        ranked_by = {place.selector for place in upcoming(project.store, 1, 200)}
        assert ranked_by == {"gini" if "reference" in selectors.find(name).needs else name}
