"""Label Studio imports results that its editor would never store. Each is read as it was meant, or is remarked on."""

import pytest

from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.label_studio.labelled_tasks import said_of
from labelsift_connectors.label_studio.tasks import parse_task
from labelsift_connectors.label_studio.votes import OUTRANKED
from labelsift_connectors.labels import as_spans

TEXT = "Call Maria Schmidt about Oslo"
AB = '<Choice value="a"/><Choice value="b"/>'
TREE = '<Choice value="Pet"><Choice value="Cat"/><Choice value="Dog"/></Choice><Choice value="Plant"/>'
TAGS = {
    "single": ("Choices", "", AB),
    "several": ("Choices", 'choice="multiple"', AB),
    "checkbox": ("Choices", "", '<Choice value="a"/>'),
    "nested": ("Choices", 'choice="multiple" allowNested="true"', TREE),
    "taxonomy": ("Taxonomy", "", TREE),
    "number": ("Number", "", ""),
    "rating": ("Rating", "", ""),
    "spans": ("Labels", "", '<Label value="PER"/><Label value="LOC"/>'),
    "boxes": ("RectangleLabels", "", '<Label value="car"/>'),
}
MARIA, OSLO = {"start": 5, "end": 18, "labels": ["PER"]}, {"start": 25, "end": 29, "labels": ["LOC"]}
ONLY_MARIA, ONLY_OSLO = '[[5, 18, "PER", "Maria Schmidt"]]', '[[25, 29, "LOC", "Oslo"]]'
CAR, ONLY_CAR = {"x": 0, "y": 0, "width": 50, "height": 50, "rectanglelabels": ["car"]}, '[[0.0, 0.0, 0.5, 0.5, "car"]]'


def config(sort, *more):
    tag, attributes, options = TAGS[sort]
    shown = f'<{"Image" if sort == "boxes" else "Text"} name="item" value="$item"/>'
    return f'<View>{shown}<{tag} name="label" toName="item" {attributes}>{options}</{tag}>{"".join(more)}</View>'


def annotation(sort, *values, name="label", **more):
    return {"result": [{"from_name": name, "type": TAGS[sort][0].lower(), "value": one} for one in values], **more}


def read(label_config, *annotations, text=TEXT):
    """The labels of its votes, and the remark."""
    control = find_control(label_config)
    task = parse_task({"id": 1, "data": {"item": text}, "annotations": list(annotations)}, [control])
    return [vote["label"] for vote in task.votes.get(control.target, [])], (task.remarks or {}).get(control.target)


@pytest.mark.parametrize(
    ("sort", "values", "label"),
    [
        ("single", [{"choices": "a"}], "a"),
        ("single", [{"choices": ["a"]}, {"choices": ["a"]}], "a"),
        ("single", [{"choices": []}], None),
        ("several", [{"choices": "a"}], '["a"]'),
        ("several", [{"choices": ["a"]}, {"choices": ["b"]}], '["a", "b"]'),
        ("several", [{"choices": None}], "[]"),
        ("checkbox", [{"choices": "a"}], "a"),
        ("nested", [{"choices": [["Pet"], ["Pet", "Cat"], ["Pet", "Dog"]]}], '["Pet / Cat", "Pet / Dog"]'),
        ("taxonomy", [{"taxonomy": "Plant"}, {"taxonomy": [["Pet", "Cat"]]}], '["Pet / Cat", "Plant"]'),
        ("number", [{"number": "4"}, {"number": 4}], "4"),
        ("spans", [MARIA | {"start": 5.0, "end": "18"}], ONLY_MARIA),
        ("spans", [MARIA | {"labels": "PER"}], ONLY_MARIA),
        ("spans", [MARIA | {"text": "maria schmidt"}], ONLY_MARIA),
        ("spans", [MARIA, {"start": 4, "end": 5, "text": " ", "labels": ["PER"]}], ONLY_MARIA),
        ("spans", [MARIA | {"labels": []}], "[]"),
        ("boxes", [CAR | {"rectanglelabels": "car"}], ONLY_CAR),
    ],
)
def test_what_is_plain_is_read_without_a_remark(sort, values, label):
    assert read(config(sort), annotation(sort, *values)) == ([label] if label else [], None)


@pytest.mark.parametrize(
    ("sort", "values", "label", "cause"),
    [
        ("single", [{"choices": ["a"]}, {"choices": ["b"]}], None, "not in a form"),
        ("single", [{"choices": ["A"]}], None, "the class 'A'"),
        ("several", [{"choices": ["a", "c"]}], '["a"]', "the class 'c'"),
        ("several", [{"text": ["a"]}], None, "not in a form"),
        ("checkbox", [{"choices": 1}], None, "the class '1'"),
        ("checkbox", [{"choice": "a"}], None, "not in a form"),
        ("taxonomy", [{"taxonomy": [["Plant"], ["Pet", "Hamster"]]}], '["Plant"]', "the class 'Pet / Hamster'"),
        ("number", [{"number": 4}, {"number": 5}], None, "not in a form"),
        ("number", [{"number": "four"}], None, "not in a form"),
        ("spans", [MARIA | {"labels": ["per"]}, OSLO], ONLY_OSLO, "the class 'per'"),
        ("spans", [MARIA | {"end": 99}], None, "outside its text"),
        ("spans", [MARIA | {"start": "/p[1]", "end": "/p[1]"}], None, "outside its text"),
        ("spans", [MARIA | {"text": "Peter Jones"}], ONLY_MARIA, "quotes words that its text lacks"),
        ("spans", [{"start": 5, "end": 18, "label": "PER"}], None, "has no class"),
        ("boxes", [CAR, CAR | {"x": 10, "rectanglelabels": ["truck"]}], ONLY_CAR, "the class 'truck'"),
        ("boxes", [CAR, CAR | {"x": None}], ONLY_CAR, "not all numbers"),
        ("boxes", [CAR | {"x": 50, "rotation": 90}], ONLY_CAR, "taken for a square"),
    ],
)
def test_what_is_left_out_is_remarked_on_and_never_read_as_nothing(sort, values, label, cause):
    labels, remark = read(config(sort), annotation(sort, *values))
    assert labels == ([label] if label else [])
    assert cause in remark


@pytest.mark.parametrize(
    ("sort", "value"),
    [("several", {"choices": ["a"]}), ("checkbox", {"choices": ["a"]}), ("spans", MARIA), ("boxes", CAR)],
)
def test_an_answer_under_an_unknown_name_is_not_taken_for_silence(sort, value):
    labels, remark = read(config(sort), annotation(sort, value, name="old"))
    assert (labels, "under the name 'old'" in remark) == ([], True)


@pytest.mark.parametrize(
    ("sort", "value", "label"),
    [
        ("several", {"choices": ["x"]}, "[]"),
        ("checkbox", {"choices": ["x"]}, "not a"),
        ("checkbox", {"choices": []}, "not a"),
        ("spans", MARIA | {"labels": ["VERB"]}, "[]"),
    ],
)
def test_the_answer_of_a_removed_control_leaves_silence_a_label(sort, value, label):
    labels, remark = read(config(sort), annotation(sort, value, name="old"))
    assert (labels, "under the name 'old'" in remark) == ([label], True)


def test_the_answers_of_other_controls_are_no_fault():
    each = f'<Repeater on="$list"><Choices name="c_{{{{idx}}}}" toName="item">{AB}</Choices></Repeater>'
    said = annotation("several", {"choices": ["a"]}, name="c_12")
    assert read(config("several", each), said) == (["[]"], None)
    [vote] = said_of({"annotations": [said]}, layout_for(config("several", each)).controls[1])
    assert vote["label"] == '[{"choices": ["a"], "from_name": "c_12"}]'


def test_an_answer_for_one_item_of_a_list_says_which():
    label_config = config("single").replace('toName="item"', 'toName="item" perItem="true"')
    (said := annotation("single", {"choices": ["b"]}))["result"][0]["item_index"] = 0
    [vote] = said_of({"annotations": [said]}, find_control(label_config))
    assert vote["label"] == '[{"choices": ["b"], "item_index": 0}]'


@pytest.mark.parametrize(
    ("importer", "later", "remark"), [(None, "b", OUTRANKED), (None, "a", None), (None, None, None), (1, "b", None)]
)
def test_an_import_that_outranks_a_correction_is_remarked_on(importer, later, remark):
    imported = annotation("single", {"choices": ["a"]}, ground_truth=True, updated_by=importer)
    own = [annotation("single", {"choices": [later]}, updated_by=2)] if later else []
    assert read(config("single"), imported, *own)[1] == remark


def test_offsets_in_utf_16_units_are_mended_in_each_text_by_itself():
    for party, starts in (("🎉", [2, 9]), ("🎉🎉", [3, 11])):
        step = 2 * len(party) + 6
        values = [{"start": at - 5, "end": at - 1, "text": "Oslo", "labels": ["LOC"]} for at in (step, 2 * step)]
        [label], remark = read(config("spans"), annotation("spans", *values), text=f"{party} Oslo " * 2)
        assert ([span.start for span in as_spans(label)], remark) == (starts, None)


@pytest.mark.parametrize(
    ("sort", "answer", "label", "is_unchanged"),
    [
        ("rating", "2.56", "3", True),
        ("rating", "2.56", "2", False),
        ("number", "50", "55", False),
        ("boxes", '[[0.0, 0.0, 0.5, 0.5, "car", 0.9, false], [0.6, 0.6, 0.9, 0.9, "car", 0.1, true]]', ONLY_CAR, True),
        ("boxes", '[[0.05, 0.0, 0.55, 0.5, "car", 0.9, false]]', ONLY_CAR, False),
        ("spans", '[[5, 18, "PER", ""]]', ONLY_MARIA, True),
        ("spans", ONLY_OSLO, ONLY_MARIA, False),
    ],
)
def test_a_prefill_counts_as_accepted_only_as_the_editor_showed_it(sort, answer, label, is_unchanged):
    assert find_control(config(sort)).is_unchanged(answer, label) == is_unchanged
