"""What a poll does with fast annotators, and with a project whose cycles fail."""

import time
from types import SimpleNamespace

import pytest

from labelsift.core.settings import load_settings
from labelsift.project import publish
from labelsift.project.installation import Installation
from labelsift.server.poller import Poller
from labelsift_connectors.label_studio.costs import WriteCosts


@pytest.fixture
def poller(sift, studio, monkeypatch):
    """With no thread, so that the test says when it polls."""
    monkeypatch.setattr(Poller, "_run", lambda self: None)
    project = studio.text_project(80)
    sift.connect(project, window=10, after_labels=5)
    installation = Installation(load_settings())
    return installation, project, Poller(installation, project.id)._poll_and_record


def test_a_steady_pace_widens_the_window_though_a_cycle_is_always_due(poller):
    installation, project, poll = poller
    for _ in range(3):
        project.label_next(7)
        assert poll()
    now = installation.store.project(project.id)
    assert now.due_at is not None
    assert len(now.window) > 10


def test_new_labels_do_not_cut_short_the_pause_after_a_failure(poller):
    installation, project, poll = poller
    installation.store.update(project.id, failures=6, due_at=(later := time.time() + 300))
    project.label_next(7)
    assert poll()
    assert installation.store.project(project.id).due_at == later


def test_a_refill_is_brief_while_a_new_ranking_is_on_its_way(poller, monkeypatch):
    installation, project, poll = poller
    monkeypatch.setattr(WriteCosts, "affordable", lambda self, has_row, recounted, seconds: 5 * seconds)
    with installation.store.lock("server"):
        for _ in range(3):
            project.label_next(10)
            assert poll()
    assert len(installation.store.project(project.id).window) < 40  # four polls' worth, which a long write would reach


@pytest.mark.parametrize(("after_labels", "refilled"), [(50, 30 + 20), (25, 2 * 20), (0, 4 * 20)])
def test_a_refill_ends_a_poll_after_the_label_that_brings_the_next_ranking(
    sift, studio, monkeypatch, after_labels, refilled
):
    monkeypatch.setattr(Poller, "_run", lambda self: None)
    project = studio.text_project(120)
    sift.connect(project, window=30, after_labels=after_labels)
    installation = Installation(load_settings())
    poll = Poller(installation, project.id)._poll_and_record
    monkeypatch.setattr(WriteCosts, "affordable", lambda self, has_row, recounted, seconds: len(has_row))
    with installation.store.lock("server"):
        project.label_next(20)
        assert poll()
    assert len(installation.store.project(project.id).window) == refilled


def test_a_cycle_is_asked_for_after_the_refill_even_if_that_fails(poller, monkeypatch):
    installation, project, poll = poller
    due_meanwhile = []

    def failing(*_, **__):
        due_meanwhile.append(installation.store.project(project.id).due_at)
        raise OSError("The connection was lost.")

    monkeypatch.setattr(publish, "publish", failing)
    project.label_next(7)
    assert not poll()
    assert due_meanwhile == [None]
    assert installation.store.project(project.id).due_at is not None


@pytest.mark.parametrize(("refill", "gap"), [(1, 10), (6, 10), (20, 23)])
def test_a_long_refill_does_not_put_off_the_next_poll_beyond_a_short_rest(monkeypatch, refill, gap):
    clock, starts, run = [0], [], Poller._run
    monkeypatch.setattr(Poller, "_run", lambda self: None)
    poller = Poller(SimpleNamespace(settings=SimpleNamespace(poll_seconds=10)), 1)
    monkeypatch.setattr("labelsift.server.poller.time", SimpleNamespace(monotonic=lambda: sum(clock)))
    poller._woken.wait = poller._stopped.wait = clock.append
    poller._stopped.is_set = lambda: len(starts) == 2
    poller._poll_and_record = lambda: starts.append(sum(clock)) or clock.append(refill) or True
    run(poller)
    assert starts == [0, gap]
