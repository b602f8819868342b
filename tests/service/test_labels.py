"""`labels` gives every task, for each kind and in each format, and never a model's label as a person's."""

import csv
import io
import json
from datetime import UTC, datetime
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from PIL import ExifTags, Image
from pycocotools.coco import COCO
from sqlalchemy import select

from labelsift.service import finish
from labelsift.service.certificate import ASSUMES, Certificate, Sample
from labelsift.store.tables import FrozenAnswer
from labelsift_connectors.labels import Box, of_boxes
from tests.support import kinds, samples
from tests.support.admin import admin_of
from tests.support.mirror import Fields, MirroredProject

TEXTS = ["Grüße", "=1+1", "two\r\nlines", "tie", "by the model", "skipped", "empty", "x" * 40_000, "copied"]


@pytest.fixture
def project(monkeypatch):
    project = MirroredProject(samples.config("text", ["a", "b|*c*"]), [(text, "a") for text in TEXTS])
    project.label([1, 2, 3, 4])
    project.label([4], lambda _: "b|*c*", annotator=2)
    project.label([9])
    project.tasks[9]["annotations"][0] |= {"lead_time": None, "parent_prediction": 5}
    project.tasks[6]["annotations"].append({"was_cancelled": True, "result": [], "completed_by": 1})
    project.label([7], lambda _: None)
    frozen = datetime(2026, 1, 2, tzinfo=UTC)
    sample = Sample(versions={"label": 3}, frozen_at=frozen, threshold=0.8, checks=120, wrong=1, tasks=1)
    found = Certificate(0.025, 0.95, [sample], {"label classes": {5: ("b|*c*", 0.9), 1: ("b|*c*", 0.9)}})
    monkeypatch.setattr("labelsift.service.labels.certificate", lambda *_: found)
    return project


def of_kind(sample):
    project = MirroredProject(sample.config, [(Fields(data), None) for data, _ in sample.tasks])
    project.tasks[1]["annotations"].append({"result": kinds.result(sample, sample.tasks[0][1]), "completed_by": 1})
    project.sync()
    return project


def test_each_task_has_its_label_and_source_or_a_reason_even_without_label_studio(project, product):
    run = product.attempt("labels", 1)
    assert run.out.startswith("id,label,source,confidence,")
    rows = list(csv.DictReader(io.StringIO(run.out, newline="")))
    assert [(row["label"], row["source"], row["confidence"], row["note"]) for row in rows] == [
        *[("a", "human", "", "")] * 3,
        ("", "", "", "annotators disagree"),
        ("b|*c*", "model", "0.9", ""),
        ("", "", "", "skipped"),
        ("", "", "", "submitted without a label that this control allows"),
        ("", "", "", "not labelled yet"),
        ("", "", "", "its annotation is a copy of a prediction"),
    ]
    assert [row["item"] for row in rows[:3]] == ["Grüße", "'=1+1", "two\r\nlines"]
    assert len(rows[7]["item"]) < 32_767
    assert "at most 2.5%" in run.err
    assert "as they were last read" in run.err


def test_an_excluded_annotator_gives_no_label(project, product):
    project.change(exclude_annotators="1")
    rows = product.table("labels", 1)
    assert [(rows[n]["label"], rows[n]["note"]) for n in (0, 3)] == [("", "its votes are excluded"), ("b|*c*", "")]


def test_the_card_states_the_bound_the_sample_and_what_they_assume(project, product, monkeypatch):
    card = product("labels", 1, "--format", "card")
    for part in ("95% confidence, at most 2.5%", "| 0.800 | 120 | 1 | 1 |", "| b\\|\\*c\\* | 0 | 1 |", *ASSUMES):
        assert part in card
    monkeypatch.setattr("labelsift.service.labels.certificate", lambda *_: None)
    assert "The model gives no labels" in product("labels", 1, "--format", "card")
    assert {row["source"] for row in product.table("labels", 1)} == {"human", ""}


def test_the_model_labels_only_once_a_finish_is_certified(product):
    pairs = [pair for pair in samples.digit_uris(900) if pair[1] in "04"]
    project = MirroredProject(samples.config("image", "04"), pairs, encoder="gradients", screen=False, audit_share=0)
    project.label(range(1, 71))
    finish.start(project.installation, 1, 0.2)
    while (now := project.cycle().finish).phase != "done":
        assert bool(now.certified) == any(row["source"] == "model" for row in product.table("labels", 1))
        assert project.label_next(30)
    rows = product.table("labels", 1)
    assert [row["source"] for row in rows] == [
        "human" if one["annotations"] else "model" for one in project.tasks.values()
    ]
    right = [row["label"] == project.truth[int(row["id"])] for row in rows if row["source"] == "model"]
    assert sum(right) >= 0.8 * now.certified > 0
    assert f"| {now.checks} | " in product("labels", 1, "--format", "card")

    check = project.store.first(select(FrozenAnswer.task_id).where(FrozenAnswer.stake.is_not(None)))
    project.tasks[check]["annotations"] = []
    project.label([check], lambda task: "0" if project.truth[task] == "4" else "4")
    run = product.attempt("labels", 1)
    assert ",model," not in run.out
    assert "withheld until a cycle has judged a change. Run: labelsift cycle 1" in run.err


def test_a_program_gets_a_class_by_its_exact_name_and_a_spreadsheet_as_text(product):
    MirroredProject(samples.config("text", ["+1", "-"]), [("Good", "+1")]).label([1])
    assert product.table("labels", 1)[0]["label"] == "+1"
    product("labels", 1, "--out", "all.csv")
    assert "1,'+1,human,,'+1," in Path("all.csv").read_text()


def test_files_go_by_their_names_and_bad_ones_are_refused(project, product):
    product("labels", 1, "--out", "all.CSV")
    assert Path("all.CSV").read_bytes().startswith(b"\xef\xbb\xbfid,")
    product("labels", 1, "--out", "all.parquet")
    assert pq.read_table("all.parquet")["item"].to_pylist() == TEXTS
    assert "--format" in product.refusal("labels", 1, "--out", "all.xlsx")
    assert "cannot be written" in product.refusal("labels", 1, "--out", "no/all.csv")
    assert "COCO holds boxes" in product.refusal("labels", 1, "--format", "coco")
    assert "no control 'other'" in product.refusal("labels", 1, "--control", "other")


@pytest.mark.parametrize("name", ["entities", "answers", "multi_label", "numbers", "boxes"])
def test_datasets_opens_the_parquet_of_each_kind(name, product, tmp_path):
    from datasets import Dataset

    of_kind(sample := getattr(kinds, name)(2))
    product("labels", 1, "--out", "all.parquet")
    first, second = Dataset.from_parquet("all.parquet", cache_dir=str(tmp_path / "datasets"))
    data, values = sample.tasks[0]
    assert (first["source"], second["source"], second["label"]) == ("human", "", None)
    if name == "boxes":
        assert [Box(**one) for one in first["label"]] == kinds.shapes(1)[0][1]
    elif sample.tag == "labels":
        assert [first["item"][one["start"] : one["end"]] for one in first["label"]] == [one["text"] for one in values]
        assert first.get("question") == data.get("question")
    else:
        assert first["label"] == values[0][sample.tag]


def test_coco_has_upright_pixels_and_calls_no_unlabelled_picture_empty(product):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    turned = samples.data_uri(samples.encoded(Image.new("RGB", (200, 100)), "JPEG", exif=exif))
    drawn = of_boxes([Box(0.1, 0.5, 0.6, 0.75, "square")])
    pairs = [(turned, drawn), (turned, "[]"), (turned, None), (samples.data_uri(b"damaged"), drawn)]
    MirroredProject(kinds.boxes(0).config, pairs).label([1, 2, 4])
    assert "such as task 4" in product.attempt("labels", 1, "--out", "all.coco.json").err
    coco = COCO("all.coco.json")
    assert [(one["id"], one["width"], one["height"]) for one in coco.imgs.values()] == [(1, 100, 200), (2, 100, 200)]
    [box] = coco.loadAnns(coco.getAnnIds(catIds=coco.getCatIds(["square"])))
    assert (box["image_id"], box["bbox"], box["area"], box["source"]) == (1, [10, 100, 50, 50], 2500, "human")
    assert [one["id"] for one in coco.dataset["unlabelled_images"]] == [3, 4]


def test_another_control_and_a_field_that_is_named_like_a_column_of_ours(product):
    choices = '<Choices name="{}" toName="t"><Choice value="a"/><Choice value="b"/></Choices>'
    config = f'<View><Text name="t" value="$source"/>{choices.format("one")}{choices.format("two")}</View>'
    MirroredProject(config, [(Fields(source="Hello"), {"one": "a", "two": "b"})]).label([1])
    [row] = product.table("labels", 1, "--control", "two")
    assert (row["label"], row["source"], row["data_source"]) == ("b", "human", "Hello")


def test_the_api_and_the_console_give_the_same(project, product):
    admin, printed = admin_of(project), product("labels", 1)
    [row] = admin.get("/api/v1/projects/1/labels?limit=1&offset=4").json()
    assert row == {"id": 5, "label": "b|*c*", "source": "model", "confidence": 0.9, "note": ""}
    assert admin.get("/api/v1/projects/1/labels.csv").text == printed
    assert admin.get("/projects/1/labels.csv").content.decode("utf-8-sig") == printed
    assert "COCO holds boxes" in json.dumps(admin.get("/api/v1/projects/1/labels.coco.json").json())
    page = admin.get("/projects/1/labels").text
    assert "at most 2.5%" in page
    assert "/labels.parquet" in page
    assert "/labels.coco.json" not in page
