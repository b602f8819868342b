"""Label Studio calling us as its ML backend, and the server's processes."""

import os
import re
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from labelsift_connectors.label_studio.projects import VERSION
from tests.support import samples
from tests.support.product import until
from tests.support.studio import checked


def add_backend(sift, studio, project, password=None):
    body = {"project": project.id, "url": sift.url, "title": "labelsift", "auth_method": "BASIC_AUTH"}
    body |= {"basic_auth_user": "anyone", "basic_auth_pass": password or sift.secret("backend")}
    return studio.http.post("/api/ml/", json=body)


def finished(sift, project):
    return [cycle for cycle in sift.cycles(project) if cycle["finished"]]


def test_adding_our_url_connects_the_project(product, open_studio, warm):
    studio, sift = open_studio, product.use(open_studio)
    project = studio.text_project(210)
    sift.serve(polls=False)
    assert not add_backend(sift, studio, project, password="wrong").is_success
    unreadable = studio.project(samples.config("text", "ab").replace("<Text ", '<Text resolver="csv" '))
    assert not add_backend(sift, studio, unreadable).is_success
    assert sift.http("GET", "/api/v1/projects").json() == []

    backend = add_backend(sift, studio, project).json()["id"]
    until(lambda: project.settings()[1] == VERSION and finished(sift, project))

    def webhook_is_signed():
        studio.call("GET", "ml/", project=project.id)  # listing calls /setup, after which we look for the webhook
        return sift.secret("backend") in str(studio.call("GET", "webhooks/", project=project.id))

    until(webhook_is_signed)
    assert studio.call("GET", f"ml/{backend}/versions")["versions"] == [VERSION]

    before = len(finished(sift, project))
    sift.connect(project, window=20)
    until(lambda: len(finished(sift, project)) > before)  # or that cycle might train on the labels below

    # Opening a task that has no row calls /predict, which must not add one.
    outside = next(task for task in project.truth if task not in project.our_rows())
    studio.call("GET", f"tasks/{outside}/", project=project.id)
    assert outside not in {row["task"] for row in project.predictions()}

    # This server does not poll, so only the webhook can tell it.
    for task in list(project.truth)[:8]:
        project.submit(task)
    until(lambda: sift.status(project)["counts"]["labelled"] == 8)
    assert sift.status(project)["training_labels"] == 0
    studio.call("POST", f"ml/{backend}/train", {})
    until(lambda: sift.status(project)["training_labels"] and sift.rests(project))

    # Set to train on each Submit, Label Studio makes the same call as for the button.
    project.change(start_training_on_annotation_update=True)
    before = len(finished(sift, project))
    project.label(list(project.truth)[8:12])
    until(lambda: sift.status(project)["counts"]["labelled"] == 12 and sift.rests(project))
    assert len(finished(sift, project)) == before
    studio.call("POST", f"ml/{backend}/train", {})
    until(lambda: len(finished(sift, project)) > before and sift.rests(project))

    rows = project.our_rows()
    selected = {"selectedItems": {"all": False, "included": [task for task in project.truth if task not in rows][-3:]}}
    studio.call("POST", "dm/actions", selected, id="retrieve_tasks_predictions", project=project.id)
    assert {row["task"] for row in project.predictions()}.isdisjoint(selected["selectedItems"]["included"])
    assert '"Retrieve Predictions" adds none' in sift.log.read_text()

    sift("disconnect", project)
    assert studio.call("GET", "ml/", project=project.id)[0]["state"] == "CO"  # listing calls /setup
    assert sift.status(project)["state"] == "disconnected"
    assert project.settings()[0] == "Sequential sampling"
    assert studio.token not in sift.log.read_text()


@pytest.mark.slow
def test_a_token_is_revoked_while_the_server_runs(sift, studio, warm):
    project, colleague = studio.text_project(60, labelled=8), studio.new_annotator()
    token = checked(colleague.get("/api/current-user/token"))["token"]
    sift.set(LABEL_STUDIO_API_KEY=token).connect(project, window=10, audit_share=0)
    sift.serve()
    until(lambda: len(finished(sift, project)) > 1 and sift.rests(project))
    rows, versions = project.our_rows(), sift("versions", project, "--json")

    renewed = checked(colleague.post("/api/current-user/reset-token/"))["token"]
    assert "does not accept the token. Set LABEL_STUDIO_API_KEY" in until(lambda: sift.status(project)["last_error"])
    assert project.label_next(5) == sorted(rows, key=lambda task: rows[task]["score"])[:5]
    assert sift.stop() == 0
    assert f"run `labelsift pause {project}`" in sift.log.read_text()
    assert (project.our_rows(), sift("versions", project, "--json")) == (rows, versions)

    sift.set(LABEL_STUDIO_API_KEY=renewed).serve()
    until(lambda: (now := sift.status(project))["training_labels"] == 13 and not now["last_error"])
    until(lambda: sift.rests(project))
    assert sift.queue(project, 3) == project.label_next(3)
    assert sift.stop() == 0
    assert project.settings()[0] == "Sequential sampling"
    assert token not in sift.log.read_text()


def test_every_route_but_health_needs_its_own_secret(sift):
    sift.serve()
    schema = sift.http("GET", "/api/v1/openapi.json").json()
    admin = [
        (method, path.replace("{project_id}", "1"))
        for path, methods in schema["paths"].items()
        for method in methods
        if path != "/health"
    ]
    admin = [(method, re.sub(r"\{\w+\}", "1", path)) for method, path in admin] + [("GET", "/api/v1/openapi.json")]
    backend = [("POST", "/setup"), ("POST", "/predict"), ("POST", "/webhook"), ("POST", "/train"), ("GET", "/versions")]
    for routes, wrong in ((admin, "backend"), (backend, "admin")):
        for method, path in routes:
            assert {sift.http(method, path, {}, role).status_code for role in (None, wrong)} == {401}, path
    assert sift.http("PUT", "/api/v1/projects/1", {"options": {"k": "x" * 2**20}}).status_code == 413
    sizes = [sift.http("POST", "/predict", {"tasks": [], "": "x" * 2**n}, "backend").status_code for n in (21, 26)]
    assert sizes == [200, 413]
    assert sift.http("GET", "/docs", role=None).status_code == 404
    assert sift.http("POST", "/setup", {"access_token": "leak"}, "backend").json()["detail"].startswith("/setup needs")
    for role in ("admin", "backend"):
        assert (sift.home / "secrets" / role).stat().st_mode & 0o077 == 0
        assert sift.secret(role) not in sift.log.read_text()
    second = subprocess.run([sys.executable, "-m", "labelsift", "serve"], capture_output=True, text=True)
    assert (second.returncode, "already uses" in second.stderr) == (2, True)


def test_the_admin_api_runs_a_project(sift, studio):
    project = studio.image_project(40)
    sift.serve()
    path = f"/api/v1/projects/{project}"
    assert sift.http("GET", path).status_code == 404
    assert "no selector" in sift.http("PUT", path, {"options": {"selector": "best"}}).json()["detail"]
    assert sift.http("PUT", path, {"options": {"selector": "nns", "k": 3, "encoder": "gradients"}}).json()[
        "options"
    ] == {
        "selector": "nns",
        "nns.k": 3,
        "encoder": "gradients",
    }
    until(lambda: finished(sift, project))
    assert [line["id"] for line in sift.http("GET", f"{path}/queue?limit=5&offset=2").json()] == sift.queue(project)[
        2:7
    ]
    assert sift.http("POST", f"{path}/pause").json()["holds_queue"] is False
    assert sift.http("POST", f"{path}/cycles").status_code == 400
    assert sift.http("POST", f"{path}/resume").json()["holds_queue"] is True
    assert sift.http("DELETE", path).json()["state"] == "disconnected"


@pytest.mark.slow
def test_calls_are_answered_during_a_cycle_and_a_dead_worker_is_replaced(sift, studio):
    project = studio.image_project(300)
    sift.serve()
    sift.connect(project, schedule="off", window=10, image_size=112)
    until(lambda: sift.status(project)["phase"] == "encode")
    os.kill(int(re.search(r"Worker (\d+) started", sift.log.read_text())[1]), signal.SIGKILL)
    until(lambda: "worker died" in (sift.status(project)["last_error"] or ""))

    progress = until(
        lambda: (
            (status := sift.status(project))["phase"] == "encode" and status["progress"]["total"] and status["progress"]
        )
    )
    assert progress["total"] == 300
    worker = int(re.findall(r"Worker (\d+) started", sift.log.read_text())[-1])
    with closing(sqlite3.connect(sift.home / "labelsift.db", timeout=60)) as db:
        db.execute("BEGIN IMMEDIATE")  # so that the worker is not stopped in the middle of a write
        os.kill(worker, signal.SIGSTOP)  # the cycle now cannot end, so no answer can have waited for it
    training = {"action": "START_TRAINING", "project": {"id": project.id}}
    about = {"project": str(project), "schema": samples.config("image", "0123456789")}
    try:
        for _ in range(100):
            assert sift.http("POST", "/webhook", training, "backend").is_success
        assert sift.http("POST", "/setup", about, "backend").json()["model_version"]
        assert sift.http("POST", "/predict", about | {"tasks": [{"id": 1, "data": {}}]}, "backend").is_success
        assert sift.http("GET", "/health", role=None).json() == {"status": "UP"}
    finally:
        os.kill(worker, signal.SIGCONT)
    until(lambda: len(finished(sift, project)) >= 3 and sift.status(project)["next_cycle"] is None)
    assert [bool(cycle["error"]) for cycle in sift.cycles(project)] == [False, False, True]
    assert sift.status(project)["last_error"] is None

    if sys.platform == "linux":
        assert "libtorch" in Path(f"/proc/{worker}/maps").read_text()
        assert "libtorch" not in Path(f"/proc/{sift.server.pid}/maps").read_text()
