"""COCO, YOLO and Label Studio's exports give the same boxes, in fractions of the upright picture."""

import io
import json
import zipfile
from pathlib import Path

import pytest
from label_studio_sdk.converter import Converter
from PIL import Image, ImageOps

from labelsift_connectors.errors import InputError, UnreadableError
from labelsift_connectors.files import Columns, Data, read_data
from labelsift_connectors.labels import Box, as_boxes, of_boxes

EDGES = 0.1, 0.2, 0.4, 0.6
CAT, DOG = (of_boxes([Box(*EDGES, name)]) for name in ("cat", "dog"))
LINE = "0 0.25 0.4 0.3 0.4\n"


def picture(orientation=1):
    """200 by 100 as it is stored, and white within `EDGES`."""
    image, exif = Image.new("L", (200, 100)), Image.Exif()
    image.paste(255, (20, 20, 80, 60))
    exif[0x0112] = orientation
    image.save(file := io.BytesIO(), "PNG", exif=exif)
    return file.getvalue()


def coco(*others, **image):
    """A cat in a.png, and nothing in b.png."""
    images = [{"id": n, "file_name": f"{name}.png", "width": 200, "height": 100} for n, name in enumerate("ab")]
    box = {"image_id": 0, "category_id": 1, "bbox": [20, 20, 60, 40]}
    return {
        "images": [images[0] | image, images[1]],
        "annotations": [box | other for other in others or [{}]],
        "categories": [{"id": 0, "name": "pets"}, {"id": 1, "name": "cat", "supercategory": "pets"}],
    }


def both(folder=""):
    return {f"{folder}{name}.png": picture() for name in "ab"}


def zipped(files):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, json.dumps(content) if isinstance(content, dict) else content)
    return file.getvalue()


def read(folder, files, given="", **columns):
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(folder)
    return read_data(folder / given, Columns(**columns))


ULTRALYTICS = both("images/train/") | {"labels/train/a.txt": LINE, "data.yaml": "names:\n  0: cat\n  1: no\n"}
ROBOFLOW = both("train/images/") | {"train/labels/a.txt": LINE, "train/labels/b.txt": "", "data.yaml": "names: [cat]"}
LAYOUTS = {
    "COCO beside its pictures": (both() | {"annotations.json": coco()}, ["", "annotations.json"]),
    "COCO with a zip": ({"images.zip": zipped(both("x/")), "annotations.json": coco()}, ["", "annotations.json"]),
    "COCO from Roboflow": (both("train/") | {"train/_annotations.coco.json": coco()}, ["", "train"]),
    "COCO's own": (both("val/") | {"annotations/instances_val.json": coco()}, ["", "annotations/instances_val.json"]),
    "COCO with foreign paths": (both("images/") | {"my.json": coco(file_name="..\\up\\a.png")}, ["", "my.json"]),
    "COCO in a zip": ({"set.zip": zipped(both("set/images/") | {"set/result.json": coco()})}, ["set.zip"]),
    "YOLO from Ultralytics": (ULTRALYTICS, ["", "data.yaml", "images/train"]),
    "YOLO from Roboflow": (ROBOFLOW, ["", "train", "train/images"]),
    "YOLO with capitals": (both("Images/train/") | {"Labels/train/a.txt": LINE, "classes.txt": "cat"}, [""]),
    "YOLO by its own YAML": (ULTRALYTICS | {"data.yaml": "names: [dog]", "MY.YAML": "names: [cat]"}, ["MY.YAML"]),
    "YOLO in a zip": ({"set.zip": zipped(ROBOFLOW)}, ["set.zip"]),
    "YOLO beside its pictures": (both() | {"a.txt": "\ufeff" + LINE + "\r\n", "classes.txt": "cat\r\n"}, [""]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_usual_layout_is_read_by_any_of_its_paths(tmp_path, layout):
    files, paths = LAYOUTS[layout]
    for path in paths:
        data = read(tmp_path, files, path)
        assert (data.kind, data.label_names(), data.raw(0)) == ("boxes", [CAT, "[]"], picture())
        assert "no objects: 1." in data.notes[0]
        assert len(pool := read_data(tmp_path / path, Columns(pool=True))) == 2
        assert pool.raw(1) == picture()


def test_what_coco_leaves_out_is_counted(tmp_path):
    found = coco({}, {"iscrowd": 1, "bbox": [0, 0, 99, 99]}, {"image_id": 7}, {"bbox": [300, 0, 9, 9]})
    data = read(tmp_path, both() | {"annotations.json": found})
    assert data.label_names() == [CAT, "[]"]
    assert all(word in " ".join(data.notes) for word in ("crowds", "does not list", "no area"))


@pytest.mark.parametrize(
    "found",
    [
        coco({"bbox": [40, 60, 120, 120]}, width=400, height=300),
        coco(width=None, height=0),
        coco({"bbox": ["20", "20", "60.0", "40"], "image_id": "0", "category_id": 1.0}),
        coco({"bbox": [], "segmentation": [[20, 20, 80, 30, 50, 60]]}),
    ],
    ids=["resized", "no size", "strings", "polygon"],
)
def test_other_ways_to_write_a_coco_box(tmp_path, found):
    assert read(tmp_path, both() | {"annotations.json": found}).label_names()[0] == CAT


@pytest.mark.parametrize("orientation", range(1, 9))
def test_coco_boxes_lie_on_their_objects_in_a_picture_that_exif_turns(tmp_path, orientation):
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(picture(orientation))))
    (left, top, right, bottom), (width, height) = upright.getbbox(), upright.size
    drawn_upright = coco({"bbox": [left, top, right - left, bottom - top]}, width=width, height=height)
    for found in [drawn_upright] + [coco()] * (orientation > 4):
        data = read(tmp_path, both() | {"a.png": picture(orientation), "annotations.json": found})
        assert as_boxes(data.label_names()[0]) == [
            Box(left / width, top / height, right / width, bottom / height, "cat")
        ]


def test_a_photo_that_is_upside_down_is_turned_like_those_on_their_side(tmp_path):
    files = {"a.png": picture(3), "b.png": picture(6), "annotations.json": coco({}, {"image_id": 1})}
    assert read(tmp_path, files).label_names()[0] == of_boxes([Box(0.6, 0.4, 0.9, 0.8, "cat")])


@pytest.mark.parametrize(
    "files",
    [
        both("JPEGImages/") | both("SegmentationClass/") | {"Annotations/a.xml": "<annotation/>"},
        both("train/") | both("valid/") | {"train/a.xml": "<annotation/>"},
    ],
)
def test_the_folders_of_a_pascal_voc_set_are_no_classes(tmp_path, files):
    with pytest.raises(InputError, match="Pascal VOC is not read"):
        read(tmp_path, files)


@pytest.mark.parametrize(
    ("orientation", "size", "far", "first", "note"),
    [
        (1, (100, 200), [0, 0, 9, 9], CAT, "has swapped"),
        (1, (100, 200), [0, 150, 9, 9], None, "turn them back"),
        (6, (200, 100), [0, 150, 9, 9], of_boxes([Box(0.2, 0.1, 0.8, 0.3, "cat")]), "has swapped"),
        (6, (200, 100), [0, 0, 9, 9], of_boxes([Box(0.4, 0.1, 0.8, 0.4, "cat")]), "turned too"),
    ],
)
def test_sides_that_are_swapped_are_read_one_way_in_a_whole_file(tmp_path, orientation, size, far, first, note):
    found = coco({}, {"image_id": 1, "bbox": far})
    found["images"] = [image | {"width": size[0], "height": size[1]} for image in found["images"]]
    data = read(tmp_path, dict.fromkeys(both(), picture(orientation)) | {"annotations.json": found})
    assert data.label_names()[0] == first
    assert note in data.notes[0] and data.notes[0].endswith(": 2.")


def test_a_coco_file_leads_to_no_picture_outside_its_folder(tmp_path):
    data = read(tmp_path, both() | {"set/annotations.json": coco(file_name="../a.png")}, "set/annotations.json")
    with pytest.raises(UnreadableError, match="outside"):
        data.raw(0)


@pytest.mark.parametrize(
    "line", ["0 0.25 0.4 0.3 0.4 0.9", "0.0\t.1 .2 .4 .3 .2 .6", "0 0.25 0.4 0.3 0.4 0.9 0.9 2 0 0 0"]
)
def test_a_yolo_line_may_have_a_score_a_polygon_or_key_points(tmp_path, line):
    assert read(tmp_path, ROBOFLOW | {"train/labels/a.txt": line}).label_names()[0] == CAT


def test_a_yolo_part_without_any_label_file_is_unlabelled_and_joined_parts_are_named(tmp_path):
    more = both("images/test/") | both("images/val/") | {"labels/val/b.txt": "1" + LINE[1:]}
    data = read(tmp_path, ULTRALYTICS | more)
    assert data.label_names() == [None, None, CAT, "[]", "[]", CAT.replace("cat", "no")]
    assert "one set: images/train, images/val" in data.notes[-1]


def test_captions_and_other_json_beside_pictures_leave_folders_their_classes(tmp_path):
    files = both("cat/") | both("dog/") | {"cat/a.txt": "A cat.", "annotations.json": "[1]"}
    assert read(tmp_path, files).label_names() == ["cat", "cat", "dog", "dog"]
    assert read(tmp_path, {"annotations.json": coco()}, kind="classes").label_names() == ["cat", "cat", "dog", "dog"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"annotations.json": coco({"category_id": 5})}, "category 5"),
        ({"annotations.json": coco({"bbox": [1, 2, "x", 4]})}, "four numbers"),
        ({"annotations.json": coco({"bbox": [0.1, 0.2, 0.3, 0.4]})}, "in pixels"),
        ({"annotations.json": coco({"image_id": 9})}, "No `image_id`"),
        ({"annotations.json": coco({"image_id": 1}, id=1)}, "have the id 1"),
        ({"annotations.json": coco(file_name=None)}, "`file_name`"),
        ({"annotations.json": json.dumps(coco())[:-9]}, "not valid JSON"),
        ({"annotations.json": ""}, "annotations.json, and no boxes"),
        ({"a.txt": LINE + "0 50 40 60 40", "classes.txt": "cat"}, "Line 2 of .*a.txt"),
        ({"a.txt": "0 0,25 0,4 0,3 0,4", "classes.txt": "cat"}, "Line 1 of .*a.txt"),
        ({"a.txt": "1" + LINE[1:], "classes.txt": "cat"}, "class 1, and .*classes.txt names 1"),
        ({"a.txt": LINE, "data.yaml": "names: [cat"}, "not valid YAML"),
    ],
)
def test_a_fault_is_named(tmp_path, files, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, both() | files)


def test_a_program_gives_fractions_and_is_refused_pixels():
    assert Data(images=[picture()] * 3, labels=[[], [(*EDGES, "cat")], None]).label_names() == ["[]", CAT, None]
    for edges in ((20, 20, 80, 60), (0.5, 0.5, 0.1, 0.1)):
        with pytest.raises(InputError, match="in fractions"):
            Data(images=[picture()], labels=[[(*edges, "cat")]]).label_names()


@pytest.mark.parametrize("form", ["JSON", "JSON_MIN", "CSV", "COCO", "YOLO"])
@pytest.mark.parametrize("tags", [["RectangleLabels"], ["Rectangle", "Labels"], ["PolygonLabels"]], ids="+".join)
def test_label_studios_own_exports_of_a_photo_that_exif_turns(tmp_path, form, tags):
    shape = {"x": 10, "y": 20, "width": 30, "height": 40, "rotation": 0}
    shape = {"points": [[10, 20], [40, 30], [20, 60]]} if "Polygon" in tags[0] else shape

    def task(number, *names):
        file = tmp_path / form / "images" / f"{number}.png"
        file.write_bytes(picture(6))
        common = {"id": "one", "to_name": "item", "original_width": 100, "original_height": 200}
        result = [
            common | {"from_name": tag, "value": shape | ({tag.lower(): [name]} if "Labels" in tag else {})}
            for name in names
            for tag in tags
        ]
        annotation = {"id": number, "completed_by": 1, "lead_time": 3, "result": result}
        return {"id": number, "data": {"image": str(file)}, "annotations": [annotation]}

    (tmp_path / form / "images").mkdir(parents=True)
    (tmp_path / "tasks.json").write_text(json.dumps([task(1, "cat"), task(2, "dog"), task(3)]))
    options = '<Label value="cat" category="5"/><Label value="dog"/>'
    controls = "".join(f'<{tag} name="{tag}" toName="item">{options * ("Labels" in tag)}</{tag}>' for tag in tags)
    converter = Converter(f'<View><Image name="item" value="$image"/>{controls}</View>', None, download_resources=False)
    converter.convert(str(tmp_path / "tasks.json"), str(tmp_path / form), form, is_dir=False)
    data = read_data(tmp_path / form if form in ("COCO", "YOLO") else next(Path(tmp_path, form).glob("result.*")))
    assert (data.kind, data.label_names(), data.raw(2)) == ("boxes", [CAT, DOG, "[]"], picture(6))


def test_a_picture_that_coco_lists_twice_has_two_votes(tmp_path):
    found = coco({}, {"image_id": 1, "bbox": [22, 20, 58, 40]}, file_name="b.png")
    data = read(tmp_path, both() | {"result.json": found})
    assert data.agreed("boxes", lambda votes: votes[0]["label"] if len(votes) == 2 else None).label_names() == [CAT]


def test_a_damaged_region_in_an_export_does_not_say_that_there_are_no_objects(tmp_path, caplog):
    values = [{"x": x, "y": 20, "width": 30, "height": 40, "rectanglelabels": ["cat"]} for x in (10, None)]
    results = [[{"from_name": "label", "value": value}] for value in values]
    tasks = [{"data": {"image": "a.png"}, "annotations": [{"result": result}]} for result in results]
    assert read(tmp_path, both() | {"tasks.json": json.dumps(tasks)}, "tasks.json").label_names() == [CAT, None]
    assert "not all numbers is left out" in caplog.text


COMPOSED, DECOMPOSED = "caf\u00e9", "cafe\u0301"
OF_A_MAC = coco(file_name=f"{COMPOSED}.PNG") | {"categories": [{"id": 1, "name": DECOMPOSED}]}


@pytest.mark.parametrize(
    ("files", "given"),
    [
        ({f"{DECOMPOSED}.png": picture(), "annotations.json": OF_A_MAC}, "annotations.json"),
        ({"images.zip": zipped({f"{DECOMPOSED}.png": picture()}), "annotations.json": OF_A_MAC}, ""),
        ({f"images/{DECOMPOSED}.png": picture(), f"labels/{COMPOSED}.TXT": LINE, "classes.TXT": DECOMPOSED}, ""),
        (
            {f"{DECOMPOSED}.png": picture(), "a.jsonl": {"image": f"{COMPOSED}.png", "label": [[*EDGES, DECOMPOSED]]}},
            "a.jsonl",
        ),
    ],
)
def test_accents_and_suffixes_may_be_stored_in_another_form(tmp_path, files, given):
    data = read(tmp_path, files, given)
    assert (data.label_names()[0], data.raw(0)) == (CAT.replace("cat", COMPOSED), picture())


def test_a_class_of_boxes_in_a_table_has_one_spelling(tmp_path):
    rows = [{"image": "a.png", "label": [[*EDGES, name]]} for name in ("cat", "cat", " Cat ")]
    assert read(tmp_path, both() | {"a.json": json.dumps(rows)}, "a.json").label_names() == [CAT] * 3


def test_a_coco_file_that_is_not_read_is_named(tmp_path):
    data = read(tmp_path, both() | {"annotations/instances_train.json": coco(), "annotations/val.json": coco()})
    assert any("annotations/val.json is not read" in note for note in data.notes)


def test_two_categories_with_one_id_are_refused(tmp_path):
    (about := coco())["categories"].append({"id": 1, "name": "dog"})
    with pytest.raises(InputError, match=r"`categories` .* have the id 1"):
        read(tmp_path, both() | {"annotations.json": about})


def test_pictures_of_one_name_in_two_folders_are_not_taken_for_each_other(tmp_path):
    (about := coco(file_name="cam1/a.png"))["images"][1]["file_name"] = "cam2/a.png"
    data = read(tmp_path, both() | {"annotations.json": about})
    assert data.ids == ["cam1/a.png", "cam2/a.png"] and not data.disputed


@pytest.mark.parametrize(
    ("yaml", "told"), [("names: [dog, cat]", True), ("names: [Cat, dog]", False), ("names: [dog", False)]
)
def test_files_that_name_the_classes_differently_are_pointed_out(tmp_path, yaml, told):
    data = read(tmp_path, ULTRALYTICS | {"labels/train/classes.txt": "cat", "data.yaml": yaml})
    assert data.label_names() == [CAT, "[]"]
    assert any("classes.txt and data.yaml name the classes differently" in note for note in data.notes) == told


@pytest.mark.parametrize(("names", "line"), [("dog\n\ncat\nfox", 2), (" \ndog\ncat", 1), ("dog\ncat\n\n\n", None)])
def test_an_empty_line_that_could_shift_the_classes_is_pointed_out(tmp_path, names, line):
    data = read(tmp_path, both("images/") | {"labels/a.txt": "1" + LINE[1:], "classes.txt": names})
    assert data.label_names() == [CAT, "[]"]
    assert [note.split()[1] for note in data.notes if "is empty" in note] == ([str(line)] if line else [])
