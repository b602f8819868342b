"""Projects with several inputs and controls, and one that no model can learn."""

from types import SimpleNamespace
from unittest.mock import patch

from labelsift.project import controls
from tests.support import samples

PAIRS = """<View>
<Text name="premise" value="$premise"/><Text name="hypothesis" value="$hypothesis"/>
<Choices name="label" toName="premise"><Choice value="food"/><Choice value="sport"/><Choice value="weather"/></Choices>
<Choices name="second" toName="hypothesis"><Choice value="food"/><Choice value="other"/></Choices>
<TextArea name="remark" toName="premise"/>
</View>"""
POINTS = """<View><Image name="item" value="$item"/>
<KeyPointLabels name="point" toName="item"><Label value="digit"/></KeyPointLabels></View>"""
TWO_PICTURES = """<View><Image name="left" value="$left"/><Image name="right" value="$right"/>
<Choices name="size" toName="left"><Choice value="low"/><Choice value="high"/></Choices>
<Choices name="parity" toName="right"><Choice value="even"/><Choice value="odd"/></Choices>
<TextArea name="remark" toName="left"/></View>"""


def text_pairs(count):
    """For PAIRS: each task's data, and its label for each control."""
    sentences = samples.sentences(2 * count)
    return [
        ({"premise": one, "hypothesis": other}, {"label": first, "second": "food" if second == "food" else "other"})
        for (one, first), (other, second) in zip(sentences[:count], sentences[count:], strict=True)
    ]


def picture_pairs(count):
    """The same for TWO_PICTURES."""
    digits = samples.digit_uris(2 * count)
    return [
        ({"left": one, "right": other}, {"size": ("low", "high")[a > "4"], "parity": ("even", "odd")[int(b) % 2]})
        for (one, a), (other, b) in zip(digits[:count], digits[count:], strict=True)
    ]


def choices(labels):
    """What the editor saves for a task of PAIRS."""
    shown = {"label": "premise", "second": "hypothesis"}
    return [
        {"from_name": name, "to_name": shown[name], "type": "choices", "value": {"choices": [label]}}
        for name, label in labels.items()
    ]


def point():
    """What the editor saves for a task of POINTS."""
    value = {"x": 50, "y": 50, "width": 1, "keypointlabels": ["digit"]}
    return [{"from_name": "point", "to_name": "item", "type": "keypointlabels", "value": value}]


def layout_with(label_config, sample=(), **options):
    """The layout of a project that is not connected, with `sample` as its first tasks."""
    nothing = SimpleNamespace(find=lambda _: None, first=lambda _: None)
    with patch.object(controls, "first_data", return_value=list(sample)):
        planned = controls.as_planned(SimpleNamespace(store=nothing, client=None), 1, label_config, options)
    return controls.layout_of(planned)
