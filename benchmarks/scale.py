"""A real Label Studio with 50,000 text tasks: a cycle after 100 new labels, against importing a score for every
task.
"""

from collections.abc import Iterator

import httpx
import numpy as np
from sqlalchemy import func, select

from benchmarks.common import print_table, timed
from benchmarks.studio import Tickets, label_studio
from labelsift.cycle.run import run_cycle
from labelsift.installation import Installation
from labelsift.service import projects, status
from labelsift.store.tables import Task

TASKS = 50_000


def label(here: Installation, project: Tickets) -> None:
    for line in status.queue(here, project.id, 100):
        project.submit(here.client, int(line.id))


def measure(here: Installation, title: str, labelled: int) -> Iterator[list[object]]:
    project = Tickets(here.client, TASKS, labelled)
    projects.connect(here, projects.plan_connect(here, project.id, {}))
    _, first = timed(lambda: run_cycle(here, project.id))
    with here.store.session() as session:
        read = session.scalar(select(func.count(Task.key)).where(Task.project_id == project.id))
    print(
        f"{title}: the first queue is live after {first:.0f} s, with {read / TASKS:.1%} of the tasks encoded.",
        flush=True,
    )
    projects.cycle_to_end(here, project.id)

    cycles, encoded, writes = [], [], []
    for _ in range(4):
        label(here, project)
        run_cycle(here, project.id, lambda phase, done, total: encoded.append(total) if phase == "encode" else None)
        cycles.append(status.history(here, project.id, 1)[0].seconds)
    here.client._http.event_hooks["request"] = [lambda request: request.method == "GET" or writes.append(request)]
    _, idle = timed(lambda: run_cycle(here, project.id))
    here.client._http.event_hooks["request"] = []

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
        sum(encoded),
        f"{idle:.1f} s, {len(writes)}",
    ]


def rows() -> Iterator[list[object]]:
    with label_studio() as here:
        yield from measure(here, "early on", 0)
        yield from measure(here, "half labelled", TASKS // 2)


if __name__ == "__main__":
    header = ["Project", "Mean of 4 cycles (slowest), s", "By stage, s", "Full import, s", "Ratio", "Encoded again"]
    print_table([*header, "With no change: time, writes"], rows())
