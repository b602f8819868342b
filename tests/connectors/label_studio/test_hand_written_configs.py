"""A config is read as the editor shows and stores it, or refused."""

import base64
import json

import pytest

from labelsift.core.errors import InputError
from labelsift.project.controls import find_control

TEXT = '<Text name="item" value="$item"/>'
OPTIONS = '<Choice value="a"/><Choice value="b"/>'
CHOICES = f'<Choices name="label" toName="item">{OPTIONS}</Choices>'
SEVERAL = CHOICES.replace("toName", 'choice="multiple" toName')
LABELS = '<Labels name="label" toName="item"><Label value="Brand"/></Labels>'
ANSWER = LABELS.replace("Brand", "Answer")
RATING = '<Rating name="label" toName="item"/>'
TABLE = '<Table name="item" value="$item"/>'
GATE = '<Choices name="gate" toName="item"><Choice value="Yes" alias="y"/><Choice value="No"/></Choices>'
PROSE = "This text has more words than any category has."


def control(*tags, ignored=()):
    return find_control(f"<View>{''.join(tags)}</View>", "label", ignored)


def with_data(found, *sample, named=()):
    fields = found.find_fields(sample, named, None)
    return found.with_fields(fields.inputs, fields.output).noting(*fields.notes)


def chose(name, *choices):
    return {"from_name": name, "value": {"choices": list(choices)}}


@pytest.mark.parametrize("asked", [CHOICES, LABELS.replace("<Label ", '<Label value="Place"/><Label '), RATING])
@pytest.mark.parametrize(
    "second",
    [
        '<Text name="other" value="$title"/>',
        '<Image name="other" value="$title"/>',
        '<Image name="other" valueList="$title"/>',
        '<Header value="$title"/>',
        "<Header>About: $title.</Header>",
        '<HyperText name="other"><a href="$title">Open</a></HyperText>',
        '<Collapse><Panel value="More"><Markdown value="$title"/></Panel></Collapse>',
        '<Repeater on="$title"><Text name="t{{idx}}" value="$title[{{idx}}].text"/></Repeater>',
        '<Choices name="other" toName="item" value="$title"/>',
    ],
)
def test_a_second_input_is_refused_until_it_is_ignored(asked, second):
    data = {"item": PROSE, "title": "Spring"}
    with pytest.raises(InputError, match=r"with \$title in view too.*--set ignore_fields=title\)"):
        with_data(control(TEXT, asked, second), data)
    found = with_data(control(TEXT, asked, second, ignored=("title",)), data)
    assert repr(found) == repr(with_data(control(TEXT, asked), data))
    assert "Annotators see $title" in found.notes[-1]


@pytest.mark.parametrize(
    "decoration",
    [
        '<Header name="top" value="Read this first"/>',
        "<Header>We pay $5, or $0.50 a task. Rate from $ to $$$.</Header>",
        '<Text name="help" value="Pick one"/>',
        '<Image name="logo" value="https://example.com/logo.png"/>',
        '<Style>a[href$=x] { content: "$title" }</Style>',
        '<!-- <Text name="old" value="$title"/> -->',
        '<Header value="Again: $item"/>',
        '<Filter name="find" toName="label"/>',
    ],
)
def test_decoration_changes_nothing(decoration):
    assert control(decoration, TEXT, CHOICES) == control(TEXT, CHOICES)


@pytest.mark.parametrize(
    ("value", "data", "shown"),
    [
        ("$texts[1]", {"texts": ["a", "b"]}, "b"),
        ("$texts.0", {"texts": ["a", "b"]}, "a"),
        ("$texts[2]", {"texts": ["a", "b"]}, None),
        ("$grid[1][0]", {"grid": [["a"], ["b"]]}, "b"),
        ("$messages[0].content", {"messages": [{"content": "hi"}]}, "hi"),
        ("$base/$file", {"base": "https://example.com", "file": "a.txt"}, "https://example.com/a.txt"),
        ("$text?", {"text": "why"}, "why?"),
        ("$my-text", {"my-text": "kept"}, "kept"),
        ("Review: $text", {"text": "costs $other", "other": "x"}, "Review: costs $other"),
        ("Review: $text", {"other": "x"}, None),
        ("$a $b $c $d $e", {"a": 2.0, "b": [1, "x"], "c": None, "d": True}, "2 1,x null true undefined"),
    ],
)
def test_a_value_is_filled_in_as_the_editor_does(value, data, shown):
    [text] = control(TEXT.replace("$item", value), CHOICES).inputs
    assert text.value(data) == shown


def test_spans_count_from_the_text_that_is_shown():
    found = control(TEXT.replace("$item", "Review: $item"), LABELS)
    result = [{"from_name": "label", "value": {"start": 8, "end": 12, "labels": ["Brand"]}}]
    assert json.loads(found.read(result, {"item": "Acme rules"})) == [[8, 12, "Brand", "Acme"]]


@pytest.mark.parametrize(("encoding", "shown"), [("base64unicode", "café"), ("base64", "cafÃ©")])
def test_base64_is_decoded(encoding, shown):
    [text] = control(TEXT.replace("/>", f' encoding="{encoding}"/>'), CHOICES).inputs
    packed = base64.b64encode("café".encode()).decode()
    assert [text.value({"item": one}) for one in (packed, packed.rstrip("="), "not packed!")] == [shown, shown, None]
    assert text.wanted == f"'item' in {encoding}"


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        (TEXT + CHOICES.replace("toName", 'allowNested="true" toName'), "nested choices.*remove allowNested"),
        (TEXT + CHOICES.replace('"a"', '"$first"'), r"'\$first'.*give it an alias"),
        (TEXT + CHOICES.replace('"a"', '"$first" alias="a"'), "ignore_fields=first"),
        (f'<Repeater on="$item">{TEXT}{CHOICES}</Repeater>', "Repeater.*a task of its own"),
        (TEXT.replace("/>", ' resolver="csv"/>') + CHOICES, 'resolver="csv"'),
        (TEXT.replace("/>", ' valueType="url" encoding="base64"/>') + CHOICES, 'encoding="base64"'),
        (TABLE.replace("/>", ' valueType="csv"/>') + RATING, 'valueType="csv"'),
        (TEXT + LABELS + '<Text name="query" value="$query"/>', 'ignore_fields=query.*<Text name="question">'),
        (TEXT + ANSWER + '<Text name="question" value="$q" valueType="url"/>', "ignore_fields=q"),
        (TEXT + ANSWER + '<Header value="$title"/><Text name="question" value="$q"/>', r"ignore_fields=title\)"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_fix(tags, message):
    with pytest.raises(InputError, match=message):
        control(tags)


def test_the_classes_are_those_that_the_editor_offers():
    options = '<Choice value="a"><Choice value="a1"/></Choice><View><Choice>b</Choice></View><Choice value="$$"/>'
    found = control(TEXT, SEVERAL.replace(OPTIONS, options))
    assert found.classes == ("a", "b", "$$")
    assert "inside other choices" in found.notes[0]
    assert found.read([chose("label", ["a", "a1"], ["b"])]) == '["a", "b"]'


@pytest.mark.parametrize(
    ("asked", "question"),
    [
        (ANSWER, '<Header value="$ask"/>'),
        (ANSWER, '<Text name="query" value="Q: $ask"/>'),
        (LABELS, '<Text name="question" value="$ask"/>'),
    ],
)
def test_a_question_is_found_wherever_it_is_shown(asked, question):
    found = control(TEXT, asked, question)
    assert (found.kind, found.inputs[0].question) == ("answers", "ask")


@pytest.mark.parametrize(
    ("condition", "asked_after"),
    [
        ('visibleWhen="choice-selected" whenTagName="gate" whenChoiceValue="Yes"', ["y"]),
        ('visibleWhen="choice-selected" whenTagName="gate" whenChoiceValue="y,No"', ["y", "No"]),
        ('visibleWhen="choice-selected" whenTagName="gate"', ["y", "No"]),
        ('visibleWhen="choice-selected"', ["y", "No"]),
        ('visibleWhen="choice-unselected" whenTagName="gate" whenChoiceValue="Yes"', ["No", None]),
        ('whenChoiceValue="No"', ["No"]),
        ('visibleWhen="region-selected"', []),
        ('visibleWhen="no-region-selected"', ["y", "No", None]),
    ],
)
def test_a_hidden_control_gives_no_label_and_a_shown_one_gives_none_applies(condition, asked_after):
    for tags in (
        TEXT + SEVERAL.replace("toName", f"{condition} toName"),
        f"{TEXT}<View {condition}><View>{SEVERAL}</View></View>",
        f"{TEXT}<View {condition}>{LABELS}</View>",
        f"<View {condition}>{TEXT}</View>{LABELS}",
    ):
        found = control(GATE, tags)
        labels = {gate: found.read([chose("gate", gate)] if gate else []) for gate in ("y", "No", None)}
        assert labels == {gate: "[]" if gate in asked_after else None for gate in labels}


def test_an_answer_counts_wherever_it_came_from():
    found = control(TEXT, GATE, f'<View visibleWhen="choice-selected" whenTagName="gate">{SEVERAL}</View>')
    assert found.read(found.write('["a"]')) == '["a"]'
    assert [found.is_answered(one) for one in ([chose("label", "a")], [chose("gate", "y")], None)] == [1, 0, 0]


def test_a_rating_of_a_text_with_words_around_it_reads_the_text():
    [text] = with_data(control(TEXT.replace("$item", "Review: $item"), RATING), {"item": PROSE}).inputs
    assert (text.medium, text.value({"item": PROSE})) == ("text", f"Review: {PROSE}")


@pytest.mark.parametrize(
    ("tags", "data", "cells"),
    [
        (TABLE, {"item": {"km": 2, "time": "day"}}, {"item.km": 2, "item.time": "day"}),
        (TABLE, {"item": '{"km": 2, "time": "day"}'}, {"item.km": 2, "item.time": "day"}),
        (TABLE, {"item": {"sepal.width": 2, "mass [kg]": 3}}, {"item.sepal.width": 2, "item.mass_[kg]": 3}),
        (TABLE.replace("$item", "$rows[0]"), {"rows": [{"km": 2}]}, {"rows[0].km": 2}),
        (TEXT + '<Header value="$km"/>', {"item": "day", "km": 2, "id": 7}, {"item": "day", "km": 2}),
        (TEXT + '<Header value="$output"/>', {"item": 2, "output": 7}, {"item": 2}),
        (TEXT.replace("$item", "$hue, $size"), {"hue": "red", "size": "big"}, {"hue": "red", "size": "big"}),
    ],
)
def test_the_cells_of_a_record(tags, data, cells):
    found = with_data(control(tags, RATING), data, {"item": None})
    assert (json.loads(found.inputs[0].value(data)), found.notes) == (cells, ())


@pytest.mark.parametrize(
    ("tags", "data", "message"),
    [
        (TABLE, {"item": [{"km": 2}, {"km": 3}]}, "list of rows"),
        (TABLE, {"item": {"review": PROSE}}, "no numbers or categories"),
        (TABLE + '<Text name="more" value="$more"/>', {"item": {"km": 2}, "more": PROSE}, "ignore_fields=more"),
        (TEXT + '<Image name="more" value="$more"/>', {"item": 2, "more": "a.png"}, "ignore_fields=more"),
        (TEXT + '<Text name="more" value="$output"/>', {"item": PROSE, "output": PROSE}, "ignore_fields=output"),
    ],
)
def test_what_is_no_record_is_refused(tags, data, message):
    with pytest.raises(InputError, match=message):
        with_data(control(tags, RATING), data)


def test_a_record_says_what_it_leaves_out():
    data = {"item": {"km": 2, "remark": PROSE}, "rows": [{"km": 3}]}
    assert "'item.remark' are not read" in with_data(control(TABLE, RATING), data).notes[0]
    named = with_data(control(TABLE, RATING), data, named=["rows[0].km"])
    assert (named.inputs[0].value(data), named.notes) == (
        '{"rows[0].km": 3.0}',
        ("Annotators see $item, which `fields` leaves out.",),
    )


@pytest.mark.parametrize(
    ("attributes", "answer", "written"),
    [
        ("", "3.37", 3.37),
        ('step="1"', "3.37", 3),
        ('step="0.1"', "0.29", 0.3),
        ('step="0.5"', "-1.3", -1.5),
        ('min="1" step="2"', "3.9", 3),
        ('min="1" max="4.5" step="2"', "9", 3),
        ('max="0.3" step="0.1"', "9", 0.3),
    ],
)
def test_a_prefilled_number_is_one_that_the_editor_accepts(attributes, answer, written):
    found = control(TEXT, f'<Number name="label" toName="item" {attributes}/>')
    assert found.write(answer)[0]["value"] == {"number": written}
