"""A project with boxes as its admin sees it, also one that was connected while boxes were only ordered."""

import pytest
from lxml import html

from labelsift.project.controls import find_control
from labelsift.store.tables import SecondLook
from labelsift_connectors.label_studio import config
from labelsift_connectors.label_studio.controls import CODECS
from labelsift_connectors.labels import Box, as_boxes, of_boxes
from tests.support import samples, scenes
from tests.support.admin import admin_of
from tests.support.mirror import MirroredProject

RED = "<b>red</b>"
CONFIG = """<View><Image name="item" value="$item"/><RectangleLabels name="label" toName="item">
<Label value="blue"/><Label value="&lt;b&gt;red&lt;/b&gt;"/></RectangleLabels></View>"""


def tasks(count):
    named = {"blue": "blue", "red": RED}
    return [
        (samples.data_uri(samples.encoded(picture)), of_boxes(Box(*box[:4], named[box[4]]) for box in boxes))
        for picture, boxes in map(scenes.scene, range(count))
    ]


def drawn(part):
    """The boxes on a picture in a page, and whether each is thin."""
    found = {}
    for one in part.iter("rect"):
        x, y, width, height = (float(one.get(name)[:-1]) / 100 for name in ("x", "y", "width", "height"))
        found[x, y, x + width, y + height] = "agreed" in one.get("class")
    return {tuple(round(edge, 2) for edge in edges): thin for edges, thin in found.items()}


def test_a_project_that_was_only_ordered_starts_to_learn_from_all_its_labels(tmp_path):
    control, encoder = find_control(CONFIG), scenes.tiny_encoder(tmp_path / "encoder")
    with pytest.MonkeyPatch.context() as patch:
        patch.delitem(CODECS, "rectanglelabels")
        config.read_layout.cache_clear()
        project = MirroredProject(CONFIG, tasks(30), audit_share=0.4, screen=False, **encoder)
        assert project.cycle().service == "ordered"
        for line in project.queue()[:8]:
            result = control.write(project.truth[line.id])
            project.tasks[line.id]["annotations"].append({"result": result, "lead_time": 1})
        project.sync()
    config.read_layout.cache_clear()
    project.sync()
    now = project.cycle()
    assert (now.kind, now.training_labels, now.audit.labelled, len(project.queue())) == ("boxes", 8, 0, 22)
    assert now.audit.tasks > 0
    assert all(as_boxes(line.predicted) for line in project.queue())


def test_pages_draw_the_models_boxes_apart_from_a_labels_and_names_stay_text(tmp_path):
    project = MirroredProject(CONFIG, tasks(9), audit_share=0, **scenes.tiny_encoder(tmp_path / "encoder"))
    project.add([(project.tasks[1]["data"]["item"], None)])
    project.label(range(1, 7))
    project.cycle()
    kept, missed = Box(0.1, 0.2, 0.3, 0.4, "blue"), Box(0.5, 0.5, 0.9, 0.7, RED)
    with project.store.session() as session:
        said = {"label": of_boxes([kept]), "suggested": of_boxes([kept, missed]), "reason": "missed"}
        session.merge(SecondLook(project_id=1, target="label boxes", rank=1, task_id=2, score=1, **said))
    admin = admin_of(project)
    pages = {tab: admin.get(f"/projects/1/{tab}").text for tab in ("queue", "second-look", "noise")}
    assert not [tab for tab, text in pages.items() if RED in text]
    queue, second, noise = (html.fromstring(text).find_class("boxed") for text in pages.values())

    assert "predicted" in queue[0].classes
    assert len(drawn(queue[0])) == len(as_boxes(project.queue()[0].predicted)) > 0
    assert ["predicted" in one.classes for one in second] == [False, True]
    assert list(map(drawn, second)) == [{kept[:4]: True}, {kept[:4]: True, missed[:4]: False}]
    assert [one.text for one in second[1].iter("text")] == [RED]
    assert (len(drawn(noise[1])), "predicted" in noise[1].classes) == (2, False)
