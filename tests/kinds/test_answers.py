"""Answers in other languages than English."""

import pytest

import labelsift
from labelsift import Data
from labelsift.kinds.answers.kind import exact_match, word_f1
from labelsift_connectors.labels import Span, of_spans
from tests.support import kinds, stand_ins
from tests.support.mirror import Fields, MirroredProject
from tests.support.models import small_bert

pytestmark = pytest.mark.usefixtures("tiny_hub")
GERMAN = [text for text, _ in stand_ins.german(8)]
QUIET = {"screen": False}


def warned(notes):
    return [note for note in notes if "default model for answers" in note]


def test_the_default_model_is_said_to_know_only_english(tmp_path):
    german = Data(texts=GERMAN, questions=["Was ist geschehen?"] * len(GERMAN))
    [note] = warned(labelsift.rank(german, options=QUIET).notes)
    assert "the texts are in German" in note
    assert not warned(labelsift.rank(german, options=QUIET | {"model": small_bert(tmp_path, "answers")}).notes)
    assert not warned(labelsift.rank(kinds.data_of("answers", 0, 8), options=QUIET).notes)


def test_a_project_says_so_from_its_first_cycle():
    tasks = [(Fields(item=text, question="Was ist geschehen?"), None) for text in GERMAN]
    assert warned(MirroredProject(kinds.answers(0).config, tasks, **QUIET).cycle().notes)


@pytest.mark.parametrize(
    ("answer", "label", "exact", "f1"),
    [
        ("北京市", "北京", 0, 0.8),
        ("北京。", "北 京", 1, 1),
        ("1976年", "1976", 0, 2 / 3),
        ("维生素A", "维生素", 0, 6 / 7),
        ("上海", "北京", 0, 0),
        ("the old town", "Town", 0, 2 / 3),
    ],
)
def test_in_a_script_without_spaces_answers_share_letters(answer, label, exact, f1):
    pair = [[of_spans([Span(0, len(text), "Answer", text)])] for text in (answer, label)]
    assert (exact_match(*pair).item(), word_f1(*pair).item()) == (exact, pytest.approx(f1))
