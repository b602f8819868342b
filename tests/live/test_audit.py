"""Audit labels measure, and reach nothing else."""

import json

import pytest

from tests.support import internals, samples
from tests.support.studio import result

pytestmark = pytest.mark.usefixtures("warm")


def test_no_audit_label_or_copy_reaches_a_model_or_a_selector(sift, studio, monkeypatch):
    pairs = samples.sentences(190)
    project = studio.project(samples.config("text", samples.SUBJECTS), pairs[:130])
    sift.connect(project, audit_share=0.35, window=130, selector="errors")
    audit = {int(line["id"]) for line in sift.table("queue", project) if line["reason"].startswith("audit")}
    texts = dict(zip(project.truth, (text for text, _ in pairs), strict=False))

    met = internals.watch_contents(monkeypatch)
    annotations = {task: project.submit(task) for task in sift.queue(project, 115)}
    copies = [(texts[task], project.truth[task]) for task in sorted(audit)]
    sift.connect(project, audit_share=0, window=10)
    project.add(copies[:10] + pairs[130:160], labelled=True)
    project.label(project.add(copies[10:20]))
    project.add(copies[20:] + pairs[160:])
    sift("cycle", project)
    assert len(met) == 190 - len(audit)
    assert not met & {texts[task] for task in audit}

    def versions():
        return [one | {"quality": None} for one in json.loads(sift("versions", project, "--json"))]

    before = sift.status(project), sift("queue", project), versions()
    assert before[0]["quality"]["value"] > 0.9
    assert before[0]["against_random"]["learning"]["difference"]["n"] >= before[0]["quality"]["n"] >= 30
    assert before[0]["other_metrics"][0]["quality"]["metric"] == "macro-F1"
    for task in audit & set(annotations):
        studio.call("PATCH", f"annotations/{annotations[task]}/", {"result": result("food")})
    sift("cycle", project)
    assert sift.status(project)["quality"]["value"] < 0.6
    assert (sift("queue", project), versions()) == before[1:]
    assert not {int(line["task_id"]) for line in sift.table("second-look", project)} & audit
