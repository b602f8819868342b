"""Each kind on files and arrays."""

import json

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.kinds import KINDS, learned_kinds
from labelsift.project.controls import find_control
from labelsift_connectors import labels
from tests.support import kinds, samples
from tests.support.kinds import data_of
from tests.support.models import quality_after_fine_tuning, small_bert

TAGGER = "dslim/bert-base-NER"
STRANGE = [
    "Orange and Jordan sold Phoenix to Victoria.",
    "Invoices fall due on Washington Day, says Sydney.",
    "Does Florence know Chelsea or Austin?",
    "Quarterly Lincoln audits puzzle Georgia.",
]


def with_four_odd_tasks(kind):
    """Eight tasks like those with labels, and then four that a selector should prefer."""
    usual = data_of(kind, 0, 12)
    if kind == "numbers":
        odd = [{"km": km, "bags": 9, "time": "dawn"} for km in (60, 90, -40, 150)]
        return Data(records=[*usual.records[:8], *odd], outputs=[*usual.labels[:8], -99, -99, -99, -99], kind=kind)
    return Data(texts=[*usual.texts[:8], *STRANGE], questions=usual.questions, kind=kind)


@pytest.mark.parametrize("kind", [name for name in learned_kinds() if name not in ("classes", "boxes")])
def test_every_selector_that_suits_a_kind_ranks_it(kind):
    pool, labeled = with_four_odd_tasks(kind), data_of(kind, 12, 72 if kind == "multi-label" else 32)
    for selector in samples.selectors_for(kind):
        ranking = labelsift.rank(pool, labeled=labeled, selector=selector)
        assert (ranking.selector, sorted(ranking.order)) == (selector, list(range(12)))
        assert np.isfinite(ranking.scores).all()
        assert all(line.reason and line.predicted and 0 <= line.confidence <= 1 for line in ranking)
        assert selector in ("random", "seek") or labelsift.apfd(list(ranking.order >= 8)) > 0.6, selector
    assert len(labelsift.rank(pool)) == 12
    with pytest.raises(labelsift.InputError, match="does not suit"):
        labelsift.rank(pool, selector="nns")


@pytest.mark.parametrize(
    ("kind", "metric"), [("entities", "entity F1"), ("multi-label", "micro-F1"), ("numbers", "mae")]
)
def test_simulate_shows_learning(kind, metric):
    result = labelsift.simulate(
        data_of(kind, 0, 80), data_of(kind, 80, 120), selectors=["coverage"], batch=10, budget=40, seeds=1
    )
    first, last = result.curves["coverage"][::3]
    assert result.metric == metric
    assert last < min(first, 2) if metric == "mae" else last > 0.85


def test_long_texts_are_read_to_their_end():
    filler = "The weather stayed mild and nothing much happened that day. " * 130
    text = f"🎉\r\n{filler}Then Rene\u0301 Lacoste flew to Berlin."
    ranking = labelsift.rank(
        Data(texts=[text, ""], kind="entities"), options={"model": TAGGER, "class_map": "PER:who,LOC:where"}
    )
    spans = labels.as_spans(ranking.lines[0].predicted)
    assert [(span.name, text[span.start : span.end]) for span in spans] == [
        ("who", "Rene\u0301 Lacoste"),
        ("where", "Berlin"),
    ]
    [line] = labelsift.rank(Data(texts=[text], questions=["Where did Lacoste fly?"]), options={"screen": False})
    assert labels.as_spans(line.predicted) == [(text.index("Berlin"), len(text) - 1, "Answer", "Berlin")]


@pytest.mark.parametrize("kind", ["entities", "answers"])
def test_span_models_learn_from_fine_tuning(kind, tmp_path):
    assert quality_after_fine_tuning(data_of(kind, 0, 120), small_bert(tmp_path, kind)) > 0.9


@pytest.mark.parametrize(("start", "end"), [(7, 12), (9, 14), (6, 11), (8, 13)])
def test_offsets_counted_another_way_are_mended(start, end):
    text, control = "🎉🎉\r\nin Paris or Paris", find_control(kinds.entities(0).config)
    result = kinds.result(kinds.entities(0), [{"start": start, "end": end, "text": "Paris", "labels": ["LOC"]}])
    assert labels.as_spans(control.read(result, {"item": text})) == [(7, 12, "LOC", "Paris")]
    assert control.read([], {"item": text}) == "[]"


def test_annotators_agree_part_by_part():
    def agreed(kind, *said):
        return KINDS[kind](()).agree(
            [{"label": one, "annotator": n, "ground_truth": False} for n, one in enumerate(said, 1)]
        )

    assert agreed("multi-label", '["a", "b"]', '["a"]', '["b", "c"]') == '["a", "b"]'
    assert agreed("multi-label", '["a", "b"]', '["a"]') is None
    assert agreed("entities", '[[0, 1, "X", "a"]]', '[[0, 1, "X", "a"]]', "[]") == '[[0, 1, "X", "a"]]'
    assert agreed("multi-label", '["a"]', '["b"]', '["c"]') is None
    assert agreed("multi-label", '["a"]', "[]", "[]") == "[]"
    oslo, names = [20, 24, "LOC", "Oslo"], [[0, 13, "PER", "Dr. Anna Lang"], [4, 13, "PER", "Anna Lang"]]
    said = [json.dumps([one, oslo]) for one in (*names, [4, 8, "PER", "Anna"])]
    assert agreed("entities", *said) is None
    more = [[30 + 5 * n, 34 + 5 * n, "LOC", "Oslo"] for n in range(3)]
    longer = [json.dumps(json.loads(one) + more) for one in said]
    assert agreed("entities", *longer) == agreed("entities", *reversed(longer)) == longer[1]
    split = [json.dumps([[4, 8, name, "Anna"], oslo, *more]) for name in ("PER", "ORG", "LOC")]
    assert agreed("entities", *split) is None
    assert agreed("entities", said[0], said[1], said[1]) == said[1]
    assert agreed("entities", said[0], *[json.dumps([oslo])] * 2) == json.dumps([oslo])
    assert agreed("numbers", "1", "2", "90") == "2"


def test_files_of_tokens_questions_and_numbers(product, tmp_path):
    tagged = {"tokens": ["Anna", "Berg", "saw", "Oslo"], "tags": ["B-PER", "I-PER", "O", "B-LOC"]}
    (tmp_path / "tagged.jsonl").write_text(json.dumps(tagged))
    [line] = product.table("rank", "tagged.jsonl", "--model", TAGGER, "--selector", "mnlp")
    assert json.loads(line["predicted"]) == [[0, 9, "PER", "Anna Berg"], [14, 18, "LOC", "Oslo"]]
    (tmp_path / "asked.jsonl").write_text(
        json.dumps(
            {
                "context": "Anna saw Oslo.",
                "question": "Who saw it?",
                "answers": [{"text": "Anna", "start": 0}],
                "id": "q",
                "title": "t",
            }
        )
    )
    assert json.loads(product("simulate", "asked.jsonl", "--test", "asked.jsonl", "--seeds", 1, "--json"))["curves"][
        "errors"
    ] == [1]

    def write(name, rows, last, decimal):
        cells = [
            [row["km"], row["bags"] or "", row["time"], kinds.fare(row) + 30 * (last == "output" and n == 5)]
            for n, row in enumerate(rows)
        ]
        lines = [["km", "bags", "time", last], *cells]
        (tmp_path / name).write_text(
            "\n".join(
                (";" if decimal == "," else ",").join(str(cell).replace(".", decimal) for cell in line)
                for line in lines
            )
        )

    rankings = []
    for decimal in ".,":
        write("known.csv", kinds.trips(150), "target", decimal)
        write("runs.csv", kinds.trips(20, seed=1), "output", decimal)
        rankings.append(product.table("rank", "runs.csv", "--labeled", "known.csv", "--set", "oracle.threshold=8"))
    assert rankings[0] == rankings[1]
    assert [line["id"] for line in rankings[0] if line["reason"].startswith("suspect")] == ["5"]
