"""Dialogues are read as a line for each turn."""

import json

import pytest

from labelsift.core import UnreadableError
from labelsift.media import MEDIA
from labelsift.media.dialogue import MAX_TURNS

DIALOGUES = MEDIA["dialogue"]()


@pytest.mark.parametrize(
    "turns",
    [
        [["Ann", "Is it\nhot?"], ["", ""], ["", 40]],
        [{"author": "Ann", "text": "Is it hot?", "start": 0}, {"text": "40"}],
        [{"role": "Ann", "content": "Is it hot?"}, "40"],
    ],
)
def test_each_form_of_a_turn_gives_the_same_text(turns):
    for raw in (json.dumps(turns), json.dumps(turns).encode("utf-16")):
        assert DIALOGUES.preview(DIALOGUES.decode(raw)) == "Ann: Is it hot?\n40"


@pytest.mark.parametrize(
    ("raw", "cause"),
    [
        ("Hello", "not a JSON list"),
        ('{"text": "Hello"}', "not a JSON list"),
        ("[" * 100_000, "not a JSON list"),
        (json.dumps(["a"] * (MAX_TURNS + 1)), "more than 20,000 turns"),
    ],
    ids=range(4),
)
def test_anything_else_is_refused_with_the_cause(raw, cause):
    with pytest.raises(UnreadableError, match=cause):
        DIALOGUES.decode(raw)


def test_no_words_are_lost_of_a_turn_without_a_text_or_with_keys_of_its_own():
    turns = [{"title": "Only a title", "body": ""}, {"speaker": "Bo", "text": "Hi", "start": 3}, {"text": 40}]
    assert DIALOGUES.decode(json.dumps(turns)) == "Only a title\nBo Hi\n40"
