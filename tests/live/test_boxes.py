"""Boxes in the real editor: ours lie on their objects as the browser shows them, and the annotator's are learned."""

import io

import numpy as np
import pytest
from PIL import Image

from labelsift.kinds.boxes.matching import corners, overlaps
from labelsift.project.controls import find_control
from labelsift_connectors.labels import Box, as_boxes, of_boxes
from tests.support import editor, samples, scenes
from tests.support.product import until

pytestmark = pytest.mark.slow

IMAGE = '<Image name="item" value="$item" width="300px" rotateControl="true"/>'
OPTIONS = '<Label value="red" background="#444444"/><Label value="blue" background="#444444"/>'
CONFIG = f'<View>{IMAGE}<RectangleLabels name="label" toName="item">{OPTIONS}</RectangleLabels></View>'
SEPARATE = CONFIG.replace("RectangleLabels", "Labels").replace("</View>", '<Rectangle name="r" toName="item"/></View>')
COLOURS = scenes.COLOURS | {"green": (30, 220, 40)}
DRAWN = """() => {
    const stage = Konva.stages.at(-1), {x, y} = stage.content.getBoundingClientRect();
    const regions = stage.find('Rect').filter(one => one.stroke() && !one.findAncestor('Transformer'));
    const boxes = regions.map(one => one.getClientRect({skipStroke: true, skipShadow: true}));
    return boxes.map(box => [x + box.x, y + box.y, x + box.x + box.width, y + box.y + box.height]);
}"""


def photo(picture, orientation=1):
    """As a camera saves it: with the orientation 6, on its side."""
    (exif := Image.Exif())[0x0112] = orientation
    stored = picture.resize((3 * picture.width, 3 * picture.height)).rotate(90 * (orientation == 6), expand=True)
    return samples.data_uri(samples.encoded(stored, "JPEG", quality=95, exif=exif)).replace("png", "jpeg", 1)


def scene(shift=0):
    """A red block, a blue one, and a green one such as no labelled picture has."""
    picture = Image.fromarray(np.random.default_rng(shift).integers(110, 140, (60, 80, 3), np.uint8))
    for name, left, top in (("red", 3 + shift, 3), ("blue", 29, 35 - shift), ("green", 56 - shift, 8)):
        picture.paste(COLOURS[name], (left, top, left + 21, top + 21))
    return picture


def on_screen(page, colour):
    """The edges of the object of that colour, in the pixels of the page."""
    stage = page.locator(".konvajs-content").last
    pixels, at = np.asarray(Image.open(io.BytesIO(stage.screenshot())).convert("RGB"), int), stage.bounding_box()
    down, across = np.nonzero(np.abs(pixels - COLOURS[colour]).max(2) < 70)
    return np.array([across.min(), down.min(), across.max() + 1, down.max() + 1]) + [at["x"], at["y"]] * 2


def fit(page, *colours):
    """For each object, its overlap with the best of the editor's rectangles."""
    objects = np.array([on_screen(page, colour) for colour in colours])
    return overlaps(objects, np.array(page.evaluate(DRAWN))).max(1)


def drag(page, start, end):
    """From the middle of one rectangle to that of another."""
    start, end = (edges.reshape(2, 2).mean(0) for edges in (start, end))
    page.mouse.click(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=8)
    page.mouse.up()


def test_prefilled_boxes_lie_on_their_objects_and_a_correction_is_learned(sift, studio, browser, tmp_path):
    control, project = find_control(CONFIG), studio.project(CONFIG)
    known = [(photo(one), of_boxes(Box(*box) for box in boxes)) for one, boxes in map(scenes.scene, range(16))]
    project.add(known, labelled=True, result=control.write, lead_time=1)
    plain, turned, later = project.add([(photo(scene(1)), None), (photo(scene(), 6), None), (photo(scene(2), 6), None)])
    sift.connect(project, prefill=True, audit_share=0, screen=False)

    def on_green(task):
        boxes = as_boxes(control.read(project.our_rows()[task]["result"]))
        return [box.name for box in boxes if box.left < 0.8 < box.right and box.top < 0.3 < box.bottom]

    assert "blue" not in on_green(later)
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        for task in (plain, turned):
            editor.open_task(page, studio.url, project, task)
            page.screenshot(path=tmp_path / f"prefilled-{task}.png")
            assert min(fit(page, "red", "blue")) > 0.7
            if on_green(task):
                page.mouse.click(*on_screen(page, "green").reshape(2, 2).mean(0))
                page.keyboard.press("Backspace")
            drag(page, on_screen(page, "blue"), on_screen(page, "green"))
            saved = editor.submit_open_task(page)
            assert (saved["result"][0]["original_width"], saved["result"][0]["original_height"]) == (240, 180)
            [moved] = (box for box in as_boxes(control.read(saved["result"])) if box.name == "blue")
            assert moved[:4] == pytest.approx((0.7, 0.14, 0.96, 0.48), abs=0.06)
    sift("cycle", project)
    assert (sift.status(project)["training_labels"], on_green(later)) == (18, ["blue"])


def test_a_turned_view_and_a_turned_rectangle_are_read_as_the_editor_shows_them(studio, browser, tmp_path):
    control, project = find_control(SEPARATE), studio.project(SEPARATE, [(photo(scene(), 6), None)])
    [task], red = project.truth, Box(0.04, 0.05, 0.3, 0.4, "red")
    result = control.write(of_boxes([red, Box(0.55, 0.5, 0.8, 0.7, "blue")]))
    for item in result[2:]:
        item["value"]["rotation"] = 30
    row = {"task": task, "model_version": "ours", "result": result}
    assert studio.call("POST", f"projects/{project}/import/predictions", [row]) == {"created": 1}
    project.change(model_version="ours")
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        editor.open_task(page, studio.url, project, task)
        until(lambda: len(page.evaluate(DRAWN)) == 2)
        stage = page.locator(".konvajs-content").last.bounding_box()
        origin, size = [stage["x"], stage["y"]] * 2, [stage["width"], stage["height"]] * 2
        shown = (np.array(page.evaluate(DRAWN)) - origin) / size
        page.get_by_label("rotate-right").click()
        page.screenshot(path=tmp_path / "turned.png")
        saved = editor.submit_open_task(page)
    assert {item["image_rotation"] for item in saved["result"]} == {90}
    boxes = as_boxes(control.read(saved["result"]))
    assert [box.name for box in boxes] == ["red", "blue"]
    assert corners(boxes) == pytest.approx(shown[shown[:, 0].argsort()], abs=0.01)
    assert boxes[0] == red
