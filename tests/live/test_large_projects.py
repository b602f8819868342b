"""Projects that take long to read and encode."""

import time
from urllib.parse import unquote

import pytest

from labelsift.core.settings import load_settings
from labelsift.cycle import encode
from labelsift.cycle.run import run_cycle
from labelsift.media.image.gradients import GradientEncoder
from labelsift.project import publish
from labelsift.project.installation import Installation
from labelsift.project.publish import recount
from labelsift.project.sync import sync
from labelsift.server import worker
from labelsift.service import projects
from labelsift.service.status import status
from labelsift.store import known_scores
from labelsift.store.database import Store
from labelsift_connectors.label_studio import tasks
from labelsift_connectors.label_studio.costs import WriteCosts
from labelsift_connectors.label_studio.projects import read_project
from tests.support import samples
from tests.support.faults import faulty, is_in_order
from tests.support.web import forward, web_server


@pytest.mark.parametrize("other_is_large", [False, True])
def test_a_first_read_and_encode_give_way_to_another_project(sift, studio, monkeypatch, other_is_large):
    large, small = studio.image_project(300), studio.image_project(5)
    sift.connect(small, encoder="gradients")
    if other_is_large:
        monkeypatch.setattr(worker, "SAMPLE", 0)
        monkeypatch.setattr(worker, "LATER_SECONDS", 0)
        small.add(samples.digit_uris(9)[5:])
        sync(Installation(load_settings()), small.id)
    installation, turns = Installation(load_settings()), []
    projects.connect(
        installation, projects.plan_connect(installation, large.id, {"encoder": "gradients", "window": 10})
    )

    def watched(installation, project_id, progress):
        turns.append((project_id, *map(status(installation, large.id).counts.model_dump().get, ("tasks", "unread"))))
        run_cycle(installation, project_id, progress)
        installation.store.request_cycle(small.id)

    installation.store.request_cycle(small.id)
    monkeypatch.setattr(worker, "run_cycle", watched)
    monkeypatch.setattr(worker, "FAIR_SECONDS", 0)
    monkeypatch.setattr(tasks, "PAGE", 200)
    assert worker.Worker(installation).take_turn()
    assert turns == [(large.id, 0, 0), *((small.id, *n) for n in ((200, 200), (300, 300), (300, 172), (300, 44)))]
    assert status(installation, large.id).holds_queue


def test_an_interrupted_encode_resumes_and_status_shows_the_time_left(sift, studio, monkeypatch):
    project, encoded, shown, real = studio.image_project(400), [], [], GradientEncoder.__call__

    def interrupted(self, contents):
        time.sleep(1.1)  # progress is stored once a second
        shown.append(status(Installation(load_settings()), project.id).progress)
        if len(shown) == 3:
            raise MemoryError
        encoded.extend(contents)
        return real(self, contents)

    installation = Installation(load_settings())
    projects.connect(
        installation, projects.plan_connect(installation, project.id, {"encoder": "gradients", "window": 10})
    )
    monkeypatch.setattr(GradientEncoder, "__call__", interrupted)
    assert "not enough memory" in sift.attempt("cycle", project).err
    assert (shown[-1].done, shown[-1].total, shown[-1].seconds_left > 1) == (256, 400, True)
    sift("cycle", project)
    assert len(encoded) == len(sift.queue(project)) == 400


def test_labels_that_were_imported_count_towards_the_cost_of_an_import(sift, studio):
    project = studio.text_project(5)
    project.add(samples.sentences(30)[5:], labelled=True)
    sift.connect(project)
    installation = Installation(load_settings())
    assert recount(installation, read_project(installation.client, project.id)) == 25


def test_a_large_project_gets_a_queue_from_a_sample(sift, studio, monkeypatch):
    monkeypatch.setattr(encode, "SAMPLE", 64)
    monkeypatch.setattr(WriteCosts, "favour_import", lambda *_: True)
    project = studio.image_project(200)
    windows = []

    def watch(request):
        if "import/predictions" in request.path:
            windows.append(
                len(list(Store(sift.home).engine.connect().exec_driver_sql("SELECT id FROM tasks WHERE key IS NULL")))
            )
        return forward(studio, request)

    with web_server(watch) as (url, _):
        sift.set(LABEL_STUDIO_URL=url).connect(project, window=10)
    assert windows == [72, 0]


def test_only_the_rows_that_may_change_are_read_until_something_is_amiss(sift, studio, monkeypatch):
    monkeypatch.setattr(publish, "LARGE", 0)
    project = studio.text_project(150)
    project.label(list(project.truth)[:9])

    def reads_all(*arguments):
        with faulty(sift, studio) as proxy:
            sift(*arguments)
        assert is_in_order(sift, project, 10)
        return any("tasks:total_predictions" in unquote(request.path) for request in proxy.seen)

    assert reads_all("connect", project, "--set", "window=10")
    for _ in range(3):
        project.label_next(4)
        project.submit(skipped := sift.queue(project)[1], was_cancelled=True)
        assert not reads_all("cycle", project)
        assert project.our_rows()[skipped]["score"] == 1
    rows, queue = project.our_rows(), sift.queue(project)
    studio.call("PATCH", f"predictions/{rows[queue[0]]['id']}/", {"score": 0.99})
    assert reads_all("cycle", project)
    studio.call("PATCH", f"predictions/{rows[skipped]['id']}/", {"score": 0.01})
    monkeypatch.setattr(known_scores, "TRUSTED_SECONDS", 0)
    assert reads_all("cycle", project)
