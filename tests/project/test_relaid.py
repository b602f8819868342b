"""A task whose inputs change with the label config is still the same task."""

from dataclasses import replace

import pytest

from labelsift.project.controls import controls_of
from labelsift.project.mirror import Mirror
from labelsift.store.tables import Task
from labelsift_connectors.label_studio.tasks import parse_task
from tests.support.mirror import MirroredProject


@pytest.mark.parametrize(
    ("relaid", "before", "after", "kept"),
    [(True, 5, 5, True), (True, 0, 5, True), (True, 5, 6, False), (False, 5, 5, False)],
)
def test_its_key_is_kept_unless_its_data_was_edited(relaid, before, after, kept):
    project = MirroredProject.of_digits(1)
    with project.store.changing(Task, 1, 1) as task:
        task.key, task.stamp = "old", before
    stored = project.store.project(1)
    new = replace(parse_task(project.tasks[1], controls_of(stored)), inputs=["one", "two"], stamp=after)
    Mirror(project.store, stored, relaid=relaid).save([new])
    with project.store.changing(Task, 1, 1) as task:
        assert (task.key, task.tries, task.inputs) == (*(("old", 1) if kept else (None, 0)), ["one", "two"])
