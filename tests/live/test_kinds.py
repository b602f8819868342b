"""The loop, the editor, the console and the exports, for each kind beyond single choices."""

import os

import pytest

import labelsift
from labelsift_connectors.files import read_data
from tests.support import editor, kinds


@pytest.mark.parametrize(
    ("name", "metric", "least"),
    [
        ("entities", "entity F1", 0.9),
        ("answers", "exact match", 0.8),
        pytest.param("multi_label", "micro-F1", 0.8, marks=pytest.mark.slow),
        ("numbers", "mae", -3),
        pytest.param("ratings", "mae", -0.7, marks=pytest.mark.slow),
    ],
)
def test_the_loop_runs_and_the_editor_shows_the_prediction(sift, studio, browser, tmp_path, name, metric, least):
    sample = getattr(kinds, name)(90)
    project = studio.project(sample.config)
    project.add(sample.tasks[:25], labelled=True, result=lambda values: kinds.result(sample, values))
    project.add(sample.tasks[25:])
    data = dict(zip(project.truth, (one for one, _ in sample.tasks), strict=True))

    sift.connect(project, audit_share=0.3, window=20, prefill=True)
    for expected in sift.queue(project, 15):
        assert project.next_task()["id"] == expected
        project.submit(expected, result=kinds.result(sample, project.truth[expected]))
    sift("cycle", project)
    status = sift.status(project)
    assert status["quality"]["metric"] == status["gain"]["metric"] == metric
    assert status["quality"]["value"] * (-1 if metric == "mae" else 1) >= least

    # The editor gets a pre-filled task, with emoji and CRLF if there are spans, and submits it unchanged.
    rows = project.our_rows()
    task = next(
        task
        for task in sift.queue(project)
        if rows[task]["result"] and (sample.tag != "labels" or "🎉" in data[task]["item"])
    )
    values = [item["value"] for item in rows[task]["result"]]
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        editor.open_task(page, studio.url, project, task)
        if sample.tag == "labels":
            assert all(data[task]["item"][value["start"] : value["end"]] == value["text"] for value in values)
            assert page.locator(".htx-highlight").all_inner_texts() == [value["text"] for value in values]
        if folder := os.environ.get("SCREENSHOTS"):
            page.screenshot(path=f"{folder}/editor-{name}.png")
        assert [item["value"] for item in editor.submit_open_task(page)["result"]] == values

    sift("export", project, "--out", "model", "--no-onnx")
    lines = sift.table("queue", project, "--limit", 3)
    items = [data[int(line["id"])] for line in lines]
    if name == "numbers":
        given = labelsift.Data(
            records=[{f"item.{key}": value for key, value in item["item"].items()} for item in items]
        )
    else:
        given = labelsift.Data(
            texts=[item["item"] for item in items],
            questions=[item["question"] for item in items] if name == "answers" else None,
        )
    assert [one.answer for one in labelsift.load("model").predict(given)] == [line["predicted"] for line in lines]

    for form, file in (("JSON", "full.json"), ("JSON_MIN", "short.json"), ("CSV", "table.csv")):
        (tmp_path / file).write_bytes(
            studio.http.get(f"/api/projects/{project}/export", params={"exportType": form}).content
        )
    exports = [read_data(tmp_path / file) for file in ("full.json", "short.json", "table.csv")]
    labels = [dict(zip(one.ids, one.label_names(), strict=True)) for one in exports]
    assert {one.kind for one in exports} == {status["kind"]}
    assert labels[0] == labels[1] == labels[2]
    assert sum(label is not None for label in labels[0].values()) == 41


def test_wrong_outputs_come_first_and_a_wrong_number_gets_a_second_look(sift, studio):
    sample = kinds.numbers(260)
    project = studio.project(sample.config, sample.tasks[200:])
    tasks = [
        {"data": data, "annotations": [{"result": kinds.result(sample, values)}]} for data, values in sample.tasks[:200]
    ]
    tasks[7]["annotations"][0]["result"][0]["value"] = {"number": 900}
    typo = studio.call("POST", f"projects/{project}/import", tasks, return_task_ids="true")["task_ids"][7]
    assert "does not suit" in sift.refusal("connect", project, "--selector", "gini")
    assert "no field 'nope'" in sift.refusal("connect", project, "--set", "output_field=nope")
    sift.connect(project, audit_share=0, window=10)
    lines = sift.table("queue", project)
    assert {int(line["id"]) for line in lines[:6]} == set(list(project.truth)[::10])
    assert lines[0]["reason"].startswith("suspect: the output is")
    assert int(sift.table("second-look", project)[0]["task_id"]) == typo
