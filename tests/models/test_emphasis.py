"""A head leans on the inputs that say something of the labels, and on the class names."""

from itertools import pairwise

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.compute.vectors import unit
from labelsift.media.joint_features import joint_blocks, joint_features, joint_words
from labelsift.models.emphasis import emphasis
from labelsift.models.head import fit_head
from tests.support import samples
from tests.support.models import run_of

ALIKE = ("one encoder", "one encoder")


def topic_and_mood(count, seed=0, mood_shows=0.0):
    """The first input shows one of eight topics plainly. Returns the inputs' vectors, the topics and the moods."""
    random = np.random.default_rng(seed)
    topics, moods = random.integers(8, size=count), random.integers(2, size=count)
    inputs = [random.normal(size=(count, 60)) + 3.5 * np.eye(8, 60)[topics], random.normal(size=(count, 60))]
    inputs[1][:, 0] += mood_shows * (moods - 0.5)
    return inputs, topics, moods


def factors_for(inputs, codes, encoders=ALIKE, names=None):
    applies = np.array(codes)[:, None] == np.arange(max(codes, default=0) + 1 if names is None else len(names))
    return emphasis(joint_features(inputs, encoders), applies, joint_blocks(inputs, encoders), names)


def gain_from_emphasis(inputs, codes, labels):
    """In the accuracy of a head that learns from the first tasks, and is asked about the others."""
    plain, factors = joint_features(inputs, ALIKE), factors_for([one[:labels] for one in inputs], codes[:labels])

    def accuracy(vectors):
        head = fit_head(vectors[:labels], codes[:labels], classes=codes.max() + 1, centre=vectors.mean(0))
        return np.mean(head.probs(vectors[labels:]).argmax(1) == codes[labels:])

    return accuracy(joint_blocks(inputs, ALIKE).mixed(plain, factors)) - accuracy(plain)


def test_an_input_that_is_beside_the_point_counts_little():
    inputs, topics, _ = topic_and_mood(1000)
    first, second = factors_for([one[:40] for one in inputs], topics[:40]).diagonal()[:2]
    assert second < first / 2
    assert gain_from_emphasis(inputs, topics, 40) > 0.05


def test_the_names_show_which_input_tells_before_any_two_labels_are_alike():
    inputs, topics, _ = topic_and_mood(100)
    one_each, names = np.unique(topics, return_index=True)[1], joint_words([np.eye(8, 60)] * 2, ALIKE)
    few = [one[one_each] for one in inputs], topics[one_each]
    without, with_names = (factors_for(*few, names=own).diagonal() for own in (None, names - names.mean(0)))
    assert with_names[1] / with_names[0] < 0.8 < 0.9 < without[1] / without[0]


@pytest.mark.parametrize("sign", [1, -1], ids=["a title and its body", "a preference"])
def test_inputs_that_show_a_label_in_the_same_direction_are_added_or_subtracted(sign):
    random = np.random.default_rng(0)
    codes = random.integers(2, size=2000)
    inputs = [random.normal(size=(2000, 200)) + 2 * way * np.outer(codes - 0.5, np.eye(1, 200)) for way in (1, sign)]
    assert sign * factors_for([one[:150] for one in inputs], codes[:150])[0, 1] > 0.2
    assert gain_from_emphasis(inputs, codes, 150) > 0.02
    assert factors_for(inputs, codes, ("one encoder", "another"))[0, 1] == 0


def test_an_input_that_says_little_but_surely_something_counts_in_full():
    inputs, topics, moods = topic_and_mood(600, mood_shows=2)
    applies = np.column_stack([topics[:, None] == np.arange(8), moods])
    first, second = emphasis(joint_features(inputs, ALIKE), applies, joint_blocks(inputs, ALIKE)).diagonal()[:2]
    assert second > 0.8 * first


def test_so_does_one_that_alone_shows_a_rare_class():
    random, codes = np.random.default_rng(0), np.where(np.arange(80) < 4, 4, np.arange(80) % 4)
    inputs = [random.normal(size=(80, 60)) + 5 * np.eye(4, 60)[np.arange(80) % 4], random.normal(size=(80, 60))]
    inputs[1][codes == 4, 0] += 12
    first, second = factors_for(inputs, codes).diagonal()[:2]
    assert second > 0.8 * first


def test_a_telling_category_counts_for_less_than_a_telling_text():
    (text, _), topics, _ = topic_and_mood(600)
    first, second = factors_for([text, np.eye(2)[topics % 2]], topics, ("texts", "fields")).diagonal()
    assert 0.3 * first < second < 0.7 * first


def test_a_category_that_alone_decides_a_rare_class_counts_in_full():
    (text, _), topics, _ = topic_and_mood(200)
    plans = np.random.default_rng(1).choice(4, 200, p=[0.06, 0.5, 0.3, 0.14])
    first, second = factors_for([text, np.eye(4)[plans]], np.where(plans, topics, 8), ("texts", "fields")).diagonal()
    assert second == first


@pytest.mark.parametrize("codes", [[0, 0], [0, 0, 0], [0, 1], [0, 1, 2]])
def test_labels_that_tell_no_input_from_another_lose_nothing_of_any(codes):
    inputs = [np.random.default_rng(0).normal(size=(len(codes), 5)), np.ones((len(codes), 5))]
    assert np.linalg.eigvalsh(factors_for(inputs, codes)).min() > 0.1


@pytest.mark.parametrize("count", [2, 6, 12], ids=["side by side", "comparisons folded", "all folded"])
def test_a_phrase_is_closest_to_the_task_that_has_it_in_an_input(count):
    inputs, encoders = list(np.random.default_rng(0).normal(size=(count, 20, 384))), ["one encoder"] * count
    phrase = joint_words([inputs[-1][7:8]] * count, encoders)
    assert (joint_features(inputs, encoders) @ phrase[0]).argmax() == 7
    blocks = joint_blocks(inputs, encoders)
    assert blocks is None if count == 12 else sum(blocks.widths) == len(phrase[0])


def test_folded_comparisons_leave_the_inputs_as_they_are():
    inputs = list(np.random.default_rng(0).normal(size=(4, 20, 384)))
    assert (joint_features(inputs, ["one encoder"] * 4)[:, :1536] == np.hstack(list(map(unit, inputs)))).all()


def noted(count):
    """Sentences with their topics, each beside a note that says nothing."""
    return [((f"Note {n % 5}", text), topic) for n, (text, topic) in enumerate(samples.sentences(count))]


@pytest.mark.parametrize("kind", ["classes", "multi-label"])
def test_with_several_inputs_the_names_teach_a_class_that_has_no_labels(warm, kind):
    tasks = noted(90)
    pool = Data(inputs=[inputs for inputs, _ in tasks], class_names=samples.SUBJECTS, kind=kind)
    inputs, topics = zip(*[task for task in tasks if task[1] != "sport"][:8], strict=True)
    labels = topics if kind == "classes" else [[topic] for topic in topics]
    labeled = Data(inputs=inputs, labels=labels, class_names=samples.SUBJECTS)
    lines = labelsift.rank(pool, labeled=labeled, options={"screen": False})
    assert np.mean(["sport" in line.predicted for line in lines if tasks[line.id][1] == "sport"]) > 0.5


@pytest.mark.parametrize("kind", ["classes", "multi-label", "numbers"])
def test_a_stored_model_reads_the_inputs_as_it_did_when_it_was_fitted(warm, kind):
    inputs, topics = zip(*noted(150), strict=True)
    labels = {
        "classes": topics,
        "multi-label": [[one] for one in topics],
        "numbers": [float(len(one)) for one in topics],
    }
    run = run_of(Data(inputs=inputs, labels=labels[kind], kind=kind))
    model, own = run.after(run.pool[:30], run.pool[30:]).train(), run.target.kind
    stored = model.weights()
    assert stored["emphasis"][0, 0] < stored["emphasis"][1, 1]
    assert ("landmarks" in stored) == (kind != "numbers")
    restored = own.restore(run.corpus, stored, own.classes, run.corpus.encoder)
    assert restored.answers(run.pool)[1] == pytest.approx(model.answers(run.pool)[1])


def test_labels_about_how_two_inputs_relate_are_not_spread_to_tasks_on_the_same_topic(warm):
    pairs = list(pairwise(samples.sentences(300)))
    labels = ["A" if one[1] == other[1] else "B" for one, other in pairs]
    run = run_of(Data(inputs=[(one[0], other[0]) for one, other in pairs], labels=labels))
    model = run.after(run.pool[:80], run.pool[80:]).train()
    assert model.embedder.emphasis.diagonal().argmax() >= 2
    assert model.landmarks is None


def test_seek_finds_a_class_by_its_name_in_one_of_several_inputs(warm):
    tasks = noted(90)
    pool = Data(inputs=[inputs for inputs, _ in tasks], class_names=samples.SUBJECTS)
    lines = labelsift.rank(pool, selector="seek", options={"classes": "sport", "screen": False})
    assert [tasks[line.id][1] for line in list(lines)[:10]].count("sport") >= 8


def test_seek_finds_a_class_that_shows_in_an_input_which_the_others_do_not_need(warm):
    notes = ["My card was stolen"] * 2 + [f"Note {n % 5}" for n in range(188)] + ["Someone stole my card"] * 10
    inputs = [(note, text) for note, (text, _) in zip(notes, samples.sentences(200), strict=True)]
    labeled = Data(inputs=inputs[:100], labels=["X", "X", *(topic for _, topic in samples.sentences(100)[2:])])
    options = {"classes": "X", "screen": False}
    lines = labelsift.rank(Data(inputs=inputs[100:]), labeled=labeled, selector="seek", options=options)
    assert sum(line.id >= 90 for line in list(lines)[:10]) >= 8
