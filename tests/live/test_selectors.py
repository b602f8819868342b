"""Selectors and users' models on live projects."""

import pytest

from labelsift.kinds import KINDS
from labelsift_connectors.files import read_data
from tests.support import models, samples
from tests.support.product import until


@pytest.mark.slow
def test_each_selector_orders_a_live_queue(sift, studio, tmp_path):
    model, reference = models.digit_model(tmp_path / "model")
    project = studio.image_project(140, labelled=20)
    sift.connect(project, model="model/model.py:build", reference="model/train.npz", window=10, audit_share=0.2)
    status = sift.status(project)
    assert (status["selector"], status["options"]["model"], status["options"]["reference"]) == (
        "errors",
        model,
        str(reference),
    )
    orders = {}
    for name in samples.selectors_for("classes"):
        sift("connect", project, "--selector", name)
        assert not any("until then" in note for note in sift.status(project)["notes"])
        lines = sift.table("queue", project, "--limit", 140)
        orders[name] = tuple(line["id"] for line in lines if not line["reason"].startswith("audit"))
        annotations = []
        for line in lines[:2]:
            assert project.next_task()["id"] == int(line["id"]), name
            annotations.append(project.submit(int(line["id"])))
        for annotation in annotations:  # so that every selector ranks the same tasks
            studio.call("DELETE", f"annotations/{annotation}/")
    assert len({frozenset(order) for order in orders.values()}) == 1
    assert orders.pop("mnlp") == orders["maxp"]  # with one part, they are the same
    assert len(set(orders.values())) == len(orders)
    project.label(sift.queue(project, 30))
    sift("cycle", project)
    assert sift.status(project)["quality"]["n"] >= 4


def test_a_model_that_does_not_fit_is_refused_and_code_cannot_be_set_over_http(sift, studio, tmp_path):
    model, _ = models.digit_model(tmp_path / "model")
    pairs = [(samples.data_uri(png), "odd" if int(label) % 2 else "even") for png, label in samples.digits(40)]
    project = studio.project(samples.config("image", ["even", "odd"]), pairs)
    sift.serve()
    assert "class_map" in sift.refusal("connect", project, "--model", model)
    assert sift.http("PUT", f"/api/v1/projects/{project}", {"options": {"model": model}}).status_code == 403
    assert sift.http("GET", "/api/v1/projects").json() == []

    class_map = ",".join(f"{digit}:{'odd' if digit % 2 else 'even'}" for digit in range(10))
    sift.connect(project, model=model, class_map=class_map, window=10)
    lines = until(lambda: sift.table("queue", project))
    assert sum(line["predicted"] == project.truth[int(line["id"])] for line in lines) >= 30


@pytest.mark.parametrize(
    ("kind", "name"), [("JSON", "export.json"), ("JSON_MIN", "export.json"), ("CSV", "export.csv")]
)
def test_label_studios_exports_are_read(studio, tmp_path, kind, name):
    config = samples.config("text", samples.SUBJECTS).replace('name="label"', 'name="topic"')
    project = studio.project(config, samples.sentences(4))
    one, outvoted, skipped, untouched = project.truth

    def vote(task, label, **extra):
        result = [{"from_name": "topic", "to_name": "item", "type": "choices", "value": {"choices": [label]}}]
        project.submit(task, result=result, **extra)

    for task, label in ((one, "food"), (outvoted, "food"), (outvoted, "sport"), (outvoted, "sport")):
        vote(task, label)
    project.submit(skipped, result=[], was_cancelled=True)
    reply = studio.http.get(
        f"/api/projects/{project}/export", params={"exportType": kind, "download_all_tasks": "true"}
    )
    (tmp_path / name).write_bytes(reply.content)
    data = read_data(tmp_path / name).agreed("classes", KINDS["classes"](()).agree)
    labels = dict(zip(map(int, data.ids), data.labels, strict=True))
    assert {task: label for task, label in labels.items() if label} == {one: "food", outvoted: "sport"}
    assert data.texts[data.ids.index(str(untouched))] == samples.sentences(4)[3][0]
