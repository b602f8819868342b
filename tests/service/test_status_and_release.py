import pytest

from labelsift.core import InputError
from labelsift.service import noise, status
from labelsift.store.tables import Cycle, Project, TargetState, Task
from tests.support.mirror import MirroredProject


def test_status_names_the_selector_that_really_ranks():
    project = MirroredProject.of_digits(60, selector="nns", audit_share=0)
    before = project.status()
    assert (before.selector, before.ranked_by, before.tasks_read, before.control) == ("nns", None, False, "label")
    unlabelled = project.cycle()
    assert (unlabelled.selector, unlabelled.ranked_by, unlabelled.tasks_read) == ("nns", "coverage", True)
    project.label(range(1, 41))
    assert project.cycle().ranked_by == "nns"


def test_a_stored_target_that_cannot_be_reached_opens_and_is_named():
    project = MirroredProject.of_digits(3, target=90)
    project.change(window=20)
    assert project.status().notes == ["target=90 is not valid: accuracy is a share from 0 to 1, so give 0.9 for 90%."]


def test_the_curve_does_not_join_audit_tasks_to_a_test_file():
    project = MirroredProject.of_digits(3)
    [target] = project.store.targets(1)
    with project.store.session() as session:
        for labels, measured_on in ((10, "audit"), (20, "test"), (30, "test")):
            quality = {"metric": "accuracy", "value": 0.5, "low": 0.4, "high": 0.6, "n": 50}
            report = {"training_labels": labels, "measured_on": measured_on, "quality": quality}
            session.add(Cycle(project_id=1, started=0, target=target.name, report=report))
        session.get(TargetState, (1, target.name)).report = report
    assert [point.labels for point in status.curve(project.installation, 1)] == [20, 30]


def test_a_release_leaves_out_what_is_gone_and_can_be_undone():
    project = MirroredProject.of_digits(3)

    def released():
        with project.store.session() as session:
            return [task for task in (1, 2, 3) if session.get(Task, (1, task)).released is not None]

    done = noise.release(project.installation, 1, [3, 77, 1, 3])
    assert (done.released, done.tasks, done.missing, released()) == (2, [1, 3], [77], [1, 3])
    with pytest.raises(InputError, match="no tasks 77, 78"):
        noise.release(project.installation, 1, [78, 77])

    with project.store.changing(Project, 1) as stored:
        stored.due_at = None
    assert noise.undo_release(project.installation, 1, [2, 3]) == "The release of task 3 is undone."
    assert released() == [1]
    assert project.store.project(1).due_at is not None
