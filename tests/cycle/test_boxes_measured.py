"""What a cycle measures of boxes, and how it finds wrong pre-labels and wrong labels."""

import pytest

from labelsift.cycle import against_random
from labelsift.service.second_look import second_look
from labelsift_connectors.labels import as_boxes, of_boxes
from tests.support.mirror import MirroredProject

pytestmark = pytest.mark.slow
OTHER = {"disc": "square", "square": "disc"}


def without_first(label):
    return of_boxes(as_boxes(label)[1:])


def first_renamed(label):
    first, *rest = as_boxes(label)
    return of_boxes([first._replace(name=OTHER[first.name]), *rest])


def test_wrong_prelabels_come_first_and_gain_is_counted_from_them_by_class():
    project = MirroredProject.of_shapes(130, audit_share=0.25, screen=False)
    wrong = {task for task in project.truth if task % 4 == 0}
    said = {task: first_renamed(label) if task in wrong else label for task, label in project.truth.items()}
    project.prelabel({task: (answer, None) for task, answer in said.items()})
    project.cycle()
    project.label(range(1, 71))
    status = project.cycle()
    assert (status.selector, status.gain_over) == ("errors", "prelabels")
    assert [one.metric for one in (status.quality, status.other_metrics[0].quality)] == ["map50", "map50-95"]
    assert status.gain.value == pytest.approx(status.quality.value - status.prelabels.value)
    assert status.gain.value > 0.05
    by_class = [one.other_metrics[0] for one in status.classes]
    assert sum(one.quality.value for one in by_class) / 2 == pytest.approx(status.quality.value)
    assert sum(one.gain.value for one in by_class) / 2 == pytest.approx(status.gain.value)
    tested = [int(line.id) for line in project.queue() if "the pre-label says" in line.reason]
    assert len(wrong.intersection(tested[:8])) >= 7


def test_second_look_says_which_box_is_missed_or_misnamed():
    project = MirroredProject.of_shapes(60, audit_share=0, screen=False)
    faults = {7: without_first, 23: first_renamed}
    project.label(range(1, 56), lambda task: faults.get(task, str)(project.truth[task]))
    project.cycle()
    found = {one.task_id: one for one in second_look(project.installation, 1, 2)}
    assert {task: one.reason.partition(":")[0] for task, one in found.items()} == {7: "missed", 23: "misnamed"}
    kind = project.encoded().target.kind
    assert all(kind.credit([one.suggested], [project.truth[task]]) == 1 for task, one in found.items())


def test_the_comparison_of_labels_is_not_refitted_in_every_cycle(monkeypatch):
    project = MirroredProject.of_shapes(90, audit_share=0.5, screen=False)
    project.cycle()
    project.label_next(72)
    first = project.cycle().against_random.learning
    assert first.random.metric == "map50"
    project.label_next(4)
    monkeypatch.setattr(against_random, "equal_labels", lambda *given, **named: pytest.fail("It was refitted."))
    assert project.cycle().against_random.learning == first
