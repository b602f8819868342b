"""`labels` on a real Label Studio: its JSON goes back in, and the console hands over the files."""

import json
import os
from pathlib import Path

import pytest

from labelsift.service.certificate import Certificate
from labelsift_connectors.files import read_data
from tests.support import samples
from tests.support.console import serious_faults, signed_in
from tests.support.studio import result


def test_people_are_annotations_and_the_model_is_a_prediction(sift, studio, warm, monkeypatch):
    project = studio.text_project(20, labelled=6)
    sift.connect(project, prefill=True, audit_share=0)
    *_, copied, late, certified = tasks = list(project.truth)
    chosen = {"selectedItems": {"all": False, "included": [copied]}, "model_version": project.settings()[1]}
    studio.call("POST", "dm/actions", chosen, id="predictions_to_annotations", project=project.id)
    assert studio.call("GET", f"tasks/{copied}")["annotations"]
    project.submit(late)  # no cycle follows
    found = Certificate(0.05, 0.95, [], {"label classes": {certified: ("food", 0.9)}})
    monkeypatch.setattr("labelsift.service.labels.certificate", lambda *_: found)

    sift("labels", project, "--out", "all.json")
    written, people = json.loads(Path("all.json").read_text()), [*tasks[:6], late]
    assert [one["id"] for one in written] == tasks
    assert [one["id"] for one in written if one["annotations"]] == people
    assert [one["id"] for one in written if one["predictions"]] == [certified]
    assert [one["meta"]["labelsift"]["label"]["source"] for one in written[-3:]] == ["", "human", "model"]
    labels = read_data(Path("all.json")).label_names()
    assert labels == [project.truth[task] if task in people else None for task in tasks]

    other = studio.project(samples.config("text", samples.SUBJECTS))
    counts = studio.call("POST", f"projects/{other.id}/import", written)
    assert (counts["task_count"], counts["annotation_count"], counts["prediction_count"]) == (20, 7, 1)
    assert other.predictions()[0]["result"][0]["value"] == result("food")[0]["value"]


def test_a_control_that_no_model_learns(sift, studio, warm):
    config = '<View><Text name="item" value="$item"/><TextArea name="reply" toName="item"/></View>'
    project = studio.project(config, samples.sentences(3), maximum_annotations=2)
    sift.connect(project)
    said = {"from_name": "reply", "to_name": "item", "type": "textarea", "value": {"text": ["Schön"]}}
    project.submit(min(project.truth), result=[said])
    rows = [(row["label"], row["source"]) for row in sift.table("labels", project)]
    assert rows == [('[{"text": ["Schön"]}]', "human"), ("", ""), ("", "")]

    careless = studio.new_annotator()
    for task in list(project.truth)[:2]:
        project.submit(task, annotator=careless, result=[said | {"value": {"text": ["asdf"]}}])
    sift.connect(project, exclude_annotators=careless.get("/api/current-user/whoami").json()["id"])
    rows = [(row["label"], row["note"]) for row in sift.table("labels", project)]
    assert rows[:2] == [('[{"text": ["Schön"]}]', ""), ("", "its votes are excluded")]


@pytest.mark.slow
def test_the_console_hands_over_each_file(sift, studio, browser, warm):
    sift.connect(project := studio.text_project(30, labelled=12))
    sift.serve()
    with signed_in(browser, sift) as page:
        page.goto(f"/projects/{project}/labels")
        assert not serious_faults(page)
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/labels.png", full_page=True)
        for name, start in (
            ("CSV", b"id,"),
            ("Parquet", b"PAR1"),
            ("Label Studio's JSON", b"["),
            ("The data card", b"#"),
        ):
            with page.expect_download() as download:
                page.get_by_role("link", name=name).click()
            assert Path(download.value.path()).read_bytes().startswith(start)
