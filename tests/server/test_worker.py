"""A project that is removed or paused while the worker has it in hand holds up no other."""

import pytest
from sqlalchemy.exc import OperationalError

from labelsift.core import InputError
from labelsift.cycle import preview
from labelsift.cycle.run import run_cycle
from labelsift.cycle.tune import tune
from labelsift.server import worker
from labelsift.store.tables import Project
from tests.support.mirror import MirroredProject


class IdleError(Exception):
    """Ends the worker's loop."""


@pytest.fixture
def project():
    project = MirroredProject.of_digits(3)
    project.store.request_cycle(1)
    return project


def remove(store):
    store.delete_project(1)


def pause(store):
    with store.changing(Project, 1) as stored:
        stored.state = "paused"


def waits_until_idle(project, monkeypatch):
    """How often the worker waited for a state folder that it could not write."""
    waits = []

    def sleep(seconds):
        if seconds == worker.IDLE_SECONDS or len(waits) > 2:
            raise IdleError
        waits.append(seconds)

    monkeypatch.setattr(worker.time, "sleep", sleep)
    with pytest.raises(IdleError):
        worker.Worker(project.installation).run()
    return len(waits)


@pytest.mark.parametrize("run", [run_cycle, tune])
@pytest.mark.parametrize(("change", "words"), [(remove, "is not connected"), (pause, "is paused")])
def test_work_that_waited_for_its_lock_sees_what_became_of_the_project(project, monkeypatch, run, change, words):
    lock = project.store.lock
    monkeypatch.setattr(project.store, "lock", lambda *given: (change(project.store), lock(*given))[1])
    with pytest.raises(InputError, match=words):
        run(project.installation, 1)


def test_no_retry_is_owed_to_a_project_that_has_been_removed(project, monkeypatch):
    def failing(*_):
        remove(project.store)
        raise OperationalError("UPDATE", None, Exception("database is locked"))

    monkeypatch.setattr(worker, "run_cycle", failing)
    assert waits_until_idle(project, monkeypatch) == 1


def test_a_project_may_be_removed_before_or_during_its_preview(project, monkeypatch):
    with project.store.changing(Project, 1) as stored:
        stored.preview_options = {"selector": "random"}
    monkeypatch.setattr(preview, "_top", lambda _: remove(project.store))
    assert waits_until_idle(project, monkeypatch) == 0
    preview.make_preview(project.installation, 1)
    assert project.store.find(1) is None
