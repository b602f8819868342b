"""Trees, checkboxes and pairs are read and written in the editor's own form."""

import pytest

from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.labels import of_set

TEXTS = '<Text name="item" value="$item"/><Text name="other" value="$other"/>'
TREE = (
    '<Choice value="Pet" alias="p"><Choice value="Cat"/><Choice value="Other" alias="o"/></Choice>'
    '<Choice value="Wild"><Choice value="Other"/></Choice><Choice value="Plant"/>'
)
LEAVES = ("Pet / Cat", "Pet / Other", "Wild / Other", "Plant")
ALL = ("Pet", *LEAVES[:2], "Wild", *LEAVES[2:])
NESTED = 'allowNested="true"'


def config(tag, attributes="", options=TREE, to="item"):
    return f'<View>{TEXTS}<{tag} name="label" toName="{to}" {attributes}>{options}</{tag}></View>'


def said(**value):
    return [{"from_name": "label", "value": value}]


@pytest.mark.parametrize(
    ("tag", "attributes", "kind", "classes"),
    [
        ("Taxonomy", "", "multi-label", ALL),
        ("Taxonomy", 'maxUsages="1"', "classes", ALL),
        ("Taxonomy", 'leafsOnly="true" maxUsages="2"', "multi-label", LEAVES),
        ("Choices", NESTED, "classes", ("Pet", *LEAVES)),
        ("Choices", f'{NESTED} choice="multiple"', "multi-label", LEAVES),
    ],
)
def test_the_classes_of_a_tree_are_whole_paths(tag, attributes, kind, classes):
    control = find_control(config(tag, attributes))
    assert (control.kind, control.classes) == (kind, classes)
    answers = control.sample_answers()
    assert [control.read(control.result_of(answer)) for answer in answers] == answers


def test_a_taxonomy_stores_aliases_and_is_prefilled_with_no_more_than_it_allows():
    control = find_control(config("Taxonomy", 'maxUsages="2"'))
    assert control.write(of_set(LEAVES))[0]["value"] == {"taxonomy": [["p", "Cat"], ["p", "o"]]}
    assert control.write(of_set(["Pet", "Pet / Cat", "Plant"]))[0]["value"] == {"taxonomy": [["p", "Cat"], ["Plant"]]}
    assert control.read(said(taxonomy=[["p", "o"], ["Wild", "Added"]])) == '["Pet / Other"]'
    assert (control.read([]), control.write("[]")) == ("[]", [])


@pytest.mark.parametrize(
    ("stored", "single", "several"),
    [
        ([["p", "Cat"]], "Pet / Cat", LEAVES[:1]),
        ([["p"], ["p", "Cat"], ["p", "o"]], "Pet", LEAVES[:2]),
        ([["Wild"], ["Wild", "Other"]], "Wild / Other", LEAVES[2:3]),
        ([["p", "Cat"], ["Plant"]], None, ("Pet / Cat", "Plant")),
        (["Cat"], "Pet / Cat", LEAVES[:1]),
        ([["Gone"]], None, None),
    ],
)
def test_a_nested_parent_stands_for_all_inside_it(stored, single, several):
    assert find_control(config("Choices", NESTED)).read(said(choices=stored)) == single
    assert find_control(config("Choices", f'{NESTED} choice="multiple"')).read(said(choices=stored)) == (
        several and of_set(several)
    )


def test_what_label_studio_would_refuse_is_not_prefilled():
    layout = layout_for(config("Choices", NESTED))
    assert layout.controls[0].write("Plant") == []
    assert "never pre-filled" in layout.notes[0]


@pytest.mark.parametrize("attributes", ["", 'choice="multiple"'])
def test_a_checkbox_is_ticked_or_not(attributes):
    control = find_control(config("Choices", attributes, '<Choice value="Spam" alias="s"/>'))
    assert (control.kind, control.classes) == ("classes", ("Spam", "not Spam"))
    results = [said(choices=["s"]), said(choices=[]), [], said(choices=["Gone"])]
    assert list(map(control.read, results)) == ["Spam", "not Spam", "not Spam", None]
    assert (control.write("Spam")[0]["value"], control.write("not Spam")) == ({"choices": ["s"]}, [])


def test_a_pair_is_left_or_right():
    control = find_control(config("Pairwise", options="", to="item,other"))
    assert [control.read(said(selected=side)) for side in ("left", "right", "none", [])] == [
        "left",
        "right",
        None,
        None,
    ]
    [item] = control.write("right")
    assert (item["to_name"], item["value"]) == ("item", {"selected": "right"})


@pytest.mark.parametrize(("answer", "stars"), [("0.2", 1), ("3.6", 4), ("12", 7)])
def test_a_rating_is_prefilled_with_whole_stars(answer, stars):
    [item] = find_control(config("Rating", 'maxRating="7"', "", to="item,other")).write(answer)
    assert (item["to_name"], repr(item["value"]["rating"])) == ("item", str(stars))


@pytest.mark.parametrize(
    ("tag", "options", "hints"),
    [
        ("Choices", '<Choice value="Cat" alias="c" hint=" It\n purrs"/><Choice value="Dog"/>', ("It purrs", "")),
        ("Choices", '<Choice value="Cat" hint="It purrs"/>', ("It purrs", "")),
        ("Choices", '<Choice value="Cat" alias="x" hint="wild"/><Choice value="Cat" alias="y"/>', ("Cat wild", "Cat")),
        ("Taxonomy", TREE.replace('alias="o"', 'alias="o" hint="Fish"'), ("", "", "Fish", "", "", "")),
    ],
)
def test_each_class_has_its_hint_and_any_shown_value_that_is_not_its_name(tag, options, hints):
    assert find_control(config(tag, options=options)).hints == hints


def test_entities_whose_classes_have_all_gone_do_not_become_no_entities():
    control, data = (
        find_control(config("Labels", options='<Label value="PER"/><Label value="ORG"/>')),
        {"item": "Ann Oslo"},
    )
    known, gone = said(start=0, end=3, labels=["PER"]), said(start=4, end=8, labels=["LOC"])
    assert control.read(gone, data) is None
    assert control.read(known + gone, data) == control.read(known, data) != control.read([], data) == "[]"
