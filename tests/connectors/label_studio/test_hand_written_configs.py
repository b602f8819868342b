"""A config is read as the editor shows and stores it."""

import base64
import json
from dataclasses import replace

import pytest

from labelsift.core.errors import InputError
from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.label_studio.inputs import Input
from labelsift_connectors.label_studio.records import Fields, with_fields
from tests.support.layouts import layout_with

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


def with_data(tags, *sample, **options):
    return layout_with(f"<View>{tags}</View>", sample, **options)


def read(layout, data):
    return [(one.medium, one.value(data)) for one in layout.inputs]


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
        '<HyperText name="other"><b>$title</b></HyperText>',
        '<Collapse><Panel value="More"><Markdown value="$title"/></Panel></Collapse>',
        '<Repeater on="$title"><Text name="t{{idx}}" value="$title[{{idx}}].text"/></Repeater>',
        '<Choices name="other" toName="item" value="$title"/>',
    ],
)
def test_a_second_input_is_read_until_it_is_ignored(asked, second):
    data = {"item": PROSE, "title": "Spring"}
    both = with_data(TEXT + asked + second, data, control="label")
    assert [one.fields for one in both.inputs] == [["item"], ["title"]]
    assert both.controls[0].inputs == (both.inputs[:1] if "<Labels" in asked else both.inputs)
    one = with_data(TEXT + asked + second, data, control="label", ignore_fields="title")
    assert repr(replace(*one.controls, in_config=("label",))) == repr(*with_data(TEXT + asked, data).controls)
    assert "Annotators see $title" in one.notes[-1]


TURNS = [{"author": "Ann", "text": "Hi", "role": "user", "content": "Hello", "title": "One", "body": "First"}]
PAGES = [{"url": "1.png", "words": "one", "lines": ["a", "b"]}, {"url": "2.png", "words": "two", "lines": ["c"]}]
DATA = {"a": "x", "b": "y", "turns": TURNS, "pages": PAGES, "urls": ["1.png"], "t": [1, 2], "v": [3, 4]}
PAIRS = '[["Ann", "Hi"]]'


@pytest.mark.parametrize(
    ("tags", "inputs"),
    [
        ('<Header value="$a and $b"/>', [("text", "x and y")]),
        ("<Markdown>**$a**</Markdown>", [("text", "**x**")]),
        ('<Image name="i" valueList="$urls"/>', [("images", '["1.png"]')]),
        ('<Image name="i" valueList="$a"/>', [("images", None)]),
        ('<Text name="t" value="$a"/><Image name="i" value="$a"/>', [("image", "x")]),
        (
            '<Image name="i" value="$a/1.png"/><Image name="j" value="$a/2.png"/>',
            [("image", f"x/{n}.png") for n in "12"],
        ),
        ('<AudioPlus name="s" value="$a"/><Video name="v" value="$a"/>', [("video", "x")]),
        ('<Pdf name="p" value="$a"/><HyperText name="h" value="$b"/>', [("pdf", "x"), ("html", "y")]),
        ('<HyperText name="h"><p>By <b>$a</b></p></HyperText>', [("html", "<p>By <b>x</b></p>")]),
        ('<HyperText name="h"><video><source src="$a"/></video></HyperText>', [("video", "x")]),
        ('<HyperText name="h"><audio src="$a"/><img src="$b"/></HyperText>', [("audio", "x"), ("image", "y")]),
        ("""<HyperText name="h" value="&lt;embed src='$a#page=2'/&gt;"/>""", [("pdf", "x")]),
        ('<Paragraphs name="p" value="$turns" audioUrl="$a"/>', [("dialogue", PAIRS), ("audio", "x")]),
        ('<Paragraphs name="p" value="$turns" nameKey="role" textKey="body"/>', [("dialogue", '[["user", "First"]]')]),
        ('<Paragraphs name="p" value="$pages"/>', [("dialogue", None)]),
        ('<Paragraphs name="p" value="$a" valueType="url"/>', [("dialogue", "x")]),
        ('<Chat name="c" value="$turns"/>', [("dialogue", '[["user", "Hello"]]')]),
        ('<List name="l" value="$turns"/>', [("dialogue", '[["One", "First"]]')]),
        ('<Table name="t" value="$a" valueType="csv"/>', [("text", "x")]),
        ('<TimeSeries name="s" value="$a"/>', [("series", "x")]),
        (
            '<TimeSeries name="s" valueType="json" timeColumn="t"><Channel column="v"/></TimeSeries>',
            [("series", '{"t": [1, 2], "v": [3, 4]}')],
        ),
        (
            '<Repeater on="$pages"><Image name="i{{idx}}" value="$pages[{{idx}}].url"/>'
            '<Header value="Page $pages[{{idx}}].words"/></Repeater>',
            [("images", '["1.png", "2.png"]'), ("text", "Page one\nPage two")],
        ),
        (
            '<Repeater on="$pages"><Repeater on="$pages[{{idx}}].lines" indexFlag="{{n}}">'
            '<Header value="$pages[{{idx}}].lines[{{n}}]"/></Repeater></Repeater>',
            [("text", "a\nb\nc")],
        ),
    ],
)
def test_each_tag_is_read_as_its_medium(tags, inputs):
    layout = layout_for(f"<View>{tags}</View>")
    assert (read(layout, DATA), layout.unread) == (inputs, ())


@pytest.mark.parametrize(
    ("tags", "by_url"),
    [
        ('<HyperText name="h" value="$a"/>', False),
        ('<HyperText name="h" value="$a" valueType="url"/>', True),
        ('<HyperText name="h"><img src="$a"/></HyperText>', True),
        ('<Table name="t" value="$a" valueType="csv|url"/>', True),
        ('<TimeSeries name="s" value="$a"/>', True),
        ('<TimeSeries name="s" value="$a" valueType="json"/>', False),
    ],
)
def test_which_values_are_addresses(tags, by_url):
    assert [one.by_url for one in layout_for(f"<View>{tags}</View>").inputs] == [by_url]


def test_choices_that_a_task_brings_are_read_as_text():
    options = [{"value": "Cat", "children": [{"value": "Lion"}]}, {"value": "7", "html": "<img src='7.png'><b>Pup</b>"}]
    layout = layout_for(f'<View>{TEXT}<Choices name="label" toName="item" value="$options"/></View>')
    for given in (options, json.dumps(options)):
        assert read(layout, {"item": "x", "options": given})[1] == ("text", "Cat\nLion\n7 7.png Pup")


def test_a_task_may_lack_a_text_beside_what_is_labelled_but_not_that():
    layout = layout_for(f'<View><Header value="$title"/>{TEXT}{CHOICES}</View>')
    assert read(layout, {"$undefined$": "x"}) == [("text", ""), ("text", "x")]
    assert read(layout, {"title": "x"}) == [("text", "x"), ("text", None)]
    assert layout.controls[0].labelled == layout.inputs[1]


def test_an_ignored_field_is_taken_out_of_a_text_unless_that_is_marked():
    text, data = TEXT.replace("$item", "$id: $item"), {"id": 7, "item": "x"}
    assert control(text, CHOICES, ignored=("id",)).inputs[0].value(data) == ": x"
    assert control(text, LABELS, ignored=("id",)).inputs[0].value(data) == "7: x"
    with pytest.raises(InputError, match="`ignore_fields` leaves out all"):
        control(text, CHOICES, ignored=("id", "item"))


@pytest.mark.parametrize(
    ("tag", "cause"),
    [
        ('<Text name="other" value="$more" resolver="csv"/>', 'resolver="csv"'),
        ('<Text name="other" value="$more" valueType="url" encoding="base64"/>', 'encoding="base64"'),
        ('<HyperText name="other"><a href="$more">Open</a></HyperText>', "a link"),
        ('<HyperText name="other"><iframe src="$more"/></HyperText>', "a link"),
        ('<Repeater on="$more"><Audio name="a{{idx}}" value="$more[{{idx}}]"/></Repeater>', "each item"),
        ('<Taxonomy name="other" toName="item" apiUrl="$more"/>', "fetches"),
        ('<ReactCode name="other" data="$more"/>', "<ReactCode>"),
    ],
)
def test_what_cannot_be_read_is_named(tag, cause):
    layout = layout_for(f"<View>{TEXT}{CHOICES}{tag}</View>")
    [unread] = layout.unread
    assert unread.startswith("$more (")
    assert cause in unread
    assert unread in layout.notes[0]
    assert (layout.controls[0].learned, len(layout.inputs)) == (True, 1)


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
    ("tags", "why"),
    [
        (TEXT + CHOICES.replace("toName", 'perRegion="true" toName'), "parts of a task"),
        (TEXT + CHOICES.replace("toName", 'value="$options" toName'), "each task's data"),
        (TEXT + CHOICES.replace('"a"', '"$first"'), "'$first', which is stored as each task's data fills it"),
        (TEXT + CHOICES.replace(OPTIONS, ""), "no choices"),
        (TEXT + CHOICES.replace('toName="item"', ""), "no toName"),
        (TEXT + CHOICES.replace("Choices", "Taxonomy").replace("toName", 'labeling="true" toName'), "regions"),
        (f'<Repeater on="$item">{TEXT}{CHOICES}</Repeater>', "a task of its own"),
        (TEXT.replace("/>", ' resolver="csv"/><Header value="$title"/>') + CHOICES, "cannot be read"),
        (TEXT.replace("Text", "Audio") + LABELS, "regions of a <Audio>"),
        (TEXT + '<DateTime name="label" toName="item"/>', "is a <DateTime>"),
        (TEXT + '<Pairwise name="label" toName="item"/>', "exactly two"),
    ],
)
def test_what_cannot_be_learned_is_ordered_and_says_why(tags, why):
    found = control(tags)
    assert (found.kind, found.learned, found.read([chose("label", "a")]), found.write("a")) == (
        "ordered",
        False,
        None,
        [],
    )
    assert why in found.why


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
    assert (found.kind, found.inputs[0].question, found.seen) == ("answers", "ask", found.inputs)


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


def test_a_rating_that_was_submitted_while_hidden_is_no_label():
    rating = '<Rating name="label" toName="item"/>'
    found = control(
        GATE, f'{TEXT}<View visibleWhen="choice-selected" whenTagName="gate" whenChoiceValue="No">{rating}</View>'
    )
    rated = found.result_of("4")
    assert [found.read([*gate, *rated]) for gate in ([chose("gate", "No")], [chose("gate", "y")], [])] == [
        "4",
        None,
        "4",
    ]


def test_cells_that_only_later_tasks_have_are_read_too():
    table = Input("record", "d")
    [record] = with_fields([table], table, Fields(("d.brand",), "d.output"))
    assert record.value({"d": {"brand": "a", "output": 3}}) == '{"d.brand": "a"}'
    assert record.value({"d": {"brand": "a", "ram": 8}}) == '{"d.brand": "a", "d.ram": 8.0}'


def test_a_control_that_was_passed_over_for_another_gives_no_label_unless_it_is_a_checkbox():
    box = '<Choices name="box" toName="item"><Choice value="Spam"/></Choices>'
    others = LABELS.replace('"label"', '"spans"') + box + '<TextArea name="note" toName="item"/>'
    controls = layout_for(f"<View>{TEXT}{GATE}{SEVERAL}{others}</View>").controls[:4]
    assert [one.read([chose("gate", "y")]) for one in controls] == ["Yes", None, None, "not Spam"]
    for result in ([], [{"from_name": "note", "value": {"text": ["Nothing here"]}}]):
        assert [one.read(result) for one in controls] == [None, "[]", "[]", "not Spam"]


def test_an_answer_counts_wherever_it_came_from():
    found = control(TEXT, GATE, f'<View visibleWhen="choice-selected" whenTagName="gate">{SEVERAL}</View>')
    assert found.read(found.write('["a"]')) == '["a"]'
    assert [found.is_answered(one) for one in ([chose("label", "a")], [chose("gate", "y")], None)] == [1, 0, 0]


def test_a_rating_of_a_text_with_words_around_it_reads_the_text():
    [text] = with_data(TEXT.replace("$item", "Review: $item") + RATING, {"item": PROSE}).inputs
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
    found = with_data(tags + RATING, data, {"item": None})
    assert ([json.loads(one.value(data)) for one in found.inputs], found.notes) == ([cells], ())


@pytest.mark.parametrize("asked", [RATING, CHOICES])
@pytest.mark.parametrize(
    ("tags", "data", "inputs"),
    [
        (TABLE, {"item": {"km": 2, "time": "day"}}, [("record", '{"item.km": 2.0, "item.time": "day"}')]),
        (TABLE, {"item": [{"km": 2, "by": "car"}, {"km": 3}]}, [("text", "by: car; km: 2\nkm: 3")]),
        (TABLE, {"item": {"review": PROSE}}, [("text", f"review: {PROSE}")]),
        (
            TABLE + '<Text name="more" value="$more"/>',
            {"item": {"km": 2}, "more": PROSE},
            [("record", '{"item.km": 2.0}'), ("text", PROSE)],
        ),
        (
            TEXT + '<Header value="$km km"/><Header value="$kg kg"/>',
            {"item": PROSE, "km": 2, "kg": 3},
            [("record", '{"kg": 3.0, "km": 2.0}'), ("text", PROSE)],
        ),
        (
            TEXT + '<Text name="more" value="$output"/>',
            {"item": PROSE, "output": PROSE[1:]},
            [("text", PROSE), ("text", PROSE[1:])],
        ),
    ],
)
def test_numbers_and_tables_are_one_record_and_prose_is_read_as_text(asked, tags, data, inputs):
    assert read(with_data(tags + asked, data), data) == inputs


def test_the_output_under_test_is_no_input():
    data = {"item": "a.png", "output": 7}
    layout = with_data(TEXT.replace("Text", "Image") + '<Header value="$output"/>' + RATING, data)
    assert (read(layout, data), layout.controls[0].output_of(data)) == ([("image", "a.png")], 7)


def test_a_table_is_read_whole_before_there_are_tasks():
    assert read(with_data(TABLE + CHOICES), {"item": {"km": 2}}) == [("record", '{"item.km": 2.0}')]


def test_a_record_says_what_it_leaves_out():
    data = {"item": {"km": 2, "remark": PROSE}, "rows": [{"km": 3}]}
    assert "'item.remark' are not read" in with_data(TABLE + RATING, data).notes[0]
    named = with_data(TABLE + RATING, data, fields="rows[0].km")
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


@pytest.mark.parametrize(("name", "is_noted"), [("titel", True), ("title", False)])
def test_an_ignored_field_that_the_config_lacks_is_noted(name, is_noted):
    config = f'<View>{TEXT}<Text name="title" value="$title"/>{CHOICES}</View>'
    assert any("Check its spelling" in note for note in layout_for(config, None, (name,)).notes) == is_noted
