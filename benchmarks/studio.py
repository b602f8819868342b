"""A Label Studio and a labelsift server of the benchmark's own, on loopback."""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from xml.sax.saxutils import quoteattr

import httpx
import numpy as np

from benchmarks.common import HOME, load
from labelsift.core.settings import Settings
from labelsift.project.controls import find_control
from labelsift.project.installation import Installation
from labelsift_connectors.label_studio import local
from labelsift_connectors.label_studio.client import Client
from labelsift_connectors.label_studio.costs import FAST_IMPORT
from labelsift_connectors.label_studio.tasks import task_ids

STUDIO = "studio"  # its folder, beside our state folder


@contextmanager
def label_studio(database: Mapping[str, str] | None = None, *, fast: bool = False) -> Iterator[Installation]:
    """On SQLite, unless `database` holds the variables of another. `fast` sets the fast-import flag."""
    environment = {**(database or {}), **({FAST_IMPORT: "true"} if fast else {})}
    with tempfile.TemporaryDirectory() as folder:
        login = {"email": "admin@example.com", "password": "benchmark-password", "token": "b" * 40}
        if not database:  # a first start takes a minute, so its folder is kept
            migrated = HOME / f"label-studio-{version('label-studio')}"
            if not (migrated / "ready").exists():
                (first := local.LocalLabelStudio(migrated, local.free_port(), **login)).start()
                first.stop()
                (migrated / "ready").touch()
            shutil.copytree(migrated, Path(folder, STUDIO))
        studio = local.LocalLabelStudio(Path(folder, STUDIO), local.free_port(), **login, environment=environment)
        studio.start()
        os.environ.update(
            LABEL_STUDIO_URL=studio.url,
            LABEL_STUDIO_API_KEY=studio.token,
            LABELSIFT_HOME=f"{folder}/home",
            LABELSIFT_FAST_IMPORT=str(fast),
        )
        try:
            yield Installation(Settings())
        finally:
            studio.stop()


def writes_so_far(installation: Installation) -> int:
    """By Label Studio's log, which has each line twice."""
    lines = set((installation.settings.home.with_name(STUDIO) / local.LOG).read_text().splitlines())
    return sum(bool(re.search(r'"(POST|PUT|PATCH|DELETE) /', line)) for line in lines)


@contextmanager
def server() -> Iterator[str]:
    """Yields its address."""
    port = local.free_port()
    with subprocess.Popen([sys.executable, "-m", "labelsift", "serve", "--port", str(port)]) as process:
        try:
            while process.poll() is None:
                try:
                    httpx.get(f"http://127.0.0.1:{port}/health")
                    break
                except httpx.TransportError:
                    time.sleep(0.3)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()


def post(client: Client, path: str, **body: object) -> None:
    """With the patience that a large import needs."""
    httpx.post(client.url + path, headers=client.headers(), timeout=3000, **body).raise_for_status()


def label_config(tag: str, labels: list[str]) -> str:
    choices = "".join(f"<Choice value={quoteattr(name)}/>" for name in sorted(set(labels)))
    return f'<View><{tag} name="item" value="$item"/><Choices name="label" toName="item">{choices}</Choices></View>'


class Tickets:
    """A project of any size from Banking77: each text comes back with other closing words, and keeps its label."""

    CLOSINGS = ("", " Thanks a lot.", " Please reply soon.", " This is urgent.", " Any help appreciated.")

    def __init__(self, client: Client, count: int, labelled: int = 0) -> None:
        data = load("banking77/train.jsonl.gz")
        config, order = label_config("Text", data.labels), np.random.default_rng(0).permutation(count)
        self.control, self.id = find_control(config), local.create_project(client, "Tickets", config, [])
        rows = [
            (number * len(data) // count if count < len(data) else number % len(data), number // len(data))
            for number in order
        ]
        tasks = [
            {
                "data": {"item": data.texts[row] + self.CLOSINGS[closing]},
                # Without a `lead_time`, an imported result that has our marks is a copy of a pre-fill, and no label.
                "annotations": [{"result": self.control.write(data.labels[row]), "lead_time": 3}] * (n < labelled),
            }
            for n, (row, closing) in enumerate(rows)
        ]
        post(client, f"api/projects/{self.id}/import", json=tasks)
        self.truth = dict(zip(sorted(task_ids(client, self.id)), (data.labels[row] for row, _ in rows), strict=True))

    def submit(self, client: Client, task_id: int) -> None:
        local.submit_label(client, task_id, self.control, self.truth[task_id])
