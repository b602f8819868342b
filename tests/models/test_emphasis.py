"""A head leans on the inputs that say something of the labels, and on the class names."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.compute.vectors import unit
from labelsift.kinds.multi_label.head import fit_each_class
from labelsift.media.joint_features import joint_blocks, joint_features, joint_words
from labelsift.models.emphasis import emphasis
from labelsift.models.head import fit_head
from tests.support import samples

ALIKE = ("one encoder", "one encoder")


def topic_and_mood(count, seed=0, mood_shows=0.0):
    """The first input shows one of eight topics plainly. Returns the joint vectors, their blocks, topics and moods."""
    random = np.random.default_rng(seed)
    topics, moods = random.integers(8, size=count), random.integers(2, size=count)
    inputs = [random.normal(size=(count, 60)) + 3.5 * np.eye(8, 60)[topics], random.normal(size=(count, 60))]
    inputs[1][:, 0] += mood_shows * (moods - 0.5)
    return joint_features(inputs, ALIKE), joint_blocks(inputs, ALIKE), topics, moods


def test_an_input_that_is_beside_the_point_counts_little():
    (vectors, blocks, topics, _), (asked, _, truth, _) = topic_and_mood(40), topic_and_mood(1000, seed=1)
    first, second = emphasis(vectors, topics[:, None] == np.arange(8), blocks)[[0, 60]]
    assert second < first / 3

    def accuracy(chances):
        return np.mean(chances.argmax(1) == truth)

    single = [fit_head(vectors, topics, classes=8, centre=asked.mean(0), blocks=own) for own in (blocks, None)]
    assert accuracy(single[0].probs(asked)) > accuracy(single[1].probs(asked)) + 0.05
    sets = [fit_each_class(vectors, np.eye(8, dtype=bool)[topics], asked.mean(0), None, own) for own in (blocks, None)]
    weighed, plain = (accuracy(head.chances(head.features(asked))) for head in sets)
    assert weighed > plain + 0.05


def test_an_input_that_says_little_but_surely_something_counts_in_full():
    vectors, blocks, topics, moods = topic_and_mood(600, mood_shows=2)
    first, second = emphasis(vectors, np.column_stack([topics[:, None] == np.arange(8), moods]), blocks)[[0, 60]]
    assert second == pytest.approx(first)


def test_so_does_one_that_alone_shows_a_rare_class():
    random, codes = np.random.default_rng(0), np.where(np.arange(80) < 4, 4, np.arange(80) % 4)
    inputs = [random.normal(size=(80, 60)) + 5 * np.eye(4, 60)[np.arange(80) % 4], random.normal(size=(80, 60))]
    inputs[1][codes == 4, 0] += 12
    factors = emphasis(joint_features(inputs, ALIKE), codes[:, None] == np.arange(5), joint_blocks(inputs, ALIKE))
    assert factors[60] == pytest.approx(factors[0])


@pytest.mark.parametrize("codes", [[], [0], [0, 0, 0], [0, 1], [0, 1, 2]])
def test_labels_that_tell_no_input_from_another_give_finite_factors(codes):
    inputs = [np.random.default_rng(0).normal(size=(len(codes), 5)), np.ones((len(codes), 5))]
    applies = np.array(codes)[:, None] == np.arange(3)
    factors = emphasis(joint_features(inputs, ALIKE), applies, joint_blocks(inputs, ALIKE))
    assert ((factors > 0) & (factors < 10)).all()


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


@pytest.mark.parametrize("kind", ["classes", "multi-label"])
def test_with_several_inputs_the_names_teach_only_once_there_are_labels(warm, kind):
    tasks = [((f"Note {n % 5}", text), topic) for n, (text, topic) in enumerate(samples.sentences(90))]
    pool = Data(inputs=[inputs for inputs, _ in tasks], class_names=samples.SUBJECTS, kind=kind)
    assert {line.predicted for line in labelsift.rank(pool, options={"screen": False})} == {None}

    inputs, topics = zip(*[task for task in tasks if task[1] != "sport"][:8], strict=True)
    labels = topics if kind == "classes" else [[topic] for topic in topics]
    labeled = Data(inputs=inputs, labels=labels, class_names=samples.SUBJECTS)
    lines = labelsift.rank(pool, labeled=labeled, options={"screen": False})
    assert np.mean(["sport" in line.predicted for line in lines if tasks[line.id][1] == "sport"]) > 0.5
