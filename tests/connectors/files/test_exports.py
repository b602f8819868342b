"""Each format that Label Studio's own converter writes gives the labels of its full JSON, which are a project's."""

import json
import zipfile

import pytest
from label_studio_sdk.converter import Converter

from labelsift.kinds import KINDS
from labelsift_connectors.errors import InputError
from labelsift_connectors.files import Columns, read_data

FORMATS = ("JSON", "JSON_MIN", "CSV", "TSV")
TEXTS = [f"We flew to {city} on a day of rain." for city in ("Oslo", "Lima", "Rome", "Kyiv", "Bern", "Doha")]
CITY = [{"start": 11, "end": 15, "labels": ["CITY"]}]
FOUND = [f'[[11, 15, "CITY", "{text[11:15]}"]]' for text in TEXTS]


def choices(*names):
    return [{"choices": list(names)}]


A, B, C = choices("a"), choices("b"), choices("c")
KNOWN = {  # the tag, what is said of each task, the kind, and the labels
    "classes": ("Choices", [A, B, A, B, [], A], "classes", ["a", "b", "a", "b", None, "a"]),
    "classes like numbers": ("Choices", [choices("1.5"), choices("2.0")] * 3, "classes", ["1.5", "2.0"] * 3),
    "multi-label": (
        "Choices",
        [choices("a", "b"), choices("x, y"), []] * 2,
        "multi-label",
        ['["a", "b"]', '["x, y"]', "[]"] * 2,
    ),
    "entities": ("Labels", [CITY] * 3 + [[]] * 3, "entities", FOUND[:3] + ["[]"] * 3),
    "ratings": ("Rating", [[{"rating": 4}], [{"rating": 1}], []] * 2, "numbers", ["4", "1", None] * 2),
    "numbers": ("Number", [[{"number": 2.5}], [{"number": 0}], []] * 2, "numbers", ["2.5", "0", None] * 2),
}


def annotation(person=1, more=None, **said):
    result = [{"from_name": name, "to_name": "item", "value": one} for name, values in said.items() for one in values]
    times = dict.fromkeys(("created_at", "updated_at"), "2026-01-05T10:00:00.000000Z")
    return {"completed_by": person, "lead_time": 3.0, "result": result, **times, **(more or {})}


def project(annotations, field="text", **fields):
    """`annotations` has a list for each task, and `fields` a value for each."""
    ids = iter(range(100, 1000))
    return [
        {
            "id": 501 + n,
            "data": {field: TEXTS[n]} | {name: values[n] for name, values in fields.items()},
            "annotations": [one | {"id": next(ids)} for one in own],
        }
        for n, own in enumerate(annotations)
    ]


@pytest.fixture
def export(tmp_path):
    def write(form, tasks, **tags):
        field = next(iter(tasks[0]["data"]))
        controls = "".join(f'<{tag} name="{name}" toName="item"/>' for name, tag in tags.items())
        (tmp_path / "tasks.json").write_text(json.dumps(tasks))
        converter = Converter(f'<View><Text name="item" value="${field}"/>{controls}</View>', None)
        converter.convert(str(tmp_path / "tasks.json"), str(tmp_path / form), form, is_dir=False)
        return next((tmp_path / form).iterdir())

    return write


def labels_of(file, **columns):
    data = read_data(file, Columns(**columns))
    kind = KINDS[data.kind or "classes"]
    return kind.labels_in(data.agreed(kind.name, kind(()).agree))


@pytest.mark.parametrize("name", KNOWN)
@pytest.mark.parametrize(
    ("control", "field"),
    [("label", "text"), ("topic", "utt"), ("review", "utt"), ("rating", "label"), ("output", "text"), ("text", "body")],
)
def test_any_names_give_the_same_labels(export, name, control, field):
    tag, said, kind, labels = KNOWN[name]
    tasks = project([[annotation(**{control: values})] for values in said], field)
    for form in FORMATS:
        data = read_data(export(form, tasks, **{control: tag}))
        assert (data.kind or "classes", data.label_names(), data.texts) == (kind, labels, TEXTS), form
        assert (data.ids[0], data.origin.taken["label"], data.outputs) == ("501", [control], None)


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize("field", ["label", "category", "Topic", "topic"])
def test_a_field_is_not_taken_for_the_control(export, form, field):
    said = [[annotation(topic=one)] for one in (A, B, A, B, A)]
    tasks = project([*said, []], **{field: ["web", "web", "mail"] * 2})
    assert labels_of(export(form, tasks, topic="Choices")) == ["a", "b", "a", "b", "a", None]


def test_a_csv_that_cannot_tell_a_field_from_the_control_says_so(export, caplog):
    def tasks(control):
        return project([[annotation(**{control: one})] for one in (A, B) * 3], category=["web", "web", "mail"] * 2)

    assert labels_of(export("JSON_MIN", tasks("topic"), topic="Choices")) == ["a", "b"] * 3
    file = export("CSV", tasks("topic"), topic="Choices")
    with pytest.raises(InputError, match=r"which of `category`, `topic` annotators filled in.*label_column"):
        labels_of(file)
    assert labels_of(file, label="topic") == ["a", "b"] * 3
    assert read_data(file, Columns(pool=True)).texts == TEXTS
    assert "is taken" not in caplog.text
    assert labels_of(export("CSV", tasks("label"), label="Choices")) == ["a", "b"] * 3
    assert "`label` is taken" in caplog.text


@pytest.mark.parametrize("form", FORMATS)
def test_a_field_is_the_label_if_it_is_asked_for(export, form):
    tasks = project([[annotation(topic=A)], [annotation(topic=B)], []], gold=["x", "y", "x"])
    assert labels_of(export(form, tasks, topic="Choices"), label="gold") == ["x", "y", "x"]


@pytest.mark.parametrize("form", FORMATS)
def test_free_text_is_neither_the_label_nor_the_content(export, form):
    note = [{"text": ["I am not sure of this one at all"]}]
    said = [[annotation(topic=one, comment=note if n == 2 else [])] for n, one in enumerate((A, B) * 3)]
    data = read_data(export(form, project(said, "utt"), topic="Choices", comment="TextArea"))
    assert (data.labels, data.texts) == (["a", "b"] * 3, TEXTS)


@pytest.mark.parametrize("form", FORMATS)
def test_one_of_two_controls_must_be_named(export, form):
    tasks = project([[annotation(topic=one, tone=other)] for one, other in ((A, C), (B, C), (A, B))])
    file = export(form, tasks, topic="Choices", tone="Choices")
    with pytest.raises(InputError, match="label_column"):
        labels_of(file)
    assert labels_of(file, label="tone") == ["c", "c", "b"]


@pytest.mark.parametrize("form", FORMATS)
def test_tasks_stay_apart_whose_own_ids_repeat(export, form):
    tasks = project([[annotation(topic=one)] for one in (A, B) * 3], id=[1, 2, 3] * 2)
    assert labels_of(export(form, tasks, topic="Choices")) == ["a", "b"] * 3


@pytest.mark.parametrize("form", FORMATS)
@pytest.mark.parametrize(
    ("tag", "said", "label"),
    [
        ("Choices", [(1, A), (1, A), (1, B)], "b"),
        ("Choices", [(1, A), (2, A), (3, B)], "a"),
        ("Choices", [(1, A), (2, B)], None),
        ("Choices", [(1, A), (2, [])], "a"),
        ("Choices", [(1, choices("a", "b")), (2, A), (3, choices("b", "c"))], '["a", "b"]'),
        ("Labels", [(1, CITY), (2, []), (3, [*CITY, {"start": 0, "end": 2, "labels": ["WHO"]}])], FOUND[0]),
        ("Rating", [(1, [{"rating": 1}]), (2, [{"rating": 2}]), (3, [{"rating": 5}]), (1, [{"rating": 4}])], "4"),
    ],
)
def test_votes_agree_by_the_rule_of_their_kind(export, form, tag, said, label):
    tasks = project([[annotation(person, topic=values) for person, values in said], []])
    assert labels_of(export(form, tasks, topic=tag)) == [label, None]


@pytest.mark.parametrize("form", FORMATS)
def test_imported_annotations_each_count(export, form):
    tasks = project([[annotation(more={"lead_time": None}, topic=one) for one in (A, A, B)]])
    assert labels_of(export(form, tasks, topic="Choices")) == ["a"]


def test_copies_of_our_empty_rows_are_no_labels_and_a_format_that_hides_them_says_so(export, caplog):
    tasks = project([[annotation(x=CITY)], [annotation(more={"lead_time": None, "parent_prediction": 7})]])
    assert labels_of(export("JSON", tasks, x="Labels")) == [FOUND[0], None]
    labels_of(export("CSV", tasks, x="Labels"))
    assert "empty annotations that were not made in the editor" in caplog.text


@pytest.mark.parametrize("form", FORMATS)
def test_annotations_from_before_a_control_was_added_say_nothing_of_it(export, form, caplog):
    earlier = {"updated_at": "2026-01-01T10:00:00.000000Z"}
    said = [annotation(more=earlier, tone=A), annotation(tone=B, x=CITY), annotation(tone=A)]
    file = export(form, project([[one] for one in said]), tone="Choices", x="Labels")
    unsure = form in ("CSV", "TSV")  # there, `tone` may be a field
    assert labels_of(file, label="x") == ["[]" if unsure else None, FOUND[1], "[]"]
    assert ("added later" in caplog.text) == unsure


def test_ground_truth_wins_and_a_format_without_it_says_so(export, caplog):
    said = [annotation(1, topic=A), annotation(2, topic=A), annotation(3, {"ground_truth": True}, topic=B)]
    tasks = project([said, [annotation(1, {"was_cancelled": True}, topic=A)]])
    assert (labels_of(export("JSON", tasks, topic="Choices")), caplog.text) == (["b", None], "")
    assert labels_of(export("CSV", tasks, topic="Choices")) == ["a"]
    assert "ground truth" in caplog.text


@pytest.mark.parametrize("form", FORMATS)
def test_questions_and_tables(export, form):
    asked = read_data(export(form, project([[annotation(x=CITY)], []], question=["Where?", "When?"]), x="Labels"))
    assert (asked.kind, asked.questions, asked.texts) == ("answers", ["Where?", "When?"], TEXTS[:2])
    tasks = project([[annotation(x=[{"number": 3}])], []])
    for n, task in enumerate(tasks):
        task["data"] = {"trip": {"km": n + 0.5, "time": "day"}, "output": 7}
    data = read_data(export(form, tasks, x="Number"))
    assert (data.records[1], data.outputs, data.labels) == ({"trip.km": 1.5, "trip.time": "day"}, [7, 7], [3, None])


def test_a_bad_label_is_refused_with_the_id_of_its_task(export):
    tasks = project([[annotation(x=CITY)], [annotation(x=[{"start": 90, "end": 95, "labels": ["CITY"]}])]])
    with pytest.raises(InputError, match=r"Task 502 of .*We flew to Lima"):
        labels_of(export("CSV", tasks, x="Labels"))


def test_conll_is_refused_by_name(export):
    with pytest.raises(InputError, match=r"CoNLL.*Export JSON or CSV"):
        read_data(export("CONLL2003", project([[annotation(x=CITY)]]), x="Labels"))


def test_the_folder_of_images_in_a_pascal_voc_export_is_no_class(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        for name in ("images/a.png", "Annotations/a.xml"):
            archive.writestr(name, b"")
    with pytest.raises(InputError, match="VOC"):
        read_data(tmp_path / "a.zip")
    assert read_data(tmp_path / "a.zip", Columns(pool=True)).ids == ["images/a.png"]


@pytest.mark.parametrize("form", FORMATS)
def test_choices_that_differ_only_in_case_are_not_merged_silently(export, caplog, form):
    def read(*said):
        return labels_of(export(form, project([[annotation(label=one)] for one in said * 2]), label="Choices"))

    assert read(choices("mW"), choices("mW"), choices("kW")) == ["mW", "mW", "kW"] * 2
    assert "is read as" not in caplog.text
    assert read(choices("mW"), choices("mW"), choices("MW")) == ["mW"] * 6
    assert "the class 'MW' is read as 'mW'" in caplog.text
