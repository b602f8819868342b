"""Taking a project's queue beside other settings, other backends and other state folders, and giving it back."""

import json
import shutil

import pytest

from labelsift_connectors.label_studio.projects import VERSION
from tests.support import events, internals, samples
from tests.support.studio import Studio, result
from tests.support.web import forward, web_server

pytestmark = pytest.mark.usefixtures("warm")
OWN, OURS = ("Uniform sampling", "", True), ("Uncertainty sampling", VERSION, False)


def words(run):
    return " ".join((run.out + run.err).split())


def answer_as_a_backend(request):
    return 200, {"Content-Type": "application/json"}, b'{"status": "UP", "model_version": "1", "results": []}'


def test_with_a_cohort_first_both_annotators_get_it_in_our_order_and_then_the_rest(sift, studio):
    project = studio.text_project(40)
    project.change(maximum_annotations=2, overlap_cohort_percentage=20, show_overlap_first=True)
    cohort = {
        number
        for number, task in events.annotations(project).items()
        if studio.call("GET", f"tasks/{number}/")["overlap"] > 1
    }
    sift.connect(project, window=12)
    queue, colleague = sift.queue(project), studio.new_annotator()
    assert len(cohort) == 8
    assert set(queue[:8]) == cohort
    assert project.label_next(10) == queue[:10]
    assert set(project.label_next(8, colleague)) == cohort

    skipped = project.next_task(colleague)["id"]
    assert skipped == queue[10]
    project.submit(skipped, annotator=colleague, was_cancelled=True)
    sift("cycle", project)
    assert internals.agreed_labels(project) == {task: project.truth[task] for task in queue[:10]}
    assert project.next_task()["id"] == skipped
    said = words(sift.attempt("doctor", project))
    assert "overlap cohort first" in said
    assert f"Label or delete the skipped tasks (1: {skipped})" in said


def test_a_second_state_folder_asks_first_and_the_projects_own_settings_return(sift, studio, tmp_path):
    project = studio.text_project(12, sampling=OWN[0])
    first, second = {"LABELSIFT_HOME": sift.home}, {"LABELSIFT_HOME": tmp_path / "second"}
    sift.connect(project, window=10)
    assert "Another labelsift" in sift.set(**second).refusal("connect", project)
    sift.connect(project, window=10)

    assert "Another labelsift" in sift.set(**first).refusal("cycle", project)
    assert sift.status(project)["state"] == "paused"
    assert "annotators get our order" not in words(sift.attempt("doctor", project))
    assert "return when that one disconnects" in words(sift.attempt("disconnect", project))
    assert "rows are in use" in sift.attempt("disconnect", project, "--remove-rows", "--yes").err
    assert (project.settings(), len(project.our_rows()) >= 10) == (OURS, True)
    assert "has its own settings again" in words(sift.set(**second).attempt("disconnect", project))
    assert project.settings() == OWN


def test_plans_made_at_the_same_time_all_keep_their_settings(sift, studio):
    project, installation = studio.text_project(6), internals.installation()
    changes = [{"seed": 3}, {"schedule": "30m"}, {"audit_share": 0.2}]
    for plan in [internals.projects.plan_connect(installation, project.id, one) for one in changes]:
        internals.projects.connect(installation, plan)
    assert installation.store.project(project.id).options == {"seed": 3, "schedule": "30m", "audit_share": 0.2}


def test_a_deleted_or_replaced_project_can_be_disconnected_and_forgotten(sift, studio):
    copy, replaced = events.back_up(studio), studio.text_project(12, labelled=6)
    sift.connect(replaced, window=10)
    events.restore(studio, copy)
    assert "has no project" in sift.refusal("cycle", replaced)
    new = studio.text_project(8)
    assert new.id == replaced.id
    with internals.installation().store.changing(internals.Project, new.id) as stored:
        stored.created -= 60  # the two were made within one second
    assert f"labelsift forget {new}" in sift.refusal("cycle", new)

    assert "no longer has this project" in words(sift.attempt("disconnect", new))
    assert sift.status(new)["last_error"] is None
    assert new.settings() == ("Sequential sampling", "", True)
    sift("forget", new, "--yes")
    assert "is not connected" in sift.refusal("status", new)
    assert not (sift.home / "models" / str(new)).exists()
    sift.connect(new, window=10)
    assert set(sift.queue(new)) == set(new.truth)


def test_connecting_asks_before_it_takes_a_live_backends_or_unnamed_pre_labels(sift, open_studio):
    unnamed, live = open_studio.text_project(6), open_studio.text_project(6)
    open_studio.call(
        "POST", "predictions/", {"task": min(unnamed.truth), "result": result("food"), "model_version": ""}
    )
    assert "a model with no name" in sift.refusal("connect", unnamed, "--set", "prelabels=false")
    with web_server(answer_as_a_backend) as (url, seen):
        open_studio.call("POST", "ml/", {"project": live.id, "url": url, "title": "Theirs"})
        live.change(evaluate_predictions_automatically=True)
        assert "'Theirs'" in sift.refusal("connect", live)
        sift.connect(live, window=10)
        sift.attempt("doctor", live)
        sift("disconnect", live)
        assert live.settings()[1] == "Theirs"
    assert not [request for request in seen if "predict" in request.path]


def test_our_own_backends_title_is_not_restored_as_the_projects_version(sift, open_studio):
    project = open_studio.text_project(6)
    internals.connect_without_a_cycle(project, window=10)
    with web_server(answer_as_a_backend) as (url, _):
        open_studio.call("POST", "ml/", {"project": project.id, "url": url, "title": "Sifter"})
        project.change(min_annotations_to_start_training=1)
        assert project.settings()[1] == "Sifter"
        with internals.installation().store.changing(internals.Project, project.id) as stored:
            stored.backend_url = url
        sift("cycle", project)
        assert "Settings > Model first" in sift.attempt("forget", project, "--yes").err
        assert "each Submit waits" in words(sift.attempt("doctor", project))
    sift("pause", project)
    assert project.settings()[1] == ""


def test_no_row_keeps_a_removed_class_and_a_changed_result_names_its_task(sift, studio):
    project = studio.text_project(40, labelled=15)
    sift.connect(project, prefill=True, window=25, audit_share=0)
    assert "weather" in str(project.our_rows())
    events.rename_in_bulk(project, "weather", "sport")
    studio.call("POST", f"projects/{project.id}/summary/reset/")
    project.change(label_config=samples.config("text", ["food", "sport"]))
    with web_server(lambda request: forward(studio, request)) as (url, seen):
        sift.set(LABEL_STUDIO_URL=url).connect(project, window=10)
    rows = [row["result"] for row in project.our_rows().values()]
    assert {label for row in rows for item in row for label in item["value"]["choices"]} == {"food", "sport"}
    changes = [json.loads(one.body) for one in seen if one.command == "PATCH" and "predictions" in one.path]
    assert {"task" in change for change in changes if "result" in change} == {True}


def test_a_fault_of_our_own_in_a_poll_is_logged_with_its_traceback(sift, studio, monkeypatch, caplog):
    project = studio.text_project(6)
    sift.connect(project, window=10)
    internals.before(monkeypatch, "publish", lambda *given: {}["slip"])
    monkeypatch.setattr(internals.poller.log, "handlers", [caplog.handler])
    assert not internals.manual_poll(monkeypatch, project)()
    assert "failed in labelsift itself" in sift.status(project)["last_error"]
    assert "Traceback" in caplog.text


@pytest.mark.slow
def test_pre_filled_rows_change_where_label_studio_validates_predictions(product, migrated_folder, tmp_path):
    shutil.copytree(migrated_folder, tmp_path / "studio")
    strict = Studio(tmp_path / "studio", {"fflag_feat_utc_210_prediction_validation_15082025": "true"})
    strict.start()
    try:
        project = strict.text_project(30, labelled=15)
        product.use(strict).connect(project, audit_share=0)
        product.connect(project, prefill=True)
        assert {len(row["result"]) for row in project.our_rows().values()} == {1}
    finally:
        strict.stop()


def test_a_pause_that_waited_for_its_turn_does_not_undo_a_resume(sift, studio, monkeypatch):
    project = studio.text_project(6)
    sift.connect(project)
    internals.before(monkeypatch, "hand back", internals.projects.resume)
    sift("pause", project)
    assert (project.settings(), sift.status(project)["holds_queue"]) == (OURS, True)
