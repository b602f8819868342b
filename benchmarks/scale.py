"""A real Label Studio with 50,000 texts: a cycle after 100 new labels, against importing a score for every task."""

import shutil
import sqlite3
import subprocess
import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.common import HOME, print_table, timed
from benchmarks.studio import Tickets, label_studio, post, server, writes_so_far
from labelsift.cycle.run import run_cycle
from labelsift.project.installation import Installation
from labelsift.service import projects, status

TASKS, LABELS, CYCLES = 50_000, 100, 5


def first_cycles(installation: Installation, project: Tickets) -> float:
    """Returns the share of tasks that were encoded when the first queue was live."""
    projects.connect(
        installation, projects.plan_connect(installation, project.id, {"after_labels": LABELS, "schedule": "off"})
    )
    run_cycle(installation, project.id)
    assert status.status(installation, project.id).holds_queue
    share = 1 - status.status(installation, project.id).counts.unread / TASKS
    ours, kept = installation.settings.cache / "arrays", HOME / "tickets" / "arrays"
    if kept.exists():  # from an earlier run, to save the wait
        shutil.rmtree(ours)
        shutil.copytree(kept, ours)
    projects.cycle_to_end(installation, project.id)
    if not kept.exists():
        shutil.copytree(ours, kept)
    return share


def label(installation: Installation, project: Tickets) -> None:
    for line in status.queue(installation, project.id, LABELS):
        project.submit(installation.client, int(line.id))


def served_cycle(installation: Installation, project: Tickets) -> tuple[float, float, int]:
    """The seconds of the server's cycle, those from the last label to its end, and the window that it leaves."""
    while (
        installation.store.project(project.id).due_at
        or not (last := status.history(installation, project.id, 1)[0]).finished
    ):
        time.sleep(0.5)
    label(installation, project)
    labelled = time.monotonic()
    while (cycle := status.history(installation, project.id, 1)[0]).id == last.id or not cycle.finished:
        time.sleep(0.5)
    assert "select" in cycle.seconds and not cycle.error, cycle
    print(cycle.seconds, file=sys.stderr)
    seconds = (cycle.finished - cycle.started).total_seconds()
    return seconds, time.monotonic() - labelled, len(installation.store.project(project.id).window)


def command(installation: Installation, project: Tickets) -> tuple[float, int]:
    """The seconds of `labelsift cycle`, and how many writes Label Studio's log shows for it."""
    arguments, before = [sys.executable, "-m", "labelsift", "cycle", str(project.id)], writes_so_far(installation)
    _, seconds = timed(lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL))
    return seconds, writes_so_far(installation) - before


def stored_blocks(installation: Installation) -> int:
    files = (installation.settings.cache / "arrays").glob("*.db")
    return sum(sqlite3.connect(file).execute("SELECT max(number) FROM blocks").fetchone()[0] for file in files)


def measure(title: str, labelled: int) -> list[object]:
    with label_studio() as installation:
        project = Tickets(installation.client, TASKS, labelled)
        share, before = first_cycles(installation, project), stored_blocks(installation)
        learned = status.history(installation, project.id, 1)[0].report
        assert learned and learned.training_labels >= 0.9 * labelled, "the imported annotations were not read as labels"
        with server():
            served_cycle(installation, project)  # the first loads libraries
            totals, waits, windows = np.transpose([served_cycle(installation, project) for _ in range(CYCLES)])
        projects.resume(installation, project.id)
        label(installation, project)
        alone, written = command(installation, project)
        assert written, "Label Studio's log shows no requests"
        idle, writes = command(installation, project)
        encoded = stored_blocks(installation) - before
        rows = [{"task": task, "model_version": "baseline", "score": 0.5, "result": []} for task in project.truth]
        _, baseline = timed(
            lambda: post(installation.client, f"api/projects/{project.id}/import/predictions", json=rows)
        )
    return [
        title,
        f"{baseline:.0f} s",
        f"{np.mean(totals):.1f} s ({max(totals):.1f} s)",
        np.mean(totals) / baseline,
        f"{np.mean(waits):.0f} s",
        round(np.mean(windows)),
        f"{alone:.0f} s, {alone / baseline:.2f}",
        encoded,
        f"{idle:.0f} s, {writes}",
        f"{share:.1%}",
    ]


def rows() -> Iterator[list[object]]:
    yield measure("early on", 0)
    yield measure("half labelled", TASKS // 2)


if __name__ == "__main__":
    header = [
        "Project",
        "Full import",
        "Mean cycle (slowest)",
        "Ratio",
        "From the last label",
        "Window",
        "With no server",
        "Encoded again",
    ]
    print_table([*header, "With no change: time, writes", "Encoded at first queue"], rows())
