"""Label Studio and our own files let us down."""

import json
import re
import threading
import time

import httpx
import pytest

from tests.support import internals
from tests.support.faults import faulty, is_in_order
from tests.support.web import forward


@pytest.fixture
def project(sift, studio, warm):
    project = studio.text_project(60, labelled=8)
    sift.connect(project, window=12)
    return project


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((429, {"retry-after": "0"}, b""), "429"),
        ((500, {"content-type": "text/html"}, b"<h1>Server Error</h1>"), "500"),
        ((401, {"content-type": "application/json"}, b'{"detail": "Invalid token."}'), "LABEL_STUDIO_API_KEY"),
        ("hang", "did not finish answering"),
        ("another", "not the one that was connected"),
    ],
)
def test_the_last_good_queue_stays_and_retries_back_off(sift, studio, project, monkeypatch, reply, cause):
    def fault(request):
        if reply == "another":
            status, headers, body = forward(studio, request)
            return status, headers, re.sub(rb'"created_at": ?"20\d\d', b'"created_at":"2001', body)
        return over.wait() and (504, {}, b"") if reply == "hang" else reply

    rows, over = project.predictions(), threading.Event()
    project.label(list(project.truth)[8:12])
    with faulty(sift, studio) as proxy, monkeypatch.context() as patch:
        internals.limit(patch, timeout=httpx.Timeout(60, read=0.1 if reply == "hang" else 60), retry_pauses=(0, 0))
        proxy.fault = fault
        try:
            for wait in (5, 10, 20):
                started = time.time()
                assert cause in sift.attempt("cycle", project).err
                assert started <= internals.due_at(project) - wait <= time.time()
        finally:
            over.set()
        assert cause in sift.status(project)["last_error"]
        assert {request.command for request in proxy.seen} == {"GET"}
    assert project.predictions() == rows
    sift("cycle", project)
    assert sift.status(project)["last_error"] is None
    assert is_in_order(sift, project)


@pytest.mark.parametrize(
    "write", ["POST /api/predictions", "PATCH /api/predictions", "POST /api/dm/views", "PATCH /api/projects"]
)
def test_a_reply_lost_after_the_write_went_through(sift, studio, project, monkeypatch, write):
    internals.limit(monkeypatch, retry_pauses=())
    sift("pause", project)
    internals.resume_with_single_writes(project)
    project.label(list(project.truth)[8:20])
    with faulty(sift, studio) as proxy:
        proxy.fault = lambda request: (
            f"{request.command} {request.path}".startswith(write) and forward(studio, request) and (504, {}, b"")
        )
        assert "504" in sift.attempt("connect", project, "--selector", "entropy", "--set", "window=35").err
    sift("cycle", project)
    assert is_in_order(sift, project, 35)
    assert [view["data"]["title"] for view in studio.call("GET", "dm/views/", project=project.id)].count(
        "labelsift queue"
    ) == 1


def test_tasks_and_then_the_project_are_deleted_in_mid_cycle(sift, studio, project, monkeypatch):
    def delete_one_being_written(request):
        if request.command == "POST" and "predictions" in request.path:
            rows, proxy.fault = json.loads(request.body), None
            studio.call("DELETE", f"tasks/{(rows[0] if isinstance(rows, list) else rows)['task']}/")

    with faulty(sift, studio) as proxy:
        proxy.fault = delete_one_being_written
        sift.connect(project, selector="random", window=30)
        assert proxy.fault is None
    assert is_in_order(sift, project, 20)

    internals.before(monkeypatch, "select", lambda *_: studio.call("DELETE", f"projects/{project}/"))
    assert "if it was deleted" in sift.refusal("connect", project, "--selector", "gini")
    assert "no project" in sift.status(project)["last_error"]
    sift("disconnect", project)
    assert sift.status(project)["holds_queue"] is False


def test_damaged_and_deleted_files_are_made_again(sift, project):
    def confidences():
        """Texts that are encoded in other batches round a little differently."""
        return {(line["id"], line["predicted"]): float(line["confidence"]) for line in sift.table("queue", project)}

    before = confidences()
    for file in (sift.home / "cache").rglob("*.db"):
        data = bytearray(file.read_bytes())
        data[len(data) // 2 :: 1500] = bytes(len(data[len(data) // 2 :: 1500]))
        file.write_bytes(data)
    for damage in (lambda whole: whole[:99], lambda whole: whole[:-400] + bytes(400)):
        [head] = (sift.home / "models").rglob("head.safetensors")
        head.write_bytes(damage(head.read_bytes()))
        version = sift.status(project)["model_id"]
        assert "file or its encoder" in sift("cycle", project)
        assert sift.status(project)["model_id"] > version
    assert confidences() == pytest.approx(before, abs=5e-3)
    assert is_in_order(sift, project)
    (sift.home / "copy").mkdir()
    (sift.home / "copy/labelsift.db").write_bytes(b"not a database" * 100)
    assert "restore a backup" in sift.set(LABELSIFT_HOME=sift.home / "copy").refusal("status")
