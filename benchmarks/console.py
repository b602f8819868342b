"""Each console page at 5,000 and at 50,000 tasks. Pages read only our own state, so that is filled in directly.

A fifth of the tasks are labelled, a twentieth are flagged, and there has been a cycle for every hundred labels.
"""

import json
import time
from collections.abc import Iterator

import httpx
import numpy as np
from sqlalchemy import insert

from benchmarks.common import load, print_table
from benchmarks.studio import label_config, label_studio, server
from labelsift.evaluation.report import Figure, Point, Report
from labelsift.project.controls import find_control
from labelsift.project.installation import Installation
from labelsift.store.queue import replace_queue
from labelsift.store.secrets import secret
from labelsift.store.tables import Cycle, ModelVersion, Project, SecondLook, TargetState, Task
from labelsift_connectors.label_studio import local

PAGES = (
    "",
    "/queue",
    "/queue?page=20",
    "/noise",
    "/annotators",
    "/second-look",
    "/labels",
    "/finish",
    "/settings",
    "/history",
)
POINTS = 30  # of the curve, which has one for each version that is kept


def fill(installation: Installation, count: int) -> int:
    data = load("banking77/train.jsonl.gz")
    config, labelled = label_config("Text", data.labels), count // 5
    number = local.create_project(installation.client, f"{count} tasks", config, [{"item": data.texts[0]}])
    figure = Figure(metric="accuracy", value=0.8, low=0.7, high=0.9, n=100)
    reports = [
        Report(training_labels=labels, quality=figure, gain=figure).model_dump() for labels in range(0, labelled, 100)
    ]
    reports[-1]["curve"] = [Point(labels=labelled * n // POINTS, quality=figure).model_dump() for n in range(POINTS)]
    ours = {"project_id": number, "target": (control := find_control(config)).target}
    said = {"answers": json.dumps({control.target: [data.labels[0], 0.5, 1]}), "reason": "a reason", "score": 0.5}
    task = {"votes": {}, "skips": 0, "cohort": 0, "fresh": True}
    rows = {
        Task: [
            task | {"id": n, "answered": n < labelled, "key": f"{n:032}", "inputs": [data.texts[n % len(data)]]}
            for n in range(count)
        ],
        Cycle: [{"started": time.time(), "finished": time.time(), "report": report} for report in reports],
        ModelVersion: [
            {"at": 0, "trained_from": "", "settings": {}, "label_count": 0, "complete": True, "labels": {}}
            for _ in reports
        ],
        SecondLook: [
            {"rank": n, "task_id": n, "score": 1, "label": "one", "reason": "a reason"} for n in range(labelled // 20)
        ],
    }
    with installation.store.session() as session:
        session.add(Project(id=number, salt="", state="paused", label_config=config))
        session.add(
            TargetState(project_id=number, name=control.target, kind=control.kind, position=0, report=reports[-1])
        )
        session.flush()
        for table, values in rows.items():
            session.connection().execute(insert(table), [ours | row for row in values])
        said |= {"audit": False, "selector": "coverage"}
        flags = {n: "neighbours" * (n > 0.95 * count) for n in range(labelled, count)}
        replace_queue(session, number, [said | {"task_id": n, "flag": flag} for n, flag in flags.items()])
    return number


def rows() -> Iterator[list[object]]:
    with label_studio() as installation, server() as url, httpx.Client(base_url=url) as admin:
        admin.post("/sign-in", data={"secret": secret(installation.settings, "admin")})

        def took(*paths: str) -> np.ndarray:
            times = [[admin.get(path).raise_for_status().elapsed.total_seconds() for path in paths] for _ in range(30)]
            return 1000 * np.median(times, axis=0)

        small = fill(installation, 5000)
        [alone] = took("/")
        large = fill(installation, 50_000)
        yield ["projects (the second has both)", alone, (both := took("/")[0]), both / alone]
        for page in (*PAGES, "/curve.svg"):
            few, many = took(f"/projects/{small}{page}", f"/projects/{large}{page}")
            yield [page.lstrip("/") or "overview", few, many, many / few]


if __name__ == "__main__":
    print_table(["Page", "5,000 tasks, ms", "50,000 tasks, ms", "Ratio"], rows())
