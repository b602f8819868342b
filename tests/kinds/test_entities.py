"""Where our head draws the boundaries of entities."""

import itertools
import random

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.kinds.entities.decoding import likely_entities
from labelsift.kinds.entities.model import TagModel
from labelsift.kinds.entities.punctuation import Punctuation, marks_of
from labelsift.kinds.entities.words import entities_in
from labelsift.networks.hub import locate
from labelsift.networks.pretrained import load_tokenizer
from labelsift.networks.token_windows import windowed
from labelsift_connectors.labels import Span, as_spans, of_spans
from tests.support.kinds import CITIES, span

SMALL = "sentence-transformers/all-MiniLM-L6-v2"
PEOPLE = ["Anna Berg", "Peter Jones", "Maria Lopez", "James Miller", "Sofia Rossi", "David Brown", "Laura Smith"]


@pytest.fixture(scope="module")
def tokenizer():
    return load_tokenizer(locate(SMALL))


def assert_learns(cases):
    """Each case is a text with its (words, class) pairs. Fifty are labelled, and the next twenty must be right."""
    random.Random(0).shuffle(cases)
    texts, wanted = zip(*cases[:70], strict=True)
    labels = [[span(text, *pair) for pair in pairs] for text, pairs in cases[:50]]
    ranking = labelsift.rank(
        Data(texts=texts[50:], kind="entities"),
        labeled=Data(texts=texts[:50], labels=labels),
        options={"encoder": SMALL, "screen": False},
    )
    found = {line.id: [(one.text, one.name) for one in as_spans(line.predicted)] for line in ranking}
    assert [found[n] for n in range(20)] == list(wanted[50:])


def test_neighbours_of_one_class_stay_apart():
    assert_learns(
        [
            (f"Present: {one} {other}, from {city}.", [(one, "PER"), (other, "PER"), (city, "LOC")])
            for (one, other), city in itertools.product(itertools.permutations(PEOPLE, 2), CITIES)
        ]
    )


def test_a_tab_parts_two_entities():
    text, words = "Anna\tBerg Lee", np.array([[0, 4], [5, 9], [10, 13]])
    model = TagModel(None, ["PER"], None, None)
    model.word_probs, model.located = lambda rows: [np.tile([0, 1], (3, 1))], lambda rows: [(text, words)]
    assert [one.text for one in as_spans(model.joined([0])[0])] == ["Anna", "Berg Lee"]


def test_a_name_is_found_inside_a_run_of_kana():
    names = ["マリア", "ナタリ", "トマス", "ハルカ"]
    cities = ["ロンドン", "オスロ", "カイロ", "リマ", "ミラノ", "ソウル"]
    assert_learns(
        [
            (f"{when}{name}さんは{city}にいます。", [(name, "PER"), (city, "LOC")])
            for when, name, city in itertools.product(["いま", "あした", "ことし"], names, cities)
        ]
    )


def test_words_in_scripts_without_spaces(tokenizer):
    text = "安娜去了北京, Johannesburgers"
    assert [text[start:end] for start, end in windowed(tokenizer, text, finely=True).words] == [
        *"安娜去了北京,",
        "Johannesburgers",
    ]
    assert len(windowed(tokenizer, "가" * 150).words) == 1  # as the user's own network was trained
    text = f"{'ありがとう' * 30}ゑ Oslo"  # too long for the tokenizer, which also lacks the last letter
    assert [text[start:end] for start, end in windowed(tokenizer, text, finely=True).words] == [*text[:151], "Oslo"]


def test_an_emoji_does_not_swallow_the_name_that_it_touches(tokenizer):
    text = "🎉Anna in Madrid😍"
    assert [text[start:end] for start, end in windowed(tokenizer, text, finely=True).words] == [
        "🎉",
        "Anna",
        "in",
        "Madrid",
        "😍",
    ]


@pytest.mark.parametrize(
    ("taught", "text", "wanted"),
    [
        ("Oslo", '"Anna Berg".', ["Anna Berg"]),
        ("Oslo", "(Paris)", ["Paris"]),
        ("Oslo", "Anna, Peter; Jean-Luc!", ["Anna", "Peter", "Jean-Luc"]),
        ("Oslo", "U.S.", ["U.S."]),
        ("Oslo", "Acme (UK).", ["Acme (UK)"]),
        ("Oslo", "#Paris", ["Paris"]),
        ("Oslo", "...", []),
        ("Oslo", "", []),
        ("#Oslo", "#Paris.", ["#Paris"]),
        ("5%", "12%.", ["12%"]),
        ("May 3, 1990", "June 4, 2001,", ["June 4, 2001"]),
    ],
)
def test_punctuation_is_taken_only_where_labels_have_it(tokenizer, taught, text, wanted):
    """Even from a head that takes every word for a part of one entity."""
    known = f"It says {taught}, and no more."
    words = windowed(tokenizer, known, finely=True).words
    entities = entities_in(words, of_spans([Span(8, 8 + len(taught), "X", taught)]), ["X"])
    punctuation = Punctuation.learned([marks_of(known, words)], [entities])

    words = windowed(tokenizer, text, finely=True).words
    may_join, *ends = punctuation.allows(text, words)
    found = likely_entities(0.99 * may_join, np.ones(len(words)), np.zeros((len(words), 1)), *ends)
    assert [text[words[first, 0] : words[last, 1]] for first, last, _ in found] == wanted


def test_of_nested_labels_the_longest_is_learned():
    words = np.array([[0, 4], [5, 7], [8, 12], [13, 17]])
    spans = [Span(8, 12, "LOC", "Oslo"), Span(0, 12, "ORG", "Bank of Oslo"), Span(14, 17, "LOC", "ima")]
    assert entities_in(words, of_spans(spans), ["LOC", "ORG"]) == [(0, 2, 1), (3, 3, 0)]
