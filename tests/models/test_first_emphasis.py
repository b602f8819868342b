"""Tasks with several inputs have a model before the first label, from the inputs that the class names are about."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.media.joint_features import joint_blocks, joint_features, joint_words
from labelsift.models.emphasis import emphasis
from labelsift.models.first_emphasis import by_names, first_emphasis
from labelsift.models.names import class_phrases
from tests.models.test_emphasis import ALIKE, noted, topic_and_mood
from tests.support import samples
from tests.support.models import run_of

NAMES = np.eye(8, 60) - np.eye(8, 60).mean(0)
TOPICS = [*samples.SUBJECTS, "banking"]


def first_for(inputs, words=(NAMES, NAMES), encoders=ALIKE):
    return by_names(joint_features(inputs, encoders), joint_blocks(inputs, encoders), joint_words(words, encoders))


def test_an_input_counts_only_if_its_tasks_vary_along_the_names():
    inputs, _, _ = topic_and_mood(500)
    assert first_for(inputs).diagonal() == pytest.approx([1, 0, 0, 0, 0], abs=0.01)
    assert first_for([inputs[0], inputs[0] + inputs[1] / 10])[:2, :2].min() > 0.8


def test_a_category_whose_values_are_like_the_names_does_not_drown_a_text():
    (text, _), _, moods = topic_and_mood(500)
    of_text, of_category = first_for([text, NAMES[moods]]).diagonal()[:2]
    assert of_category < 0.1 * of_text


def test_the_blanks_of_an_input_that_some_tasks_lack_do_not_hide_that_it_suits_the_names():
    (text, other), _, _ = topic_and_mood(500)
    text[:150] = np.eye(60)[-1]
    assert first_for([text, other + 1.5 * np.eye(8, 60)[np.arange(500) % 8]]).diagonal().argmax() == 0


def test_there_is_none_beside_a_picture_whose_encoder_knows_no_words_but_there_is_beside_fields(warm):
    texts = [text for text, _ in samples.sentences(30)]

    def answers(others, medium):
        pool = Data(inputs=list(zip(texts, others, strict=True)), media=["text", medium], class_names=TOPICS)
        return {line.predicted for line in labelsift.rank(pool, options={"screen": False})}

    assert answers([picture for picture, _ in samples.digits(3)] * 10, "image") == {None}
    assert answers([{"age": n} for n in range(30)], "record") >= set(samples.SUBJECTS)


def test_there_is_none_if_the_tasks_are_all_the_same():
    assert first_for([np.ones((5, 60))] * 2) is None


def with_and_without(count, seed, *, borne_out):
    """The emphasis after so many labels."""
    inputs, topics, _ = topic_and_mood(500, seed)
    codes = topics if borne_out else np.random.default_rng(seed + 100).integers(8, size=500)
    labelled = joint_features(inputs, ALIKE)[:count], codes[:count, None] == np.arange(8)
    given = *labelled, joint_blocks(inputs, ALIKE), joint_words([NAMES] * 2, ALIKE)
    return emphasis(*given, first_for(inputs)), emphasis(*given)


def test_it_lasts_while_a_few_labels_bear_it_out():
    with_first, without = np.mean([with_and_without(4, seed, borne_out=True) for seed in range(10)], 0)
    assert with_first[1, 1] < without[1, 1] / 2


def test_labels_that_do_not_follow_the_names_soon_overrule_it():
    for seed in range(10):
        with_first, without = with_and_without(25, seed, borne_out=False)
        assert with_first == pytest.approx(without, abs=0.07)


@pytest.mark.parametrize("count", [8, 50])
def test_of_two_inputs_that_suit_the_names_a_few_labels_single_out_the_one_that_they_are_about(count):
    for seed in range(10):
        (one, _), topics, _ = topic_and_mood(500, seed)
        inputs = [one, topic_and_mood(500, seed + 100)[0][0]]
        first = first_for(inputs)
        assert first[:2, :2].min() > 0.7
        labelled = joint_features(inputs, ALIKE)[:count], topics[:count, None] == np.arange(8)
        factors = emphasis(*labelled, joint_blocks(inputs, ALIKE), joint_words([NAMES] * 2, ALIKE), first)
        assert abs(factors[0, 1]) < 0.2 * factors[0, 0]


def test_a_field_that_decides_the_labels_overrules_a_text_that_only_bears_the_names_out():
    (text, _), topics, _ = topic_and_mood(500)
    blurred = text + 1.5 * np.random.default_rng(1).normal(size=text.shape)
    inputs, encoders, words = [blurred, np.eye(8)[topics]], ("texts", "fields"), (NAMES, np.zeros((8, 8)))
    labelled = joint_features(inputs, encoders)[:25], topics[:25, None] == np.arange(8)
    given = *labelled, joint_blocks(inputs, encoders), joint_words(words, encoders)
    assert emphasis(*given, first_for(inputs, words, encoders)) == pytest.approx(emphasis(*given))


def test_a_hint_may_use_a_word_of_relation(warm):
    inputs, topics = zip(*noted(90), strict=True)
    run = run_of(Data(inputs=inputs, labels=topics))
    phrases = class_phrases(TOPICS, [f"Anything related to {name}" for name in TOPICS])
    assert first_emphasis(run.corpus, run.corpus.encoder, phrases, run.pool) is not None


@pytest.mark.parametrize("kind", ["classes", "multi-label"])
def test_the_names_answer_beside_an_input_that_says_nothing(warm, kind):
    tasks = noted(90)
    pool = Data(inputs=[inputs for inputs, _ in tasks], class_names=TOPICS, kind=kind)
    lines = labelsift.rank(pool, options={"screen": False})
    assert np.mean([tasks[line.id][1] in line.predicted for line in lines]) > 0.8


@pytest.mark.parametrize(
    "names",
    [
        ["Accurate", "Misleading"],
        ["passend", "unklar", "unpassend"],
        ["Exact", "Substitute", "Complement", "Irrelevant"],
        ["left_wins", "right_wins", "tie", "both bad"],
        ["A", "B", "C", "D"],
    ],
)
def test_names_that_may_be_of_how_the_inputs_relate_give_no_model(warm, names):
    pool = Data(inputs=[inputs for inputs, _ in noted(90)], class_names=names)
    assert {line.predicted for line in labelsift.rank(pool, options={"screen": False})} == {None}
