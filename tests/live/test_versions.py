"""Which model serves, and taking it away."""

import json
import subprocess
import sys

import numpy as np
import pytest

import labelsift
from tests.support import internals, models, samples
from tests.support.product import until

WRONG = {"food": "sport", "sport": "weather", "weather": "food"}


def predictions(sift, project):
    return {int(line["id"]): (line["predicted"], float(line["confidence"])) for line in sift.table("queue", project)}


def test_wrong_labels_do_not_replace_the_model_and_an_admin_can_step_in(sift, studio, monkeypatch, warm):
    project, careless = studio.text_project(45, labelled=45), studio.new_annotator()
    tasks = iter(project.add(samples.sentences(150)[105:]))
    sift.connect(project, audit_share=0, window=10)
    good = sift.status(project)["model_id"]
    culprit, more = careless.get("/api/current-user/whoami").json()["id"], samples.sentences(105)[45:]
    project.add([(text, WRONG[label]) for text, label in more], labelled=True, completed_by=culprit)
    for count in (0, 2, 2):
        for task in [next(tasks) for _ in range(count)]:
            project.submit(task, WRONG[project.truth[task]], careless)
        sift("cycle", project)
        assert sift.status(project)["model_id"] == good
    assert "were refused" in sift("status", project)
    listed = json.loads(sift("versions", project, "--json"))
    assert [bool(version["refused"]) for version in listed] == [True, True, True, False]
    label_issues = sift.table("second-look", project, "--limit", 1)
    assert label_issues[0]["link"] == f"{studio.url}/projects/{project}/data?task={label_issues[0]['task_id']}"

    sift("pin", project, listed[0]["id"])
    assert (sift.status(project)["model_id"], sift.status(project)["pinned"]) == (listed[0]["id"], True)
    sift("rollback", project)
    project.label([next(tasks)])
    sift("cycle", project)
    assert sift.status(project)["model_id"] == good
    sift("unpin", project)

    internals.limit(monkeypatch, versions_kept=1)
    sift.connect(project, exclude_annotators=f"{culprit},9999")
    status = sift.status(project)
    assert any("`exclude_annotators` names 9999, but" in note for note in status["notes"])
    assert (status["training_labels"], status["model_id"] > listed[0]["id"]) == (46, True)
    assert all(project.truth[task] == answer for task, (answer, _) in predictions(sift, project).items())
    kept = {str(version["id"]) for version in json.loads(sift("versions", project, "--json")) if not version["pruned"]}
    assert {folder.name for folder in (sift.home / "models" / str(project)).iterdir()} == kept
    assert "no such stored version" in sift.refusal("pin", project, listed[1]["id"])
    sift.connect(project, exclude_annotators="", exclude_periods="2020-01-01/2999-01-01")
    status, newest = sift.status(project), json.loads(sift("versions", project, "--json"))[0]
    assert (status["training_labels"], status["model_id"], newest["label_count"]) == (0, newest["id"], 0)


@pytest.mark.slow
def test_our_encoder_is_fine_tuned_and_exported(sift, studio, tmp_path, warm):
    """The classes are the sentences' endings, which a frozen encoder hardly tells apart."""
    pairs = [
        (text, "early" if text.endswith(tuple(samples.ENDINGS[:2])) else "late") for text, _ in samples.sentences(150)
    ]
    project = studio.project(samples.config("text", ["early", "late"]), pairs[:110], labelled=70)
    (tmp_path / "test.csv").write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in pairs[60:]))
    assert "not connected" in sift.refusal("export", project, "--out", "model")
    sift.connect(project, audit_share=0, window=10, test="test.csv", finetune_epochs=3, finetune_rate=1e-4)
    frozen = predictions(sift, project)
    assert "passed" in sift.attempt("finetune", project).err
    tuned, status = predictions(sift, project), sift.status(project)
    assert np.mean([sure for _, sure in tuned.values()]) > np.mean([sure for _, sure in frozen.values()])
    assert (status["measured_on"], status["quality"]["n"]) == ("test", 80)  # ten of the file are training labels
    assert "not changed" in sift.attempt("finetune", project).err

    sift("export", project, "--out", "model")
    assert "not empty" in sift.refusal("export", project, "--out", "model")
    assert "fine-tuned" in (tmp_path / "model/README.md").read_text()
    texts = dict(zip(project.truth, (text for text, _ in pairs), strict=False))
    found = labelsift.load("model").predict([texts[task] for task in tuned])
    assert [one.answer for one in found] == [answer for answer, _ in tuned.values()]
    assert [one.confidence for one in found] == pytest.approx([sure for _, sure in tuned.values()], abs=2e-3)


@pytest.mark.slow
def test_a_users_model_is_fine_tuned_on_a_schedule_and_exported(sift, studio, tmp_path):
    model, reference = models.digit_model(tmp_path / "model", steps=8, count=100)
    project = studio.image_project(320)
    sift.connect(project, model=model, reference=reference, audit_share=0.3, window=10, finetune_rate=0.01)
    original = sift.status(project)["model_id"]
    project.label(list(project.truth)[:200])
    sift("cycle", project)
    sift.serve()
    sift.connect(project, finetune="2s")
    until(
        lambda: (
            (status := sift.status(project))["model_id"] != original
            and status["gain"]["value"]
            and status["phase"] == "idle"
        )
    )
    sift.connect(project, finetune="off")
    assert sift.status(project)["gain"]["low"] > 0
    sift.stop()

    history = sift("versions", project)
    sift.connect(project, class_map="0:0,1:1")
    sift.connect(project, class_map="")
    assert set(history.splitlines()) <= set(sift("versions", project).splitlines())
    assert sift.status(project)["gain"]["low"] > 0

    sift("export", project, "--out", "exported")
    served = predictions(sift, project)
    np.save("images.npy", samples.digit_arrays(320)[0][[task - min(project.truth) for task in served]])
    code = (
        "import json, sys, labelsift, numpy\n"
        "found = labelsift.load('exported', model=sys.argv[1]).predict(numpy.load('images.npy'))\n"
        "print(json.dumps([[one.answer, one.confidence] for one in found]))"
    )
    found = json.loads(subprocess.run([sys.executable, "-c", code, model], capture_output=True, check=True).stdout)
    assert [answer for answer, _ in found] == [answer for answer, _ in served.values()]
    assert [sure for _, sure in found] == pytest.approx([sure for _, sure in served.values()], abs=1e-4)

    tuned = sift.status(project)["model_id"]
    project.add(
        [(samples.data_uri(png), str((int(label) + 1) % 10)) for png, label in samples.digits(900)[400:]], labelled=True
    )
    assert "does not serve" in sift.attempt("finetune", project).err
    assert sift.status(project)["model_id"] == tuned
