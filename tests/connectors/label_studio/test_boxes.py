"""Regions of a picture are read as the boxes around them, and boxes are written in the editor's own form."""

import numpy as np
import pytest
from label_studio_sdk.converter.utils import convert_annotation_to_yolo_obb

from labelsift.project.controls import layout_for
from labelsift_connectors.label_studio.prelabels import filled, said_by
from labelsift_connectors.label_studio.tags import accepts
from labelsift_connectors.labels import Box, as_boxes, of_boxes

OPTIONS = '<Label value="Cat" alias="c"/><Label value="Dog"/>'
SHAPE = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0}
EDGES = 0.1, 0.2, 0.4, 0.6
CAT = of_boxes([Box(*EDGES, "Cat")])


def config(*tags, shown='<Image name="item" value="$item"/>'):
    """Each control is named for its tag."""
    own = (f'<{tag} name="{tag.lower()}" toName="item">{OPTIONS * ("Labels" in tag)}</{tag}>' for tag in tags)
    return f"<View>{shown}{''.join(own)}</View>"


def control(*tags):
    return layout_for(config(*tags)).controls[0]


def item(name, value, **more):
    size = {"original_width": 400, "original_height": 200, "image_rotation": 0}
    return {"id": "one", "from_name": name, "to_name": "item", "type": name, "value": value, **size, **more}


def cat(value=SHAPE, name="rectanglelabels", **more):
    return item(name, value | {name: ["c"]}, **more)


@pytest.mark.parametrize(
    ("tag", "value", "edges"),
    [
        ("RectangleLabels", SHAPE, EDGES),
        ("RectangleLabels", SHAPE | {"x": -10, "y": 90}, (0, 0.9, 0.2, 1)),
        ("RectangleLabels", SHAPE | {"x": 40, "width": -30}, EDGES),
        ("RectangleLabels", SHAPE | {"x": 50, "rotation": 90}, (0.3, 0.2, 0.5, 0.8)),
        ("PolygonLabels", {"points": [[10, 30], [40, 20], [25, 60]], "closed": True}, EDGES),
        ("EllipseLabels", {"x": 25, "y": 40, "radiusX": 15, "radiusY": 20, "rotation": 0}, EDGES),
        ("EllipseLabels", {"x": 50, "y": 50, "radiusX": 15, "radiusY": 20, "rotation": 90}, (0.4, 0.2, 0.6, 0.8)),
        ("EllipseLabels", {"x": 50, "y": 50, "radiusX": 10, "radiusY": 20, "rotation": 37}, (0.4, 0.3, 0.6, 0.7)),
    ],
)
@pytest.mark.parametrize("view", [0, 90])
def test_a_region_is_read_as_the_box_around_it(tag, value, edges, view):
    assert as_boxes(control(tag).read([cat(value, tag.lower(), image_rotation=view)])) == [Box(*edges, "Cat")]


@pytest.mark.parametrize("rotation", [17, 135, 200, 333])
def test_a_turned_rectangle_has_the_corners_that_label_studio_exports(rotation):
    value = {"x": 50, "y": 50, "width": 12, "height": 20, "rotation": rotation}
    corners = np.array(convert_annotation_to_yolo_obb(value | {"original_width": 400, "original_height": 200}))
    [box] = as_boxes(control("RectangleLabels").read([cat(value)]))
    assert box[:4] == pytest.approx([*corners.min(0), *corners.max(0)], abs=1e-5)


def test_an_empty_submit_means_no_objects_even_beside_another_control():
    both = config("RectangleLabels").replace("</View>", '<Rating name="stars" toName="item"/></View>')
    boxes = layout_for(both).controls[0]
    assert boxes.read([]) == boxes.read([item("stars", {"rating": 3})]) == "[]"


@pytest.mark.parametrize(
    "value",
    [SHAPE | {"labels": []}, SHAPE | {"labels": ["Gone"]}, {"rle": [1], "labels": ["c"]}, {"x": None, "labels": ["c"]}],
)
def test_regions_without_a_class_or_a_box_do_not_say_that_there_are_no_objects(value):
    boxes = control("Labels", "Rectangle", "Brush")
    assert boxes.read([item("labels", value)]) is boxes.read([item("rectangle", SHAPE)]) is None
    assert boxes.read([item("labels", value), item("rectangle", SHAPE), cat(name="labels")]) == CAT


@pytest.mark.parametrize(
    ("tags", "name", "types"),
    [
        (["RectangleLabels"], "Cat", ["rectanglelabels"]),
        (["Polygon", "Rectangle", "Labels"], "Cat", ["rectangle", "labels"]),
        (["Rectangle"], "object", ["rectangle"]),
    ],
)
def test_a_prefill_is_accepted_and_comes_back_as_the_boxes_that_the_model_stands_by(tags, name, types):
    answer = of_boxes([Box(*EDGES, name, 0.9), Box(0, 0, 1, 1, name, 0.1, True), Box(0, 0, 1, 1, "Gone", 0.9)])
    result = control(*tags).write(answer)
    assert [one["type"] for one in result] == types
    assert len({one["id"] for one in result}) == 1
    assert accepts(config(*tags), result)
    assert result[0]["value"].items() >= SHAPE.items()
    assert control(*tags).read(result) == of_boxes([Box(*EDGES, name)])


@pytest.mark.parametrize("tags", [["PolygonLabels"], ["Ellipse"], ["Labels", "Polygon"]])
def test_polygons_and_ellipses_are_learned_and_never_prefilled(tags):
    layout = layout_for(config(*tags))
    assert (layout.controls[0].kind, layout.controls[0].write(CAT)) == ("boxes", [])
    assert [note for note in layout.notes if "never pre-filled" in note] == [layout.controls[0].notes[0]]


def test_a_prelabel_keeps_the_scores_of_its_boxes_and_gets_none_of_ours_on_top():
    boxes = control("Labels", "Rectangle")
    theirs = {"result": [item("rectangle", SHAPE, score=0.7), cat(name="labels")], "score": 0.2}
    assert as_boxes(said_by(theirs, [boxes], {})[boxes.target][0]) == [Box(*EDGES, "Cat", 0.7)]
    assert boxes.read(theirs["result"]) == CAT
    assert as_boxes(boxes.read_prediction([cat(name="labels") | {"score": 87}]))[0].score == 87
    assert filled({"result": theirs["result"][:1]}, [boxes], {boxes.target: CAT}) == theirs["result"][:1]


@pytest.mark.parametrize(
    ("label_config", "why"),
    [
        (config("RectangleLabels", shown='<Image name="item" valueList="$pages"/>'), "exactly one picture"),
        (config("Labels", "VideoRectangle", shown='<Video name="item" value="$item"/>'), "regions of a <Video>"),
        (config("Labels", "Brush"), "not rectangles"),
        (config("RectangleLabels").replace('toName="item"', 'toName="item" value="$names"'), "each task's data"),
    ],
)
def test_other_regions_stay_ordered(label_config, why):
    first = layout_for(label_config).controls[0]
    assert (first.learned, why in first.why) == (False, True)
