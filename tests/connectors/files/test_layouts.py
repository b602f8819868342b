"""Labels as other tools save them, and as programs hold them."""

import json

import numpy as np
import pandas as pd
import pytest
import torch

import labelsift
from labelsift_connectors.errors import InputError
from labelsift_connectors.files import Columns, Data, read_data
from labelsift_connectors.labels import as_spans
from tests.support import samples
from tests.support import tags as tagged
from tests.support.arrays import blobs

TOKENS, TAGS = ["Ann", "met", "Ann", "Lee"], ["O", "O", "B-PER", "I-PER"]
TEXT, SPAN = " ".join(TOKENS), (8, 15, "PER", "Ann Lee")
ASKED = {"context": TEXT, "question": "Whom?"}


def saved(tmp_path, rows, suffix="json", **columns):
    if (file := tmp_path / f"set.{suffix}").suffix == ".csv":
        pd.DataFrame(rows).to_csv(file, index=False)
    else:
        file.write_text(json.dumps(rows))
    return read_data(file, Columns(**columns))


@pytest.mark.parametrize("suffix", ["json", "csv"])
@pytest.mark.parametrize(
    "row",
    [
        {"tokens": TOKENS, "tags": TAGS},
        {"words": TOKENS, "labels": TAGS},
        {"text": TEXT, "tags": TAGS},
        {"text": TEXT, "tokens": TOKENS, "labels": TAGS},
        {"text": TEXT, "label": {"entities": [SPAN[:3]]}},
        {"text": TEXT, "entities": [{"start_offset": 8, "end_offset": 15, "label": "PER"}]},
        {"text": TEXT, "tokens": [{"id": 0}], "spans": [{"start": 8, "end": 15, "label": "PER"}], "answer": "accept"},
    ],
)
def test_entities(tmp_path, row, suffix):
    data = saved(tmp_path, [row], suffix)
    assert (data.kind, data.texts, as_spans(data.label_names()[0])) == ("entities", [TEXT], [SPAN])


def test_a_pool_of_tokens(tmp_path):
    assert saved(tmp_path, [{"tokens": TOKENS}], "csv", pool=True).texts == Data(texts=[TOKENS]).texts == [TEXT]


@pytest.mark.parametrize(
    ("text", "label"),
    [(TOKENS, TAGS), (TOKENS, ["O", "O", "PER", "PER"]), (TOKENS, [0, 0, 1, 2]), (TEXT, {"entities": [SPAN[:3]]})],
)
def test_entities_in_a_program(text, label):
    data = Data(texts=[text, text], labels=[label, None], class_names=TAGS[1:])
    assert (data.kind, as_spans(data.label_names()[0]), data.label_names()[1]) == ("entities", [SPAN], None)


@pytest.mark.parametrize("tags", [[0, 0, 1, 2], list("0012")])
def test_tags_that_are_numbers_are_refused(tmp_path, tags):
    with pytest.raises(InputError, match="are numbers"):
        saved(tmp_path, [{"tokens": TOKENS, "ner_tags": tags}])


def test_only_what_prodigy_accepted_is_a_label(tmp_path, caplog):
    verdicts = ("accept", "reject", "ignore")
    for name, cell in (("label", "news"), ("accept", ["news"])):
        rows = [{"text": verdict, name: cell, "answer": verdict, "_task_hash": 7} for verdict in verdicts]
        assert saved(tmp_path, rows).label_names() == ["news", None, None]
    assert "not accept (2)" in caplog.text
    assert saved(tmp_path, [{"text": "a", "label": "b", "answer": "reject"}], content="text").label_names() == ["b"]
    assert saved(tmp_path, [{"text": "a", "answer": one} for one in verdicts]).label_names() == list(verdicts)


def test_an_answer_stays_at_its_own_place(tmp_path):
    columns = {"text": ["Ann"], "answer_start": [8]}
    asked = {"question": "Whom?", "id": "q", "answers": [{"text": "Ann", "answer_start": 8}]}
    sets = [
        saved(tmp_path, {"version": "1.1", "data": [{"paragraphs": [{"context": TEXT, "qas": [asked]}]}]}),
        saved(tmp_path, [ASKED | {"answer": "Ann", "answer_start": 8}], "csv"),
        saved(tmp_path, [ASKED | {"answers": {key: np.array(own, object) for key, own in columns.items()}}], "csv"),
        Data(texts=[TEXT], questions=["Whom?"], labels=[columns]),
    ]
    assert [as_spans(data.label_names()[0]) for data in sets] == [[(8, 11, "Answer", "Ann")]] * 4


def test_classes_lie_below_the_parts_of_a_set(tmp_path):
    for name in ("train/cat/a.png", "train/dog/b.png", "Val/cat/c.png", "test/unknown/d.png"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(samples.digits(1)[0][0])
    data = read_data(tmp_path)
    assert data.label_names() == ["cat", None, "cat", "dog"]
    assert "is read as one set" in data.notes[0]


def test_numbers_are_told_from_classes(tmp_path):
    versions = saved(tmp_path, [{"text": "a", "label": one} for one in ("1.10", "1.20")], "csv")
    assert (versions.label_names(), "add --set kind=numbers" in versions.notes[0]) == (["1.10", "1.20"], True)
    data = Data(texts=["a", "b"], labels=torch.tensor([1.5, np.nan]))
    assert (data.kind, data.label_names()) == ("numbers", ["1.5", None])
    rows = [{"rooms": n} for n in range(40)]
    assert Data(records=rows, labels=np.arange(40) * 1000).kind == "numbers"
    assert Data(records=rows, labels=np.arange(40) % 30).kind is None
    coded = saved(tmp_path, [{"a": n, "b": n / 2, "class": n % 3} for n in range(9)], "csv")
    assert "add --set kind=classes" in coded.notes[0]


@pytest.mark.parametrize("names", [np.array(["a", "b"]), {"1": "b", "0": "a"}, {"b": 1, "a": 0}])
def test_labels_and_names_in_other_containers(names):
    labels = pd.array([1, None, 0], "Int64")
    assert Data(texts=iter("xyz"), labels=labels, class_names=names).label_names() == ["b", None, "a"]
    assert Data(texts=["x"], labels=np.array([b"a"])).label_names() == ["a"]


def test_tensors():
    probs = torch.tensor([[0.25, 0.75]], dtype=torch.bfloat16, requires_grad=True)
    data = Data(images=torch.zeros(1, 3, 8, 6, dtype=torch.uint8), probs=probs)
    assert (data.raw(0).size, data.probs.tolist()) == ((6, 8), [[0.25, 0.75]])


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"texts": "pool.csv"}, "is a str"),
        ({"texts": ["a"], "labels": {7: "x"}}, "is a dict"),
        ({"texts": [{"text": "a", "label": 1}]}, "is a table"),
        ({"records": np.ones((2, 2))}, "no names"),
        ({"probs": [np.ones((2, 2)) / 2, np.ones((1, 2)) / 2]}, "a row of numbers"),
        ({"texts": ["a"], "kind": "regression"}, "no kind 'regression'"),
    ],
)
def test_what_cannot_be_meant_is_refused(given, cause):
    with pytest.raises(InputError, match=cause):
        labelsift.rank(Data(**given))
    with pytest.raises(InputError, match="not a set of tasks"):
        labelsift.rank(["a"])


def test_each_set_has_its_own_order_of_classes():
    pool, known = blobs(100), blobs(200, seed=1)
    names = np.array(list("abcdefghij")[: pool.probs.shape[1]])

    def scores(order):
        mixed = pd.DataFrame(pool.probs, columns=names).iloc[:, order]
        own = Data(probs=mixed, activations=pool.activations, class_names=names)
        theirs = {"probs": known.probs[:, order], "labels": names[known.labels], "class_names": names[order]}
        return labelsift.rank(own, reference=Data(activations=known.activations, **theirs), selector="dsa").scores

    assert scores(np.roll(np.arange(len(names)), 1)) == pytest.approx(scores(np.arange(len(names))))


def test_a_scale_around_zero_gets_a_note():
    pool, known = blobs(30), blobs(30, seed=1)
    labeled = Data(embeddings=known.activations, labels=np.arange(30) % 3 - 1)
    assert any(
        "negative number" in line for line in labelsift.rank(Data(embeddings=pool.activations), labeled=labeled).taken
    )


@pytest.mark.parametrize("suffix", ["json", "csv"])
@pytest.mark.parametrize("beside", [{"tokens": ["ann"]}, {"tags": TAGS}, {"ner_tags": TAGS[1:]}, {"spans": 3}])
def test_tokens_and_tags_beside_a_class_are_just_columns(tmp_path, beside, suffix):
    data = saved(tmp_path, [{"text": f"{TEXT} .", "intent": "meet"} | beside], suffix)
    assert (data.texts, data.label_names()) == ([f"{TEXT} ."], ["meet"])


def test_printed_tokens_do_not_replace_a_sentence(tmp_path):
    assert saved(tmp_path, [{"sentence": TEXT, "tokens": ["ann"]}], "csv", pool=True).texts == [TEXT]


@pytest.mark.parametrize("names", [{1: "a", 2: "b", 3: "c"}, {"a": 1, "b": 2, "c": 7}, {-1: "none", 1: "a", 2: "b"}])
def test_names_that_are_not_numbered_from_zero(names):
    assert Data(texts=list("xyz"), labels=[1, 2, -1], class_names=names).label_names() == ["a", "b", None]


def test_names_that_are_digits_and_columns_without_names():
    assert Data(texts=["x"], labels=[0], class_names={"1": 0, "2": 1}).label_names() == ["1"]
    assert Data(texts=["x"], labels=pd.DataFrame([[0, 1]]), class_names=["a", "b"]).label_names() == ["b"]


@pytest.mark.parametrize("suffix", ["json", "csv"])
@pytest.mark.parametrize("beside", [{}, {"text": TEXT}])
def test_tags_count_though_the_first_task_has_none(tmp_path, suffix, beside):
    data = saved(tmp_path, [{"tokens": TOKENS} | beside, {"tokens": TOKENS, "tags": TAGS} | beside], suffix)
    assert (data.kind, data.texts, data.labels) == ("entities", [TEXT] * 2, [None, [SPAN[:3]]])


def entities_of(data):
    return [[(span.text, span.name) for span in as_spans(label)] for label in data.label_names("entities")]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.txt", "Anna NNP B-PER\nBerg NNP I-PER\nsaw VBD O\n\nIt PRP O\nOslo NNP B-LOC\n"),
        ("a.tsv", "Anna\tB-PER\nBerg\tI-PER\nsaw\tO\n\nOslo\tB-LOC\n"),
        ("a.tsv", "token\tlabel\nAnna\tB-PER\nsaw\tO\n\nOslo\tB-LOC\n"),
        ("a.csv", "Sentence #,Word,Tag,POS\nSentence: 1,Anna,B-per,NNP\n,saw,O,VBD\n"),
        ("a.csv", "sentence_id,words,labels\n0,Anna,B-PER\n0,saw,O\n1,Oslo,B-LOC\n"),
    ],
)
def test_a_row_for_each_token_is_refused_by_name(tmp_path, name, text):
    (file := tmp_path / name).write_text(text)
    with pytest.raises(InputError, match="a row for each token"):
        read_data(file)


@pytest.mark.parametrize(("classes", "kind"), [(["O", "B"], None), (["O", "B-PER"], "classes")])
def test_classes_that_look_like_tags_can_be_read(tmp_path, classes, kind):
    (file := tmp_path / "a.csv").write_text("text,label\n" + "".join(f"Some words,{name}\n" for name in classes))
    assert read_data(file, Columns(kind=kind)).labels == classes


@pytest.mark.parametrize(
    ("header", "joint"),
    [("text,labels", " "), ("tokens,tags", " "), ("doc,tags", " "), ("Sentence,ner_tags", ","), ("text,tags", ", ")],
)
def test_tags_that_are_joined_in_one_cell_give_the_same_entities(tmp_path, header, joint):
    tags = tagged.SPELLINGS["usual"].replace(" ", joint)
    (file := tmp_path / "a.csv").write_text(f'{header}\n{"  ".join(tagged.TOKENS)},"{tags}"\nHello,O\n')
    for content in (None, header.split(",")[0]):
        assert entities_of(read_data(file, Columns(content=content))) == [tagged.ENTITIES, []]


@pytest.mark.parametrize(
    ("table", "labels"),
    [
        (
            "text,intent,slots\nto new york,flight,O B-city I-city\nsome jazz now,music,O B-genre O\n",
            ["flight", "music"],
        ),
        ('text,labels\nSome words here,"O, B"\nOther words,B\n', ["O, B", "B"]),
    ],
)
def test_classes_beside_tags_or_like_them_stay_classes(tmp_path, table, labels):
    (file := tmp_path / "a.csv").write_text(table)
    assert read_data(file).labels == labels


def test_bare_tags_in_small_letters_are_entities(tmp_path):
    assert entities_of(saved(tmp_path, [{"text": "Hi Ann Lee", "labels": list("obi")}])) == [[("Ann Lee", "entity")]]


@pytest.mark.parametrize(
    "more", [{"answer": "It opens at noon, as on most other days of the week"}, {"label": []}, {"label": -1}]
)
def test_an_input_or_a_placeholder_is_no_label_of_a_pool(tmp_path, more):
    (file := tmp_path / "a.json").write_text(json.dumps([{"text": "When does the shop open?"} | more]))
    assert read_data(file, Columns(pool=True)).origin.unread_labels == 0


def test_classes_named_like_the_marks_of_tags_stay_classes(tmp_path):
    rows = [{"text": "In stock", "labels": sizes} for sizes in (["0", "S"], ["M"], ["L", "S"])]
    assert saved(tmp_path, rows).label_names("multi-label") == ['["0", "S"]', '["M"]', '["L", "S"]']


@pytest.mark.parametrize("spelling", tagged.SPELLINGS)
def test_each_spelling_of_tags_gives_the_same_entities(tmp_path, spelling):
    tags = tagged.SPELLINGS[spelling].split()
    assert entities_of(saved(tmp_path, [{"tokens": tagged.TOKENS, "tags": tags}])) == [tagged.ENTITIES]
    assert entities_of(Data(texts=[tagged.TOKENS], labels=[tags])) == [tagged.ENTITIES]


@pytest.mark.parametrize(
    ("tags", "entities"),
    [
        ("B O B I", [("Ann", "entity"), ("Ann Lee", "entity")]),
        ("E-MAIL O NAME NAME", [("Ann", "E-MAIL"), ("Ann Lee", "NAME")]),
        ("TYPE_B O TYPE_B TYPE_B", [("Ann", "TYPE_B"), ("Ann Lee", "TYPE_B")]),
        ("B-TYPE_I O B-TYPE_B I-TYPE_B", [("Ann", "TYPE_I"), ("Ann Lee", "TYPE_B")]),
        ("MISC O B-PER I-PER", [("Ann", "MISC"), ("Ann Lee", "PER")]),
        ("O O E-MAIL E-MAIL", [("Ann Lee", "E-MAIL")]),
        ("B-PER O E_MAIL E_MAIL", [("Ann", "PER"), ("Ann Lee", "E_MAIL")]),
        ("X O b-per i-per", [("Ann", "X"), ("Ann Lee", "per")]),
        ("[CLS] O PER-B PER-I", [("Ann", "[CLS]"), ("Ann Lee", "PER")]),
        ("S-PER O O O", [("Ann", "PER")]),
    ],
)
def test_a_letter_is_a_mark_only_where_the_other_tags_show_it(tmp_path, tags, entities):
    assert entities_of(saved(tmp_path, [{"tokens": TOKENS, "tags": tags.split()}])) == [entities]


def test_the_spelling_of_tags_is_judged_on_all_rows(tmp_path):
    rows = [{"tokens": ["Ann", "Lee"], "tags": tags} for tags in (["PER-B", "PER-B"], ["PER-B", "PER-I"])]
    assert entities_of(saved(tmp_path, rows)) == [[("Ann", "PER"), ("Lee", "PER")], [("Ann Lee", "PER")]]


@pytest.mark.parametrize("span", [[2, 5, "PER"], {"start": 2, "end": 5, "labels": "PER"}])
def test_offsets_count_the_spaces_that_a_text_starts_with(tmp_path, span):
    data = saved(tmp_path, [{"id": 1, "text": "  Ann is here", "label": [span]}], "csv")
    assert [tuple(one) for one in as_spans(data.label_names("entities")[0])] == [(2, 5, "PER", "Ann")]


@pytest.mark.parametrize("answers", [{"text": ["Lee"]}, *({"text": ["Lee"], "answer_start": at} for at in (None, 12))])
def test_an_answer_without_its_offset_is_searched_for(tmp_path, answers):
    data = saved(tmp_path, [ASKED | {"answers": answers}])
    assert as_spans(data.label_names("answers")[0])[0][:2] == (12, 15)


@pytest.mark.parametrize("index", [[0, 1], ["a", "b"]])
@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records", "list"])
def test_a_table_is_the_same_however_pandas_writes_its_json(tmp_path, orient, index):
    table, file = pd.DataFrame({"text": ["good film", "bad film"], "label": ["pos", "neg"]}, index), tmp_path / "a.json"
    file.write_text(json.dumps(table.to_dict("list")) if orient == "list" else table.to_json(orient=orient))
    data = read_data(file)
    assert (data.texts, data.labels) == (["good film", "bad film"], ["pos", "neg"])


def test_a_lone_task_with_a_list_of_items_is_no_table(tmp_path):
    data = saved(tmp_path, [{"text": "order late", "label": "a", "items": [{"sku": 1}]}])
    assert (data.texts, data.labels) == (["order late"], ["a"])


def test_tokens_in_a_later_task_do_not_turn_classes_into_entities(tmp_path):
    rows = [{"text": "a b", "label": "x"}, {"text": "c d", "label": "y", "tokens": ["c", "d"], "tags": ["NN", "VB"]}]
    assert saved(tmp_path, rows).labels == ["x", "y"]
