"""What a real Label Studio holds and no label can say is told to the admin, and stops nothing."""

import json

import pyarrow.parquet as pq
import pytest

from tests.support import internals, kinds, samples
from tests.support.faults import faulty
from tests.support.studio import checked, result
from tests.support.web import forward

HALF_AN_EMOJI = "Great game \ud83d"


def post_escaped(studio, path, body):
    """As a script sends it. httpx itself would refuse the text."""
    headers = {"Content-Type": "application/json"}
    return checked(studio.http.post(f"/api/{path}", content=json.dumps(body), headers=headers))


def warning(sift, project, words):
    return [note for note in json.loads(sift("status", project, "--json"))["notes"] if words in note]


def test_tasks_that_label_studio_cannot_send_are_named_and_passed_over(sift, studio, warm):
    project = studio.text_project(12, labelled=4)
    [cut] = post_escaped(studio, f"projects/{project}/import?return_task_ids=true", [{"item": HALF_AN_EMOJI}])[
        "task_ids"
    ]
    project.add(samples.sentences(16)[12:], labelled=True)
    sift.connect(project, audit_share=0)
    [said] = warning(sift, project, "half an emoji")
    assert f"(1: {cut})" in said
    rows = {int(row["id"]): row for row in sift.table("labels", project)}
    assert [row["source"] for row in rows.values()].count("human") == 8
    assert "half an emoji" in rows[cut]["note"]
    assert [one["id"] for one in json.loads(sift("labels", project, "--format", "json"))] == list(project.truth)
    assert project.next_task()["id"] in project.truth

    studio.call("PATCH", f"tasks/{cut}/", {"data": {"item": "Great game"}})
    sift("cycle", project)
    assert not warning(sift, project, "half an emoji")


def test_a_submit_that_cannot_be_sent_takes_its_task_and_stops_nothing(sift, studio, warm, monkeypatch):
    internals.limit(monkeypatch, retry_pauses=())
    monkeypatch.setattr("labelsift.project.sync.OVERLAP_SECONDS", 0)
    sift.connect(project := studio.text_project(12, labelled=4), audit_share=0)
    for task in (first := min(project.truth), late := max(project.truth)):
        cut = [result("food")[0] | {"meta": {"text": [HALF_AN_EMOJI]}}]
        headers = {"Content-Type": "application/json"}
        studio.http.post(f"/api/tasks/{task}/annotations/", content=json.dumps({"result": cut}), headers=headers)
        sift("cycle", project)
    assert f"(2: {first}, {late})" in warning(sift, project, "half an emoji")[0].replace(" and ", ", ")
    assert late not in [int(row["id"]) for row in sift.table("queue", project)]


def test_what_a_label_leaves_out_is_in_the_status_and_the_file(sift, studio, warm):
    project = studio.project(samples.config("text", samples.SUBJECTS, choice="multiple"), samples.sentences(6))
    (misnamed := result("food"))[0]["from_name"] = "topics"
    imports = [result("food"), misnamed, result("food") + result("recipes")]
    tasks = [{"data": {"item": f"Soup number {n}"}, "annotations": [{"result": one}]} for n, one in enumerate(imports)]
    corrected, lost, partial = studio.call("POST", f"projects/{project}/import", tasks, return_task_ids="true")[
        "task_ids"
    ]
    project.submit(corrected, "weather")
    sift.connect(project)
    rows = {int(row["id"]): row for row in sift.table("labels", project)}
    for task, label, cause in (
        (corrected, '["food"]', "ground truth"),
        (lost, "", "'topics'"),
        (partial, '["food"]', "'recipes'"),
    ):
        assert (rows[task]["label"], cause in rows[task]["note"]) == (label, True)
        assert f"(1: {task})" in warning(sift, project, cause)[0]


def test_fields_are_exported_as_they_were_imported(sift, studio, warm):
    shown = "".join(f'<Text name="{name}" value="${name}"/>' for name in ("zip", "land", "size"))
    rows = [{"zip": f"0100{n}", "land": ("NA", "DE")[n % 2], "size": str(10**19 + n)} for n in range(6)]
    project = studio.project(f'<View>{shown}<Rating name="label" toName="zip"/></View>', [(row, 1) for row in rows])
    sift.connect(project)
    assert set(json.loads(sift("status", project, "--json"))["media"].values()) == {"record"}
    sift("labels", project, "--out", "labels.parquet")
    assert pq.read_table("labels.parquet", columns=list(rows[0])).to_pylist() == rows


@pytest.mark.parametrize(("text", "is_moved"), [("@bob is in Oslo", True), ("Cold in Oslo; -2 at night", False)])
def test_a_guard_that_moves_a_span_in_the_csv_is_noted(sift, studio, warm, text, is_moved):
    sample = kinds.entities(0)
    project = studio.project(sample.config, [(text, None)])
    project.submit(*project.truth, "unused", result=kinds.result(sample, [kinds.span(text, "Oslo", "LOC")]))
    sift.connect(project)
    [row] = sift.table("labels", project)
    [[start, end, *_]] = json.loads(row["label"])
    assert (row["item"][start:end] != "Oslo", "offsets" in row["note"]) == (is_moved, is_moved)


def test_half_an_emoji_in_a_prelabel_stops_nothing(sift, studio, warm):
    project = studio.text_project(6, model_version="theirs")
    said = {"model_version": "theirs", "result": [result("food")[0] | {"meta": {"text": [HALF_AN_EMOJI]}}]}
    body = [{"data": {"item": "A soup"}, "predictions": [said]}]
    [cut] = post_escaped(studio, f"projects/{project}/import?return_task_ids=true", body)["task_ids"]
    sift.connect(project)
    assert f"(1: {cut})" in warning(sift, project, "half an emoji")[0]
    assert project.next_task()["id"] in project.truth


@pytest.mark.parametrize("failing", ["one task", "all"])
def test_a_passing_fault_of_the_server_loses_no_label(sift, studio, warm, monkeypatch, failing):
    internals.limit(monkeypatch, retry_pauses=())
    sift.connect(project := studio.text_project(12, labelled=8))
    first, late = min(project.truth), max(project.truth)

    def fault(request):
        reply = forward(studio, request)
        tasks = json.loads(reply[2]).get("tasks", []) if request.path.startswith("/api/tasks/?") else []
        hit = [one for one in tasks if "annotations" in one and (failing == "all" or one["id"] in (first, late))]
        return (500, {}, b"") if hit else reply

    def labelled():
        return [int(row["id"]) for row in sift.table("labels", project) if row["source"]]

    before = labelled()
    project.submit(late)
    with faulty(sift, studio) as proxy:
        proxy.fault = fault
        assert labelled() == before
        assert ("500" in sift.attempt("labels", project, "--format", "json").err) == (failing == "all")
    sift("cycle", project)
    assert (labelled(), warning(sift, project, "half an emoji")) == ([*before, late], [])
