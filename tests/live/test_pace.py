"""What a poll does with fast annotators, and with a project whose cycles fail."""

import time

import pytest

from labelsift_connectors.label_studio.costs import WriteCosts
from tests.support import internals
from tests.support.faults import faulty


@pytest.fixture
def polled(sift, studio, monkeypatch):
    """Makes a connected project, and a function that polls it."""

    def make(count=80, window=10, after_labels=5):
        project = studio.image_project(count)
        sift.connect(project, encoder="gradients", screen=False, window=window, after_labels=after_labels)
        return project, internals.manual_poll(monkeypatch, project)

    return make


def test_a_steady_pace_widens_the_window_though_a_cycle_is_always_due(polled):
    project, poll = polled()
    for _ in range(3):
        project.label_next(7)
        assert poll()
    assert internals.due_at(project) is not None
    assert len(internals.window(project)) > 10


def test_new_labels_do_not_cut_short_the_pause_after_a_failure(polled):
    project, poll = polled()
    internals.pretend_failures(project, 6, retry_at=(later := time.time() + 300))
    project.label_next(7)
    assert poll()
    assert internals.due_at(project) == later


def test_a_refill_is_brief_while_a_new_ranking_is_on_its_way(polled, monkeypatch):
    project, poll = polled()
    monkeypatch.setattr(WriteCosts, "affordable", lambda self, has_row, recounted, seconds: 5 * seconds)
    with internals.as_if_served():
        for _ in range(3):
            project.label_next(10)
            assert poll()
    assert len(internals.window(project)) < 40  # four polls' worth, which a long write would reach


@pytest.mark.parametrize(("after_labels", "refilled"), [(50, 30 + 20), (25, 2 * 20), (0, 4 * 20)])
def test_a_refill_ends_a_poll_after_the_label_that_brings_the_next_ranking(polled, monkeypatch, after_labels, refilled):
    project, poll = polled(120, window=30, after_labels=after_labels)
    monkeypatch.setattr(WriteCosts, "affordable", lambda self, has_row, recounted, seconds: len(has_row))
    with internals.as_if_served():
        project.label_next(20)
        assert poll()
    assert len(internals.window(project)) == refilled


def test_a_cycle_is_asked_for_after_the_refill_even_if_that_fails(polled, monkeypatch):
    project, poll = polled()
    due_meanwhile = []

    def failing(*_):
        due_meanwhile.append(internals.due_at(project))
        raise OSError("The connection was lost.")

    internals.before(monkeypatch, "publish", failing)
    project.label_next(7)
    assert not poll()
    assert due_meanwhile == [None]
    assert internals.due_at(project) is not None


@pytest.mark.parametrize(("refill", "gap"), [(1, 10), (6, 10), (20, 23)])
def test_a_long_refill_does_not_put_off_the_next_poll_beyond_a_short_rest(monkeypatch, refill, gap):
    assert internals.starts_of_two_polls(monkeypatch, every=10, lasting=refill) == [0, gap]


def test_no_task_comes_early_while_a_refill_gives_every_row_a_new_score(sift, studio, polled, monkeypatch):
    """Label Studio takes a task for open that we know as labelled, as also happens if its recount meets a Submit."""
    project, _ = polled(after_labels=0)
    queue, served = sift.queue(project), []
    first, *_ = [project.submit(task) for task in queue[:7]]
    internals.before(monkeypatch, "publish", lambda *_: studio.call("DELETE", f"annotations/{first}/"))

    def note_the_order(request):
        rows = project.our_rows()
        served.append(sorted(set(rows) - set(queue[:7]), key=lambda task: rows[task]["score"]))

    with faulty(sift, studio) as proxy:
        proxy.fault = note_the_order
        assert internals.manual_poll(monkeypatch, project)()
    note_the_order(None)
    assert len(served[0]) == 3 < len(served[-1])
    assert all(order == queue[7 : 7 + len(order)] for order in served)
