"""Tasks with several inputs have a model before the first label, from the inputs that the class names are about."""

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.media.joint_features import joint_blocks, joint_features, joint_words
from labelsift.models.emphasis import embedder_for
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


def test_nor_does_one_with_twenty_values():
    (text, _), _, _ = topic_and_mood(500)
    values = np.random.default_rng(1).normal(size=(20, 60)) + 3.5 * np.eye(8, 60)[np.arange(20) % 8]
    of_text, of_category = first_for([text, values[np.arange(500) % 20]]).diagonal()[:2]
    assert of_category < of_text / 2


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


def test_tasks_that_lack_the_lesser_input_draw_no_class_to_them(warm):
    by_topic = {topic: [text for text, own in samples.sentences(600) if own == topic] for topic in samples.SUBJECTS}
    inputs = [(texts[n], texts[-n - 1] if n % 3 else None) for texts in by_topic.values() for n in range(80)]
    lines = labelsift.rank(Data(inputs=inputs, class_names=TOPICS), options={"screen": False})
    assert np.mean([line.predicted == TOPICS[line.id // 80] for line in lines]) > 0.82


def test_the_first_queue_is_the_same_whatever_the_names_say(warm):
    pools = (Data(inputs=[inputs for inputs, _ in noted(90)], class_names=names) for names in (TOPICS, list("ABCD")))
    named, lettered = ([line.id for line in labelsift.rank(pool, options={"screen": False})] for pool in pools)
    assert named == lettered


def test_two_different_labels_put_it_aside(warm):
    inputs, topics = zip(*noted(90), strict=True)
    run = run_of(Data(inputs=inputs, labels=topics, class_names=TOPICS))
    rows, others = run.pool[:2], run.pool[2:]
    applies, phrases = run.codes[rows, None] == np.arange(4), class_phrases(run.target.kind.classes)
    learned = embedder_for(run.corpus, run.corpus.encoder, rows, applies, phrases)
    assert run.after(rows, others).train().embedder.key == learned.key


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
