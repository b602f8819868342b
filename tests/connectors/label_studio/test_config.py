import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelsift.core.errors import InputError
from labelsift.project.controls import find_control, layout_for
from labelsift_connectors.label_studio.addresses import is_public
from labelsift_connectors.label_studio.tasks import parse_task
from tests.support import kinds
from tests.support.samples import config

TEXT = config("text", ["yes", "no"])
CONFIGS = [
    TEXT,
    *(make(0).config for make in (kinds.entities, kinds.answers, kinds.multi_label, kinds.numbers, kinds.ratings)),
    config("text", ["yes"]),
    TEXT.replace("Choices", "Taxonomy"),
    TEXT.replace("<Choices", '<Choices allowNested="true"'),
]
LEAVES = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text(max_size=6)
    | st.sampled_from(["yes", "PER", "Answer", "food"])
)
KEYS = st.sampled_from(
    ["choices", "taxonomy", "labels", "start", "end", "text", "number", "rating", "item", "question"]
)
JSON = st.recursive(LEAVES, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYS, inner), max_leaves=8)
SPAN = st.fixed_dictionaries(
    {"start": st.integers(-2, 8), "end": st.integers(-2, 8), "labels": st.just(["PER", "Answer"]), "text": LEAVES}
)
RESULT = JSON | st.lists(st.fixed_dictionaries({"from_name": st.just("label"), "value": JSON | SPAN}), max_size=2)
ATTRIBUTES = st.dictionaries(
    st.sampled_from(["name", "toName", "value", "alias", "choice", "min", "maxUsages", "allowNested", "valueType"]),
    st.sampled_from(["item", "label", "$item", "$", "", "multiple", "url", "nan", "3", "a,b", "true", "$a[{{idx}}]"]),
)
TAGS = st.sampled_from(
    [
        *("Text", "Image", "Table", "HyperText", "Paragraphs", "TimeSeries", "Repeater", "View"),
        *("Choices", "Choice", "Labels", "Label", "Number", "Rating", "Taxonomy", "Pairwise"),
    ]
)


def tag(name, attributes, children=()):
    return f"<{name} {' '.join(f'{key}={value!r}' for key, value in attributes.items())}>{''.join(children)}</{name}>"


def test_an_alias_is_stored_and_the_value_is_shown():
    control = find_control(TEXT.replace('value="yes"', 'value="yes" alias="y"'))
    assert control.classes == ("yes", "no")
    assert control.write("yes")[0]["value"] == {"choices": ["y"]}
    assert control.read(control.write("yes")) == "yes"
    assert control.write("removed") == []


@pytest.mark.parametrize(
    ("label_config", "cause"),
    [
        ("<View></View>", "shows no field"),
        (TEXT.replace("$item", "Always the same"), "shows no field"),
        (TEXT.replace("<Text ", '<Text resolver="csv" '), r'none of its inputs can be read: \$item .*resolver="csv"'),
        ("<View", "cannot be read"),
    ],
)
def test_refusals_name_the_cause_and_what_we_read(label_config, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        layout_for(label_config)
    assert "labelsift reads" in str(refusal.value)


def test_learned_controls_come_first_and_a_name_narrows_them():
    tone = '<Choices name="tone" toName="item"><Choice value="a"/><Choice value="b"/></Choices>'
    three = TEXT.replace("<View>", '<View><TextArea name="note" toName="item"/>').replace("</View>", f"{tone}</View>")
    controls = layout_for(three).controls
    assert [(one.name, one.learned) for one in controls] == [("label", True), ("tone", True), ("note", False)]
    for name in ("tone", "note"):
        layout = layout_for(three, name)
        assert [one.name for one in layout.controls] == [name]
        assert "Other controls are ignored" in layout.notes[0]
    with pytest.raises(InputError, match=r"no control 'mood'\. It has: note, label, tone"):
        layout_for(three, "mood")


def test_a_config_without_a_control_is_ordered():
    [control] = layout_for('<View><Text name="item" value="$item"/></View>').controls
    assert (control.kind, [one.field for one in control.inputs]) == ("ordered", ["item"])


def test_where_a_task_keeps_its_text():
    [text] = find_control(TEXT).inputs
    assert text.value({"$undefined$": "uploaded early"}) == "uploaded early"
    assert text.value({"item": 42}) == "42"
    assert text.value({"item": ["Привет", "\ud800"]}) == '["Привет", "?"]'
    assert text.value({"other": "x"}) is None
    assert find_control(TEXT.replace("$item", "$meta.body")).inputs[0].value({"meta": {"body": "nested"}}) == "nested"


@pytest.mark.parametrize("label_config", CONFIGS)
@given(data=JSON | st.fixed_dictionaries({"item": st.text()}), result=RESULT)
def test_no_result_or_data_stops_a_read_and_what_is_read_can_be_written(label_config, data, result):
    control = find_control(label_config)
    task = parse_task({"id": 1, "data": data, "annotations": [{"id": 1, "result": result}]}, [control])
    assert task.answered
    for vote in task.votes.get(control.target, ()) if control.kind != "numbers" else ():
        assert control.read(control.result_of(vote["label"]), data) == vote["label"]


@given(TAGS, ATTRIBUTES, TAGS, ATTRIBUTES, st.lists(st.builds(tag, TAGS, ATTRIBUTES), max_size=3))
def test_any_config_is_served_or_refused_in_words(shown, about, control, settings, children):
    parts = [
        tag(shown, {"name": "item", "value": "$item"} | about),
        tag(control, {"name": "label", "toName": "item"} | settings, children),
    ]
    try:
        outcome = find_control(tag("View", {}, parts)).about
    except InputError as refusal:
        outcome = str(refusal)
    assert "of the kind" in outcome or "ordered, not learned" in outcome or "labelsift reads" in outcome


@pytest.mark.parametrize(
    "address",
    [
        "127.0.0.1",
        "10.1.2.3",
        "169.254.169.254",
        "100.64.0.1",
        "::1",
        "fe80::1%eth0",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
    ],
)
def test_private_addresses_are_told_from_public_ones(address):
    assert not is_public(address)
    assert is_public("93.184.216.34")
