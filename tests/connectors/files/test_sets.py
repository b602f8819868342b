"""Several classes for a task, however they were written, and columns that come from pandas."""

import json

import numpy as np
import pandas as pd
import pytest

from labelsift_connectors.errors import InputError
from labelsift_connectors.files import Columns, Data, read_data
from labelsift_connectors.labels import as_set, as_spans

NAMES = ["Children's books", "Sport", "World"]
SETS = [[NAMES[0], NAMES[2]], [NAMES[1]], [], None]
HOT = [[1, 0, 1], [0, 1, 0], [0, 0, 0], None]
POSITIONS = [["0", "2"], ["1"], [], None]
TEXTS = ["one", "two", "three", "four"]


def sets_of(data):
    return [label and as_set(label) for label in data.label_names("multi-label")]


def saved(tmp_path, labels, **columns):
    pd.DataFrame({"text": TEXTS[: len(labels)], "label": labels}).to_csv(file := tmp_path / "set.csv", index=False)
    return read_data(file, Columns(**columns))


def each(shape, rows):
    return [None if row is None else shape(row) for row in rows]


@pytest.mark.parametrize("shape", [list, tuple, set, np.array, json.dumps, lambda row: list(np.array(row))])
def test_names_as_pandas_prints_them(tmp_path, shape):
    data = saved(tmp_path, each(shape, SETS))
    assert (data.kind, sets_of(data)) == ("multi-label", SETS)


@pytest.mark.parametrize(
    "cells",
    [
        [[0, 2], [1], [], None],
        each(np.array, [[0, 2], [1], [], None]),
        each(lambda row: list(np.array(row)), [[0, 2], [1], [], None]),
        HOT,
        [*HOT[:3], [-1, -1, -1]],
        each(lambda row: list(map(float, row)), HOT),
        each(lambda row: list(map(bool, row)), HOT),
        each(lambda row: np.array(row, float), HOT),
    ],
)
def test_numbers_in_a_file_and_in_a_program(tmp_path, cells):
    assert sets_of(saved(tmp_path, cells)) == POSITIONS
    assert sets_of(Data(texts=TEXTS, labels=cells, class_names=NAMES)) == SETS
    assert sets_of(Data(texts=TEXTS, labels=cells[::-1], class_names=NAMES)) == SETS[::-1]


def test_one_hot_rows_keep_their_names_when_they_are_asked_for_as_sets():
    data = Data(texts=TEXTS[:3], labels=[[0, 1, 0], None, [0, 0, 1]], class_names=NAMES)
    assert (data.label_names(), sets_of(data)) == (["Sport", None, "World"], [["Sport"], None, ["World"]])


@pytest.mark.parametrize("row", [[0.1, 0.9], [1, -1], {"Sport": 0.7}, [{"a": 1}]])
def test_chances_and_partial_rows_are_refused(tmp_path, row):
    for data in (Data(texts=TEXTS[:2], labels=[row, row]), saved(tmp_path, [row, row], kind="multi-label")):
        with pytest.raises(InputError, match="a list of class names, or a row of zeros and ones"):
            sets_of(data)


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (
            ["Arts, culture|Sport", "Arts,  culture", "a, b"],
            [["Arts, culture", "Sport"], ["Arts, culture"], ["a", "b"]],
        ),
        (["体育\uff0c商业", "科技、商业"], [["体育", "商业"], ["商业", "科技"]]),
        (["Sport\r\nWorld", "World", "Health\ncare"], [["Sport", "World"], ["World"], ["Health care"]]),
        (["a, b; c", "a", "b", "研究、开发"], [["a", "b", "c"], ["a"], ["b"], ["研究、开发"]]),
        (["[Sport, World]", "{World}"], [["Sport", "World"], ["World"]]),
        (["[a], [b]", "[a]"], [["[a]", "[b]"], ["[a]"]]),
        ([[1.5, 2.5], [-1, 2]], [["1.5", "2.5"], ["-1", "2"]]),
        ([[["News", "Sport"], ["News"]]], [["News", "News / Sport"]]),
        ([{"Sport": True, "World": False}, {"Sport": False}], [["Sport"], []]),
    ],
)
def test_other_shapes_once_the_kind_is_set(tmp_path, cells, expected):
    assert sets_of(saved(tmp_path, cells, kind="multi-label")) == expected


def test_minus_one_alone_in_a_list_is_a_class_or_a_number(tmp_path):
    (file := tmp_path / "set.json").write_text(json.dumps([{"text": "a", "label": [n]} for n in (1, -1, 0)]))
    for kind in (None, "numbers"):
        assert read_data(file, Columns(kind=kind)).label_names() == ["1", "-1", "0"]


@pytest.mark.parametrize(
    "names",
    [
        ["(0, 10]", "(1, 2)", "[other]", "(none)"],
        ["[18-25]", "[26-35]"],
        ["[0.0, 0.5]", "[0.5, 1.0]"],
        ["[1,000]", "[2,000]"],
        ["[ ]", "[x]"],
        ["[2020]", "[2021]"],
    ],
)
def test_brackets_in_the_names_of_single_classes_stay(tmp_path, names):
    assert saved(tmp_path, names).label_names() == names


def test_brackets_in_answers_stay(tmp_path):
    answers = ["[12]", '("Yesterday")', "()", "[1990-1995]", "Paris"]
    table = pd.DataFrame({"context": " and ".join(answers), "question": "What?", "answer": answers})
    table.to_csv(file := tmp_path / "asked.csv", index=False)
    assert [as_spans(label)[0].text for label in read_data(file).label_names()] == answers


def test_several_numbers_are_not_taken_for_the_first(tmp_path):
    with pytest.raises(InputError, match="one number for each task"):
        saved(tmp_path, [[1, 2], [3, 4]], kind="numbers")


def test_positions_may_come_alone_or_in_sets():
    for labels, expected in (([[0, 1], 2], [NAMES[:2], NAMES[2:]]), ([{0, 1}, {0, 1}], [NAMES[:2]] * 2)):
        assert sets_of(Data(texts=TEXTS[:2], labels=labels, class_names=NAMES)) == expected


@pytest.mark.parametrize("spans", [[(0, 3, "PER")], [{"start": 0, "end": 3, "label": "PER"}]])
def test_spans_as_pandas_prints_them(tmp_path, spans):
    assert as_spans(saved(tmp_path, [spans, []]).label_names()[0]) == [(0, 3, "PER", "one")]


@pytest.mark.parametrize(
    ("cells", "note"),
    [
        (["Sport, World", "Sport", "World"], "'Sport, World' is taken for one class. If a task may have several"),
        ([["Sport"], [], ["World"]], "the empty labels (1) are left out"),
        ([0, 1, 2, -1], "-1 is taken for a class"),
        (["Food, fresh", "Food, canned"], None),
        ([-1, 0, 1], None),
    ],
)
def test_a_note_says_where_classes_may_be_meant_otherwise(tmp_path, cells, note):
    assert [note in one for one in saved(tmp_path, cells).notes] == ([True] if note else [])


def test_a_column_for_each_class(tmp_path):
    (file := tmp_path / "wide.csv").write_text(
        "text,children's Books,Sport,World\na,x,,TRUE\nb,0.0,1E+00,0\nc,no,0,0\nd,,,\n"
    )
    data = read_data(file, columns := Columns(label=", ".join(NAMES)))
    assert (data.kind, data.texts, sets_of(data)) == ("multi-label", list("abcd"), SETS)
    with pytest.raises(InputError, match="has no column Arts"):
        read_data(file, Columns(label="Sport,Arts"))
    file.write_text("text,children's Books,Sport,World\na,maybe,0,1\n")
    with pytest.raises(InputError, match="holds 'maybe'"):
        read_data(file, columns)


def test_columns_of_pandas_go_by_position():
    table = pd.DataFrame({"text": TEXTS, "label": ["a", "b", pd.NA, "d"], "n": range(4)}, index=[3, 0, 50, 1])
    for given in ({"texts": table.text}, {"texts": table[["text"]]}, {"inputs": table.text}):
        data = Data(**given, labels=table.label, ids=table.n)
        assert ([data.raw(n) for n in range(4)], data.ids[0]) == (TEXTS, 0)
        assert data.label_names() == ["a", "b", None, "d"]
    assert Data(texts=table.text, questions=table.text).raw(0).startswith("one")
    assert json.loads(Data(records=table[["n"]]).raw(3)) == {"n": 3}
    ticks = pd.DataFrame([*HOT[:3], [None] * 3], columns=NAMES, index=table.index)
    assert sets_of(Data(texts=table.text, labels=ticks)) == SETS
    assert sets_of(Data(texts=table.text, labels=ticks.replace({1: "x"}), class_names=NAMES[::-1])) == SETS
    assert Data(texts=table.text, labels=pd.get_dummies(list("abba"))).label_names() == list("abba")
    with pytest.raises(InputError, match="Give one of its columns"):
        Data(texts=table)


def test_names_that_numpy_printed_are_not_joined_into_one_class(tmp_path):
    (tmp_path / "a.csv").write_text("text,label\nfirst,['a' 'b']\nsecond,['c']\n")
    with pytest.raises(InputError, match="one class for each task"):
        read_data(tmp_path / "a.csv", Columns(kind="classes"))
