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
from labelsift.installation import Installation
from labelsift.service import projects, status

TASKS, LABELS, CYCLES = 50_000, 100, 5


def first_cycles(here: Installation, project: Tickets) -> float:
    """Returns the share of tasks that were encoded when the first queue was live."""
    projects.connect(here, projects.plan_connect(here, project.id, {"after_labels": LABELS, "schedule": "off"}))
    run_cycle(here, project.id)
    assert status.status(here, project.id).holds_queue
    share = 1 - status.status(here, project.id).counts.unread / TASKS
    ours, kept = here.settings.cache / "arrays", HOME / "tickets" / "arrays"
    if kept.exists():  # from an earlier run, to save the wait
        shutil.rmtree(ours)
        shutil.copytree(kept, ours)
    projects.cycle_to_end(here, project.id)
    if not kept.exists():
        shutil.copytree(ours, kept)
    return share


def label(here: Installation, project: Tickets) -> None:
    for line in status.queue(here, project.id, LABELS):
        project.submit(here.client, int(line.id))


def served_cycle(here: Installation, project: Tickets) -> tuple[float, float, int]:
    """The seconds of the server's cycle, those from the last label to its end, and the window that it leaves."""
    while here.store.project(project.id).due_at or not (last := status.history(here, project.id, 1)[0]).finished:
        time.sleep(0.5)
    label(here, project)
    labelled = time.monotonic()
    while (cycle := status.history(here, project.id, 1)[0]).id == last.id or not cycle.finished:
        time.sleep(0.5)
    assert "select" in cycle.seconds and not cycle.error, cycle
    print(cycle.seconds, file=sys.stderr)
    seconds = (cycle.finished - cycle.started).total_seconds()
    return seconds, time.monotonic() - labelled, len(here.store.project(project.id).window)


def command(here: Installation, project: Tickets) -> tuple[float, int]:
    """The seconds of `labelsift cycle`, and how many writes Label Studio's log shows for it."""
    arguments, before = [sys.executable, "-m", "labelsift", "cycle", str(project.id)], writes_so_far(here)
    _, seconds = timed(lambda: subprocess.run(arguments, check=True, stdout=subprocess.DEVNULL))
    return seconds, writes_so_far(here) - before


def stored_blocks(here: Installation) -> int:
    files = (here.settings.cache / "arrays").glob("*.db")
    return sum(sqlite3.connect(file).execute("SELECT max(number) FROM blocks").fetchone()[0] for file in files)


def measure(title: str, labelled: int) -> list[object]:
    with label_studio() as here:
        project = Tickets(here.client, TASKS, labelled)
        share, before = first_cycles(here, project), stored_blocks(here)
        with server():
            served_cycle(here, project)  # the first loads libraries
            totals, waits, windows = np.transpose([served_cycle(here, project) for _ in range(CYCLES)])
        projects.resume(here, project.id)
        label(here, project)
        alone, written = command(here, project)
        assert written, "Label Studio's log shows no requests"
        idle, writes = command(here, project)
        encoded = stored_blocks(here) - before
        rows = [{"task": task, "model_version": "baseline", "score": 0.5, "result": []} for task in project.truth]
        _, baseline = timed(lambda: post(here.client, f"api/projects/{project.id}/import/predictions", json=rows))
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
