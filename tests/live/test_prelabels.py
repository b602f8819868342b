"""Other models' predictions, in a real Label Studio."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from labelsift_connectors.label_studio.projects import VERSION
from tests.support import editor, samples
from tests.support.product import until
from tests.support.studio import result

POINTS = """<View><Image name="item" value="$item" width="320px"/>
<KeyPointLabels name="point" toName="item"><Label value="digit"/></KeyPointLabels></View>"""
POINT = {"x": 10, "y": 60, "width": 1, "keypointlabels": ["digit"]}
MARKED = [{"id": "one", "from_name": "point", "to_name": "item", "type": "keypointlabels", "value": POINT}]


def predict(project, results, version="theirs"):
    rows = [
        {"task": task, "model_version": version, "score": task % 10 / 10, "result": said}
        for task, said in results.items()
    ]
    assert project.studio.call("POST", f"projects/{project}/import/predictions", rows)["created"] == len(rows)
    return results


def guesses(project, tasks=None):
    """Every fifth is wrong."""
    return {task: result(str((int(project.truth[task]) + (task % 5 == 0)) % 10)) for task in tasks or project.truth}


def their_rows(project):
    rows = [row | {"created_ago": ""} for row in project.predictions() if row["model_version"] != VERSION]
    return sorted(rows, key=lambda row: row["id"])


def audit_tasks(sift, project):
    return {int(line["id"]) for line in sift.table("queue", project) if line["reason"].startswith("audit task")}


def held(project):
    return {task: row["result"] for task, row in project.our_rows().items()}


def test_prelabels_are_copied_but_for_audit_tasks_and_are_given_back(sift, studio):
    project = studio.image_project(40)
    predict(project, {task: result("0") for task in project.truth}, "older")
    theirs = predict(project, guesses(project))
    project.change(model_version="theirs", show_collab_predictions=True)
    settings, before = project.settings(), their_rows(project)

    sift.connect(project, encoder="gradients", audit_share=0.3)
    audit = audit_tasks(sift, project)
    assert 0 < len(audit) < 40
    assert held(project) == {task: [] if task in audit else said for task, said in theirs.items()}
    assert project.settings() == ("Uncertainty sampling", VERSION, True)
    stamps = {task: row["updated_at"] for task, row in project.our_rows().items()}
    sift("cycle", project)
    assert {task: row["updated_at"] for task, row in project.our_rows().items()} == stamps

    sift("disconnect", project)
    assert (project.settings(), their_rows(project)) == (settings, before)
    served = project.next_task()
    assert [row["result"] for row in served["predictions"]] == [theirs[served["id"]]]


@pytest.mark.slow
def test_the_options_choose_a_version_or_none(sift, studio):
    project = studio.image_project(20)
    older = predict(project, {task: result("0") for task in project.truth}, "older")
    theirs = predict(project, guesses(project))
    project.change(model_version="theirs", show_collab_predictions=True)
    sift.connect(project, encoder="gradients", audit_share=0, prelabel_version="older")
    assert held(project) == older
    sift.connect(project, prelabel_version="")
    assert held(project) == theirs
    sift.connect(project, prelabels=False)
    assert (held(project), project.settings()[2]) == ({task: [] for task in theirs}, False)


@pytest.mark.slow
def test_a_project_that_hid_its_predictions_still_does(sift, studio):
    project = studio.image_project(20)
    predict(project, guesses(project))
    project.change(show_collab_predictions=False)
    sift.connect(project, encoder="gradients")
    assert (any(held(project).values()), project.settings()[2]) == (False, False)


@pytest.mark.slow
def test_none_of_several_versions_is_shown_where_the_project_chose_none(sift, studio):
    project = studio.image_project(20)
    for version in ("candidate", "gold"):
        predict(project, guesses(project), version)
    assert project.settings()[1:] == ("", True)
    sift.connect(project, encoder="gradients")
    assert not any(held(project).values())


@pytest.mark.slow
def test_a_prelabel_that_the_config_no_longer_allows_does_not_cost_its_task_its_place(sift, studio):
    project = studio.project(samples.config("image", [*"0123456789", "gone"]), samples.digit_uris(20))
    stray = min(project.truth)
    theirs = predict(project, guesses(project) | {stray: result("gone")})
    project.change(model_version="theirs", label_config=samples.config("image", "0123456789"))
    sift.connect(project, encoder="gradients", audit_share=0, screen=False)
    assert held(project) | {stray: theirs[stray]} == theirs
    assert project.next_task()["id"] == stray


@pytest.mark.slow
def test_annotations_made_from_our_copies_are_no_labels(sift, studio):
    project = studio.image_project(20)
    predict(project, guesses(project))
    project.change(model_version="theirs")
    sift.connect(project, encoder="gradients", audit_share=0)
    chosen = {"selectedItems": {"all": False, "included": sorted(project.truth)[:8]}, "model_version": VERSION}
    studio.call("POST", "dm/actions", chosen, id="predictions_to_annotations", project=project.id)
    sift("cycle", project)
    status = sift.status(project)
    assert status["training_labels"] == 0
    assert "Create Annotations From Predictions" in json.dumps(status)


@pytest.mark.slow
def test_the_editor_shows_them_also_when_imported_late_and_no_submit_is_lost(sift, studio, browser, tmp_path):
    def ticked():
        page.get_by_role("button", name="Submit current annotation").wait_for()
        page.wait_for_load_state("networkidle")
        return [name for name in "0123456789" if page.locator(f'input[name="{name}"]').is_checked()]

    project = studio.image_project(30)
    sift.connect(project, encoder="gradients", audit_share=0.4, schedule="off", after_labels=0)
    audit = audit_tasks(sift, project)
    sift.serve()
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        editor.label_all_tasks(page, studio.url, project)
        assert ticked() == []
        theirs = predict(project, guesses(project))
        until(lambda: held(project) == {task: [] if task in audit else said for task, said in theirs.items()})
        until(lambda: sift.rests(project) and project.settings() == ("Uncertainty sampling", VERSION, True))
        saved, _ = editor.submit(page, "7")
        assert saved["result"][0]["value"]["choices"] == ["7"]

        seen = set()
        while len(seen) < 2:
            task = editor.label_all_tasks(page, studio.url, project)  # the page reads the settings as it loads
            seen.add(bare := task in audit)
            wanted = [] if bare else theirs[task][0]["value"]["choices"]
            assert ticked() == wanted
            page.screenshot(path=tmp_path / f"{'audit' if bare else 'copied'}.png")
            saved, _ = editor.submit(page, "1" if bare else None)
            assert saved["result"][0]["value"]["choices"] == (wanted or ["1"])

        task = next(task for task in reversed(sift.queue(project)) if task in audit)
        editor.open_task(page, studio.url, project, task, prefilled=False)
        page.screenshot(path=tmp_path / "opened.png")
        assert ticked() == []


@pytest.mark.slow
def test_the_points_of_an_ordered_control_show_and_submit_while_they_are_replaced(sift, studio, browser, tmp_path):
    project = studio.project(POINTS, samples.digit_uris(20))
    predict(project, dict.fromkeys(project.truth, MARKED))
    project.change(model_version="theirs")
    sift.connect(project, encoder="gradients")
    with editor.signed_in(browser, studio.url, studio.email, studio.password) as page:
        task = editor.label_all_tasks(page, studio.url, project)
        assert task % 10 < 4  # among the lowest scores
        page.wait_for_load_state("networkidle")
        page.get_by_role("button", name="Submit current annotation").wait_for()
        page.screenshot(path=tmp_path / "points.png")
        studio.call("DELETE", f"projects/{project}/model-versions/", {"model_version": "theirs"})
        moved = [MARKED[0] | {"value": POINT | {"x": 30}}]
        predict(project, dict.fromkeys(project.truth, moved), "newer")
        sift("cycle", project)
        assert held(project) == dict.fromkeys(project.truth, moved)
        saved, _ = editor.submit(page)
    assert saved["task"] == task
    [point] = (item["value"] for item in saved["result"])
    assert (round(point["x"]), round(point["y"]), point["keypointlabels"]) == (10, 60, ["digit"])


class Assistant(BaseHTTPRequestHandler):
    """An interactive backend: it answers only when it is given the annotator's hint."""

    def do_GET(self):
        self.reply({"status": "UP"})

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        hinted = (body.get("params") or {}).get("context")
        self.reply({"model_version": "assistant", "results": [{"result": MARKED}] if hinted else []})

    def reply(self, body):
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *arguments):
        pass


@contextmanager
def assistant():
    with ThreadingHTTPServer(("127.0.0.1", 0), Assistant) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.mark.slow
def test_an_interactive_backend_keeps_working(sift, open_studio):
    project = open_studio.project(POINTS, samples.digit_uris(20))
    with assistant() as url:
        body = {"project": project.id, "url": url, "title": "assistant", "is_interactive": True}
        backend = open_studio.call("POST", "ml/", body)["id"]
        settings = project.settings()
        sift("connect", project, "--set=encoder=gradients")  # it has nothing to ask
        task = project.next_task()["id"]
        assert task == sift.queue(project, 1)[0]
        hint = {"task": task, "context": {"result": [{"value": {"x": 30, "y": 40}}]}}
        assert open_studio.call("POST", f"ml/{backend}/interactive-annotating", hint) == {"data": {"result": MARKED}}
        sift("disconnect", project)
        assert project.settings() == settings
        assert settings[1] == "assistant"
