"""Every template that comes with Label Studio, judged by Label Studio's own parser and its own example tasks."""

import json
import re
from importlib.metadata import distribution
from pathlib import Path

import pytest
import yaml
from label_studio_sdk.label_interface import LabelInterface
from lxml import etree

from labelsift.project.controls import layout_for
from tests.support.layouts import layout_with

FOLDER = Path(distribution("label-studio").locate_file("label_studio/annotation_templates"))
TEMPLATES = {file.parent.name: yaml.safe_load(file.read_text())["config"] for file in FOLDER.glob("*/*/config.yml")}
FILES = {"Image": "image", "Audio": "audio", "Video": "video", "Pdf": "pdf", "TimeSeries": "series"}
SETTINGS = {"maxMessages"}  # it takes a field, and shows nothing


def shown(label_config):
    """Each field that is named anywhere outside comments and styles, with the tags that name it."""
    found = {}
    for element in etree.fromstring(label_config.encode()).iter(etree.Element):
        values = [value for name, value in element.attrib.items() if name not in SETTINGS]
        for field in re.findall(r"\$(\w+)", " ".join([*values, element.text or ""])) if element.tag != "Style" else ():
            found.setdefault(field, set()).add(element.tag)
    return found


def example(label_config):
    """The task in its comment, completed as Label Studio does for its preview."""
    comment = re.search(r"<!-- ?(\{.*?)-->", label_config, re.DOTALL)
    own = json.loads(comment[1]) if comment else {}
    return LabelInterface(label_config).generate_sample_task(mode="editor_preview") | own.get("data", own)


def changed(value):
    """With every string and number in it another one."""
    if isinstance(value, dict):
        return {name: changed(one) for name, one in value.items()}
    return list(map(changed, value)) if isinstance(value, list) else f"other {value}"


def test_all_are_served_and_this_many_are_learned():
    layouts = [layout_for(config) for config in TEMPLATES.values()]
    assert (len(layouts), sum(layout.controls[0].learned for layout in layouts)) == (69, 34)


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_field_that_it_shows_is_read(name):
    data = example(TEMPLATES[name])
    layout = layout_with(TEMPLATES[name], [data])
    values = [one.value(data) for one in layout.inputs]
    assert None not in values
    assert not layout.unread
    for field, tags in shown(TEMPLATES[name]).items():
        other = data | {field: changed(data[field]) or [{"role": "user", "content": "Hello"}]}
        [reader] = [one for one, value in zip(layout.inputs, values, strict=True) if one.value(other) != value]
        media = {FILES[tag] for tag in tags & FILES.keys()}
        assert reader.by_url == bool(media)
        assert not media or reader.medium.removesuffix("s" * reader.many) in media


@pytest.mark.parametrize("name", TEMPLATES)
def test_every_control_is_served_and_label_studio_accepts_each_prefill(name):
    interface, controls = LabelInterface(TEMPLATES[name]), layout_for(TEMPLATES[name]).controls
    assert {one.name for one in interface.controls} <= {one.name for one in controls}
    for control in controls:
        assert bool(control.why) != control.learned
        results = [control.write(answer) for answer in control.sample_answers()]
        assert any(results) == (control.learned and not control.type.startswith(("polygon", "ellipse")))
        assert all(interface.validate_prediction({"result": result}) for result in results)
