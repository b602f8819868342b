"""What we read from Label Studio, and what we make of it."""

from urllib.parse import unquote

import pytest

from labelsift.networks.encoders import PretrainedEncoder
from tests.support import internals, samples
from tests.support.internals import trained_on
from tests.support.studio import result
from tests.support.web import forward, web_server

pytestmark = pytest.mark.usefixtures("warm")


def test_edits_deletions_skips_and_votes(sift, studio):
    project = studio.text_project(40)
    sift.connect(project, audit_share=0, window=10)
    plain, edited, undone, deleted, skipped, empty, tied, outvoted, overruled, other = list(project.truth)[:10]
    people = [studio.new_annotator() for _ in range(3)]
    annotations = {task: project.submit(task, "food") for task in (plain, edited, undone, deleted)}
    project.submit(other, "sport")
    project.submit(skipped, "food", was_cancelled=True)
    project.submit(empty, result=[])
    for task, votes in {
        tied: ["food", "sport"],
        outvoted: ["food", "sport", "sport"],
        overruled: ["food", "food"],
    }.items():
        for person, vote in zip(people, votes, strict=False):
            project.submit(task, vote, person)
    project.submit(overruled, "weather", ground_truth=True)
    sift("cycle", project)
    steady = {plain: "food", other: "sport", outvoted: "sport", overruled: "weather"}
    assert trained_on(sift, project) == steady | {edited: "food", undone: "food", deleted: "food"}

    studio.call("PATCH", f"annotations/{annotations[edited]}/", {"result": result("weather")})
    studio.call("DELETE", f"annotations/{annotations[undone]}/")
    head = sift.queue(project)[0]
    for task in (deleted, head):
        studio.call("DELETE", f"tasks/{task}/")
    added = project.add([("A brand new task about hail.", "weather"), ("And one about soup.", "food")])
    sift("cycle", project)
    assert trained_on(sift, project) == steady | {edited: "weather"}
    queue = sift.queue(project)
    assert {undone, *added} <= set(queue)
    assert not {deleted, head, empty, tied} & set(queue)
    assert queue[-1] == skipped


def test_after_the_first_cycle_only_changes_are_read_and_nothing_is_written(sift, studio, monkeypatch):
    project = studio.text_project(60)
    internals.limit(monkeypatch, seconds_of_overlap=-1)

    def behind_prefix(request):
        assert request.path.count("/studio/") == 1
        return forward(studio, request, request.path.removeprefix("/studio").replace("page_size=1000", "page_size=25"))

    with web_server(behind_prefix) as (url, seen):
        sift.set(LABEL_STUDIO_URL=f"{url}/studio", LABEL_STUDIO_API_KEY=studio.personal_token())
        sift.connect(project, window=10)
        assert len(sift.queue(project)) == 60
        project.label_next(8)
        sift("cycle", project)
        model = sift.status(project)["model_id"]
        seen.clear()
        sift("cycle", project)
    assert sift.status(project)["model_id"] == model
    assert [request.path for request in seen if request.command != "GET"] == ["/studio/api/token/refresh/"]
    reads = [unquote(request.path) for request in seen if "annotations,is_labeled" in unquote(request.path)]
    assert reads
    assert all("updated_at" in path for path in reads)


def test_a_lost_reply_to_an_import_makes_no_second_row(sift, studio):
    project = studio.text_project(30)

    def lose_import(request):
        reply = forward(studio, request)
        return (502, {}, b"<html>") if "import/predictions" in request.path else reply

    with web_server(lose_import) as (url, _):
        failed = sift.set(LABEL_STUDIO_URL=url).attempt("connect", project, "--set", "window=10")
    assert (failed.code, "502" in failed.err) == (1, True)
    assert "502" in sift.status(project)["last_error"]
    sift.use(studio)("cycle", project)
    assert len(project.our_rows()) == 10
    expected = sift.queue(project, 3)
    assert project.label_next(3) == expected


def test_audit_tasks_on_a_half_labelled_project(sift, studio):
    project = studio.text_project(160, labelled=80)
    before = list(project.truth)[:80]
    copies = project.add(samples.sentences(20))
    sift.connect(project, audit_share=0.3, window=40, prefill=True)
    assert sift.status(project)["quality"] is None
    assert set(trained_on(sift, project)) == set(before)

    lines = sift.table("queue", project)
    audit = {int(line["id"]) for line in lines if line["reason"].startswith("audit")}
    assert [(int(line["id"]), line["flag"]) for line in lines[-20:]] == [(task, "duplicate") for task in copies]
    assert 8 <= len(audit & {int(line["id"]) for line in lines[:30]}) <= 10
    assert all(bool(row["result"]) == (task not in audit) for task, row in project.our_rows().items())

    served = project.label_next(30)
    sift("cycle", project)
    assert set(trained_on(sift, project)) == {*before, *served} - audit
    status = sift.status(project)
    assert status["quality"]["n"] == len(audit & set(served))
    assert status["quality"]["value"] > 0.8
    ledger = internals.ledger_entries()
    for task in served:
        entry = ledger[task]
        assert (entry.selector, entry.audit, entry.prefilled) == ("coverage", task in audit, task not in audit)
        answer, _, version = entry.answers["label classes"]
        assert (answer in samples.SUBJECTS, version) == (True, 1)

    sift.connect(project, prefill=False)
    assert not any(row["result"] for task, row in project.our_rows().items() if task not in served)


def test_classes_are_added_renamed_and_removed_in_mid_project(sift, studio, monkeypatch):
    internals.draw_the_same_audit(monkeypatch, "64")  # one that shows a gain
    project = studio.project(samples.config("text", ["Z", *samples.SUBJECTS]), samples.sentences(70))
    sift.connect(project, window=40, audit_share=0.3)
    project.label_next(10)
    sift("cycle", project)
    project.label_next(25)
    sift("cycle", project)
    before = sift.status(project)
    renamed = samples.config("text", ["weather", "new", "sport", "meals"]).replace('"meals"', '"meals" alias="food"')
    project.change(label_config=renamed)
    encoded, encode = [], PretrainedEncoder.__call__
    monkeypatch.setattr(PretrainedEncoder, "__call__", lambda one, texts: encoded.extend(texts) or encode(one, texts))
    sift("cycle", project)
    assert set(encoded) <= {"new", "meals"}  # only the new names, and no task again
    assert all(
        project.truth[task].replace("food", "meals") == label for task, label in trained_on(sift, project).items()
    )
    lines = sift.table("queue", project)
    assert {line["predicted"] for line in lines} == {"weather", "sport", "meals"}
    assert all(0 < float(line["confidence"]) <= 1 for line in lines)
    after = sift.status(project)
    assert before["gain"]["value"] > 0.02
    for name in ("quality", "gain"):  # they lean on the model's probabilities, which new names move a little
        assert after[name]["value"] == pytest.approx(before[name]["value"], abs=0.01)
        assert after[name]["n"] == before[name]["n"]
    assert after["notes"] == before["notes"]


def test_a_text_uploaded_before_the_config_is_read(sift, studio):
    project = studio.project("<View></View>")
    studio.http.post(f"/api/projects/{project}/import", files={"file": ("early.txt", b"Soup for lunch\nFog all day")})
    project.change(label_config=samples.config("text", samples.SUBJECTS))
    sift.connect(project)
    assert [line["flag"] for line in sift.table("queue", project)] == ["", ""]
