"""Projects that take long to read and encode."""

import time
from urllib.parse import unquote

import pytest

from labelsift_connectors.label_studio.costs import WriteCosts
from tests.support import internals, samples
from tests.support.faults import faulty, is_in_order
from tests.support.web import forward, web_server


@pytest.mark.parametrize("other_is_large", [False, True])
def test_a_first_read_and_encode_give_way_to_another_project(sift, studio, monkeypatch, other_is_large):
    large, small = studio.image_project(300), studio.image_project(5)
    sift.connect(small, encoder="gradients")
    if other_is_large:
        internals.limit(monkeypatch, large_for_a_turn=0, seconds_before_a_large_turn=0)
        small.add(samples.digit_uris(9)[5:])
        internals.read_changes(small)
    internals.connect_without_a_cycle(large, encoder="gradients", window=10)
    internals.request_cycle(small)
    internals.limit(monkeypatch, seconds_of_a_turn=0, tasks_in_a_page=200)
    turns = []

    def starting(project_id):
        counts = sift.status(large)["counts"]
        turns.append((project_id, counts["tasks"], counts["unread"]))

    assert internals.take_a_workers_turn(monkeypatch, starting=starting, ended=lambda: internals.request_cycle(small))
    assert turns == [(large.id, 0, 0), *((small.id, *n) for n in ((200, 200), (300, 300), (300, 172), (300, 44)))]
    assert sift.status(large)["holds_queue"]


def test_an_interrupted_encode_resumes_and_status_shows_the_time_left(sift, studio, monkeypatch):
    project, encoded, shown, now = studio.image_project(400), [], [], time.time

    def interrupted(encoder, contents):
        shown.append(internals.live_status(project)["progress"])
        if len(shown) == 3:
            raise MemoryError
        encoded.extend(contents)

    internals.connect_without_a_cycle(project, encoder="gradients", window=10)
    internals.before(monkeypatch, "gradients", interrupted)
    monkeypatch.setattr(time, "time", lambda: now() + 10 * len(encoded))  # a picture takes ten seconds
    assert "not enough memory" in sift.attempt("cycle", project).err
    assert shown[-1] == {"done": 256, "total": 400, "seconds_left": pytest.approx(1440, rel=0.1)}
    sift("cycle", project)
    assert len(encoded) == len(sift.queue(project)) == 400


def test_labels_that_were_imported_count_towards_the_cost_of_an_import(sift, studio, warm):
    project = studio.text_project(5)
    project.add(samples.sentences(30)[5:], labelled=True)
    sift.connect(project)
    assert internals.recounted_by_an_import(project) == 25


def test_a_large_project_gets_a_queue_from_a_sample(sift, studio, monkeypatch):
    internals.limit(monkeypatch, first_sample=64)
    monkeypatch.setattr(WriteCosts, "favour_import", lambda *_: True)
    project = studio.image_project(200)
    windows = []

    def watch(request):
        if "import/predictions" in request.path:
            windows.append(internals.unread(project))
        return forward(studio, request)

    with web_server(watch) as (url, _):
        sift.set(LABEL_STUDIO_URL=url).connect(project, encoder="gradients", window=10)
    assert windows == [72, 0]


@pytest.mark.slow
def test_only_the_rows_that_may_change_are_read_until_something_is_amiss(sift, studio, monkeypatch, warm):
    internals.limit(monkeypatch, large_for_reading_rows=0)
    project = studio.text_project(150, labelled=9)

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
    internals.limit(monkeypatch, seconds_of_trust_in_rows=0)
    assert reads_all("cycle", project)
