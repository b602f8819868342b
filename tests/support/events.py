"""What admins do to a project in Label Studio, and what Label Studio then holds."""

import sqlite3
from collections import Counter
from contextlib import closing


def act(project, action, **body):
    """A Data Manager action on all tasks, or on `selectedItems`."""
    body = {"selectedItems": {"all": True, "excluded": []}} | body
    return project.studio.call("POST", "dm/actions/", body, id=action, project=project.id)


def rename_in_bulk(project, old, new):
    body = {"project": project.id, "old_label": [old], "new_label": [new]}
    return project.studio.call("POST", "labels/bulk", body)["annotations_updated"]


def back_up(studio):
    """The copy lives in memory. Restoring it takes every project of that Label Studio back."""
    with closing(_database(studio)) as live:
        live.backup(copy := sqlite3.connect(":memory:"))
    return copy


def restore(studio, copy):
    with closing(_database(studio)) as live:
        copy.backup(live)


def _database(studio):
    return sqlite3.connect(studio.folder / "label_studio.sqlite3", timeout=60)


def annotations(project):
    """By task, from the export and so not by the route that labelsift reads."""
    tasks = project.studio.call("GET", f"projects/{project.id}/export", exportType="JSON", download_all_tasks="true")
    return {task["id"]: task for task in tasks}


def labels(tasks):
    """The class that most annotators last gave each task, worked out apart from the product's own rules."""
    agreed = {}
    for number, task in tasks.items():
        made = sorted((one for one in task["annotations"] if not one["was_cancelled"]), key=lambda one: one["id"])
        last = {one["completed_by"]: one["result"][0]["value"]["choices"][0] for one in made if one["result"]}
        counts = [*Counter(last.values()).most_common(2), (None, 0)]
        if last and counts[0][1] > counts[1][1]:
            agreed[number] = counts[0][0]
    return agreed
