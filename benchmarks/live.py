"""The whole loop at full size on a real Label Studio, with a simulated annotator who replays the data's labels."""

import gzip
import json
import time
import zipfile
from collections.abc import Callable, Iterator
from pathlib import Path

import httpx

from benchmarks.common import data_file, print_table, timed
from benchmarks.studio import label_config, label_studio, post, server
from labelsift.project.controls import find_control
from labelsift.project.installation import Installation
from labelsift.service import projects, status
from labelsift.store.secrets import secret
from labelsift_connectors.label_studio import local
from labelsift_connectors.label_studio.tasks import task_ids


def banking(installation: Installation) -> tuple[int, str, list[str]]:
    with gzip.open(data_file("banking77/train.jsonl.gz"), "rt") as file:
        rows = [json.loads(line) for line in file]
    config = label_config("Text", labels := [row["label"] for row in rows])
    return (
        local.create_project(installation.client, "Banking77", config, [{"item": row["text"]} for row in rows]),
        config,
        labels,
    )


def flowers(installation: Installation) -> tuple[int, str, list[str]]:
    archive = zipfile.ZipFile(data_file("flowers/flowers.zip"))
    names = [name for name in archive.namelist() if name.endswith(".jpg")]
    config = label_config("Image", labels := [name.split("/")[-2] for name in names])
    project_id = local.create_project(installation.client, "Flowers", config, [])
    for start in range(0, len(names), 50):
        files = {name: (Path(name).name, archive.read(name)) for name in names[start : start + 50]}
        post(installation.client, f"api/projects/{project_id}/import", files=files)
    return project_id, config, labels


def run(
    installation: Installation, url: str, make: Callable[[Installation], tuple[int, str, list[str]]], count: int
) -> list[object]:
    project_id, config, labels = make(installation)
    truth = dict(zip(sorted(task_ids(installation.client, project_id)), labels, strict=True))
    headers, slowest = {"Authorization": f"Bearer {secret(installation.settings, 'backend')}"}, [0.0, 0.0]
    calls = httpx.Client(base_url=url, headers=headers)

    def wait(condition: Callable[[status.Status], object]) -> None:
        while not condition(now := status.status(installation, project_id)):
            assert not now.last_error, now.last_error
            event = {"action": "ANNOTATION_CREATED", "project": {"id": project_id}}
            for n, reply in enumerate((calls.get("/health"), calls.post("/webhook", json=event))):
                slowest[n] = max(slowest[n], reply.raise_for_status().elapsed.total_seconds())
            time.sleep(0.5)

    def idle(now: status.Status) -> bool:
        return now.phase == "idle" and installation.store.project(project_id).due_at is None

    projects.connect(installation, projects.plan_connect(installation, project_id, {}))
    _, first = timed(lambda: wait(lambda now: installation.store.project(project_id).predictions))
    _, rest = timed(lambda: wait(lambda now: not now.counts.unread and idle(now)))
    before = len(status.history(installation, project_id, 1000))
    for done in range(1, count + 1):
        task_id, _ = local.take_next_task(installation.client, project_id)
        local.submit_label(installation.client, task_id, find_control(config), truth[task_id])
        if done % 50 == 0:  # a person would take minutes over these, which is time for a cycle
            projects.request_cycle(installation, project_id)
            wait(idle)
    cycles = [
        cycle.seconds for cycle in status.history(installation, project_id, 1000)[:-before] if "select" in cycle.seconds
    ]
    writing = sum(seconds["publish"] for seconds in cycles) / len(cycles)
    whole = sum(sum(seconds.values()) for seconds in cycles) / len(cycles)
    now = status.status(installation, project_id)
    projects.pause(installation, project_id)
    assert now.quality and now.gain
    return [
        f"{make.__name__}, {len(truth):,}",
        f"{first:.0f} s",
        f"{first + rest:.0f} s",
        f"{whole:.1f} s ({writing:.1f} s)",
        f"{1000 * slowest[0]:.0f} ms, {1000 * slowest[1]:.0f} ms",
        f"{count} ({now.quality.n})",
        now.quality.level(),
        now.gain.change(),
    ]


def rows() -> Iterator[list[object]]:
    with label_studio() as installation, server() as url:
        for make, count in ((banking, 800), (flowers, 250)):
            yield run(installation, url, make, count)


if __name__ == "__main__":
    header = ["Tasks", "First queue", "All encoded", "Mean cycle (publishing)", "Slowest /health, /webhook"]
    print_table([*header, "Labels (audit)", "Audit accuracy", "Gain"], rows())
