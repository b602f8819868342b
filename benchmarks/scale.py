"""A real Label Studio with 50,000 text tasks: a cycle after 100 new labels, against importing a score for every
task.
"""

import shutil
import sqlite3
from collections.abc import Iterator
from datetime import UTC, datetime

import httpx
import numpy as np

from benchmarks.common import HOME, print_table, timed
from benchmarks.studio import Tickets, label_studio
from labelsift.cycle.run import run_cycle
from labelsift.installation import Installation
from labelsift.service import projects, status
from labelsift_connectors.label_studio.tasks import changed_tasks

TASKS = 50_000


def label(here: Installation, project: Tickets) -> None:
    for line in status.queue(here, project.id, 100):
        project.submit(here.client, int(line.id))


def cycle(here: Installation, project: Tickets) -> dict[str, float]:
    run_cycle(here, project.id)
    return status.history(here, project.id, 1)[0].seconds


def stored_arrays(here: Installation) -> int:
    files = (here.settings.cache / "arrays").glob("*.db")
    return sum(sqlite3.connect(file).execute("SELECT max(rowid) FROM cells").fetchone()[0] for file in files)


def measure(here: Installation, title: str, labelled: int) -> Iterator[list[object]]:
    project, arrays = (
        Tickets(here.client, TASKS, labelled),
        (here.settings.cache / "arrays", HOME / "tickets" / "arrays"),
    )
    projects.connect(here, projects.plan_connect(here, project.id, {}))
    cycle(here, project)
    read = TASKS - status.status(here, project.id).counts.unread
    print(f"{title}: the first queue is live with {read / TASKS:.1%} of the tasks encoded.", flush=True)
    if arrays[1].exists():  # from an earlier run, to save the wait
        shutil.rmtree(arrays[0])
        shutil.copytree(arrays[1], arrays[0])
    projects.cycle_to_end(here, project.id)
    if not arrays[1].exists():
        shutil.copytree(*arrays)
    cycles, before = [], stored_arrays(here)
    for _ in range(4):
        label(here, project)
        cycles.append(cycle(here, project))
    encoded, since = stored_arrays(here) - before, datetime.now(UTC)
    idle = sum(cycle(here, project).values())
    writes = sum(map(len, changed_tasks(here.client, project.id, project.control, since)))

    rows = [{"task": task, "model_version": "baseline", "score": 0.5, "result": []} for task in project.truth]
    address, headers = (
        f"{here.client.url}api/projects/{project.id}/import/predictions",
        {"Authorization": here.client.authorization()},
    )
    _, baseline = timed(lambda: httpx.post(address, json=rows, headers=headers, timeout=3000).raise_for_status())
    totals = [sum(seconds.values()) for seconds in cycles]
    stages = ", ".join(f"{stage} {np.mean([seconds[stage] for seconds in cycles]):.1f}" for stage in cycles[0])
    yield [
        title,
        f"{np.mean(totals):.1f} ({max(totals):.1f})",
        stages,
        baseline,
        np.mean(totals) / baseline,
        encoded,
        f"{idle:.1f} s, {writes}",
    ]


def rows() -> Iterator[list[object]]:
    with label_studio() as here:
        here.serving = True  # as under a server, whose refills between cycles are not timed here
        yield from measure(here, "early on", 0)
        yield from measure(here, "half labelled", TASKS // 2)


if __name__ == "__main__":
    header = ["Project", "Mean of 4 cycles (slowest), s", "By stage, s", "Full import, s", "Ratio", "Encoded again"]
    print_table([*header, "With no change: time, tasks written to"], rows())
