"""Five simulated annotators on 5,000 tasks: their Submit times through ten cycles, and without labelsift.

The baseline is taken both before and after, since a machine's speed drifts.
With `postgresql` as an argument, Label Studio gets a PostgreSQL server of its own; that needs `initdb` on PATH.
With `fast-import`, it runs with that flag, as in deploy/compose.yaml.
"""

import json
import operator
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext

import httpx
import numpy as np
from sqlalchemy import select

from benchmarks.common import print_table
from benchmarks.studio import Tickets, label_studio, server
from labelsift.installation import Installation
from labelsift.service import projects, status
from labelsift.store.tables import Project
from labelsift_connectors.label_studio.local import free_port

TASKS, PEOPLE, CYCLES = 5000, 5, 10
THINKING = 3  # seconds a task, on average
ALONE = 150  # seconds of each half of the baseline


@contextmanager
def postgresql() -> Iterator[dict[str, str]]:
    user, port = "nobody" if os.geteuid() == 0 else None, str(free_port())  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(*command: str) -> None:
            subprocess.run(
                [*command, "-D", f"{folder}/data"], user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL
            )

        run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8")
        run("pg_ctl", "start", "--log", f"{folder}/log", "-o", f"-h 127.0.0.1 -p {port} -k {folder}")
        try:
            yield {"DJANGO_DB": "default", "POSTGRE_HOST": "127.0.0.1", "POSTGRE_PORT": port}
        finally:
            run("pg_ctl", "stop")


def annotator(here: Installation, number: int) -> httpx.Client:
    session = httpx.Client(base_url=here.client.url, timeout=120)
    invitation = {"token": here.client.get("api/invite")["token"]}
    session.get("/user/signup/", params=invitation)
    form = {"email": f"annotator{number}@example.com", "password": "benchmark-password", "how_find_us": "Other"}
    session.post("/user/signup/", params=invitation, data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
    return session


def work(
    here: Installation, people: list[httpx.Client], project: Tickets, seed: int, wait: Callable[[], None]
) -> tuple[list[float], int, int]:
    """Submit times until `wait` returns, how many requests failed, and how many tasks came from the newest window."""
    times, failures, ranked, done = [], [], [], threading.Event()

    def labour(number: int) -> None:
        session, random = people[number], np.random.default_rng([seed, number])
        while not done.is_set():
            reply = session.get(f"/api/projects/{project.id}/next/")
            newest = [task for [window] in here.store.rows(select(Project.window)) for task in json.loads(window)]
            time.sleep(random.uniform(0.5, 1.5) * THINKING)
            if reply.is_success:
                ranked.append((task := reply.json()["id"]) in newest)
                reply = session.post(
                    f"/api/tasks/{task}/annotations/", json={"result": project.control.write(project.truth[task])}
                )
                times.append(reply.elapsed.total_seconds())
            failures.append(not reply.is_success)

    with ThreadPoolExecutor(len(people)) as threads:
        working = threads.map(labour, range(len(people)))
        try:
            wait()
        finally:
            done.set()
        list(working)
    return times, sum(failures), sum(ranked)


def alone(here: Installation, people: list[httpx.Client], project: Tickets, seed: int) -> tuple[list[float], int]:
    return work(here, people, project, seed, lambda: time.sleep(ALONE))[:2]


def await_cycles(here: Installation, project: Tickets) -> None:
    """The cycle with which a server starts does not count."""
    first = len(status.history(here, project.id, 1000))
    while len(status.history(here, project.id, 1000)) <= first + CYCLES + 1:
        time.sleep(3)


def rows() -> Iterator[list[object]]:
    name, fast = "PostgreSQL" if "postgresql" in sys.argv else "SQLite", "fast-import" in sys.argv
    with postgresql() if name == "PostgreSQL" else nullcontext() as database, label_studio(database, fast=fast) as here:
        project, people = Tickets(here.client, TASKS), [annotator(here, number) for number in range(PEOPLE)]
        early = alone(here, people, project, 0)
        projects.connect(here, projects.plan_connect(here, project.id, {}))
        projects.cycle_to_end(here, project.id)
        with server():
            ours, failed, ranked = work(here, people, project, 1, lambda: await_cycles(here, project))
        plain, failed_before = map(operator.add, early, alone(here, people, project, 2))
        before, after = (1000 * np.quantile(times, 0.95) for times in (plain, ours))
        yield [
            f"{name}, fast import" if fast else name,
            f"{before:.0f} ({len(plain)})",
            f"{after:.0f} ({len(ours)})",
            after / before,
            f"{failed_before}, {failed}",
            f"{ranked / len(ours):.0%}",
        ]


if __name__ == "__main__":
    print_table(
        [
            "Database",
            "95th percentile alone, ms (Submits)",
            "With labelsift",
            "Ratio",
            "Failed requests: alone, with labelsift",
            "From the newest window",
        ],
        rows(),
    )
