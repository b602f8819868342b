"""Label Studio makes some of its calls inside a Submit, so none may wait for us."""

import sqlite3
from contextlib import closing

import anyio.to_thread
import pytest
from fastapi.testclient import TestClient

from labelsift.store.secrets import secret
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.protocol import TrainingCalls
from tests.support import internals, samples
from tests.support.product import until

CONFIG = samples.config("text", "ab")


@pytest.fixture
def store():
    store = internals.installation().store
    with store.session() as session:
        session.add(Project(id=1, salt="", created=5, backend_url="http://testserver/"))
        session.add(Project(id=3, salt="", state="paused"))
    return store


@pytest.fixture
def http(store):
    headers = {"Authorization": f"Bearer {secret(internals.installation().settings, 'backend')}"}
    with TestClient(internals.app_without_worker(), headers=headers) as http:
        yield http


def training(count=0, every=0, skips=0, project=1):
    counts = {"total_annotations_number": count, "skipped_annotations_number": skips}
    return {"action": "START_TRAINING", "project": {"id": project, "min_annotations_to_start_training": every} | counts}


def test_calls_are_answered_while_the_store_is_locked_and_pages_hold_every_thread(http, store):
    def take_every_thread():
        limiter = anyio.to_thread.current_default_thread_limiter()
        for page in range(int(limiter.total_tokens)):
            limiter.acquire_on_behalf_of_nowait(page)

    http.portal.call(take_every_thread)
    calls = [
        ("/setup", {"project": "1.5", "schema": CONFIG}),
        ("/setup", {"project": "2.5", "schema": CONFIG}),
        ("/predict", {"project": "1.5", "tasks": [{"id": 1}]}),
        ("/webhook", {"action": "ANNOTATION_CREATED", "project": {"id": 1}}),
        ("/webhook", training()),
        ("/train", {"project": "1.5"}),
    ]
    with store.lock("options"), closing(sqlite3.connect(store.home / "labelsift.db")) as database:
        database.execute("BEGIN IMMEDIATE")
        assert [http.post(path, json=body).status_code for path, body in calls] == [200] * len(calls)
        assert http.get("/health").is_success
        assert (store.find(2), store.project(1).due_at) == (None, None)
    until(lambda: store.find(2) and store.project(1).due_at)


def test_what_cannot_be_done_is_still_refused(http, store):
    fixed = CONFIG.replace("$item", "The same for all")
    assert "shows no field" in http.post("/setup", json={"project": "2.5", "schema": fixed}).json()["detail"]
    assert store.find(2) is None
    assert [http.post("/webhook", json=training(project=number)).status_code for number in (2, 3)] == [404, 400]


def test_the_button_is_told_from_training_on_submit():
    calls = TrainingCalls()
    counts = [(7, 1), (8, 1), (9, 1), (9, 1, 1), (9, 1, 1), (20, 0), (20, 1), (25, 5), (27, 5)]
    assert [calls.is_for_a_label(training(*one)) for one in counts] == [1, 1, 1, 1, 0, 0, 0, 1, 0]
