"""Five simulated annotators on 5,000 tasks: their Submit times through ten cycles, and without labelsift.

A machine's speed drifts, so the two take turns. After each cycle the annotators work on a twin project that is not
connected, while we hold the locks without which labelsift neither computes nor sends a request.
With `postgresql` as an argument, Label Studio gets a PostgreSQL server of its own; that needs `initdb` on PATH.
With `fast-import`, it runs with that flag, as in deploy/compose.yaml.
"""

import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field

import httpx
import numpy as np

from benchmarks.common import print_table
from benchmarks.studio import Tickets, label_studio, server, writes_so_far
from labelsift.project.installation import Installation
from labelsift.service import projects, status
from tests.support.postgresql import postgresql

TASKS, PEOPLE, CYCLES = 5000, 5, 10
THINKING = 3  # seconds a task, on average
ALONE = 30  # seconds of each turn of the baseline


def annotator(installation: Installation, number: int) -> httpx.Client:
    session = httpx.Client(base_url=installation.client.url, timeout=120)
    invitation = {"token": installation.client.get("api/invite")["token"]}
    session.get("/user/signup/", params=invitation)
    form = {"email": f"annotator{number}@example.com", "password": "benchmark-password", "how_find_us": "Other"}
    session.post("/user/signup/", params=invitation, data=form | {"csrfmiddlewaretoken": session.cookies["csrftoken"]})
    session.get("/api/current-user/whoami").raise_for_status()  # on SQLite, first requests that race get a 500
    return session


@dataclass
class Side:
    """A project, and what annotators met while it had its turns."""

    project: Tickets
    times: list[float] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    from_window: list[bool] = field(default_factory=list)


class Team:
    """They never stop between turns, so labelsift gets no quiet time in which to write."""

    def __init__(self, installation: Installation, side: Side) -> None:
        self.installation, self.side, self.done = installation, side, threading.Event()
        self.connected = side.project.id
        self.people = [annotator(installation, number) for number in range(PEOPLE)]

    def labour(self, number: int) -> None:
        session, random = self.people[number], np.random.default_rng(number)
        while not self.done.is_set():
            side, project = self.side, self.side.project
            reply = session.get(f"/api/projects/{project.id}/next/")
            window = self.installation.store.project(self.connected).window
            time.sleep(random.uniform(0.5, 1.5) * THINKING)
            if reply.is_success:
                side.from_window.append((task := reply.json()["id"]) in window)
                side, result = self.side, project.control.write(project.truth[task])
                reply = session.post(f"/api/tasks/{task}/annotations/", json={"result": result})
                side.times.append(reply.elapsed.total_seconds())
            if not reply.is_success:
                side.failures.append(
                    f"{reply.status_code} to {reply.request.method} {reply.url.path}: {reply.text[:200]}"
                )

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with ThreadPoolExecutor(PEOPLE) as threads:
            working = threads.map(self.labour, range(PEOPLE))
            try:
                yield
            finally:
                self.done.set()
            list(working)


def take_turns(installation: Installation, plain: Side, ours: Side) -> None:
    """The cycle with which a server starts is measured, but is not one of the ten."""
    team, number, lock = Team(installation, ours), ours.project.id, installation.store.lock
    last = status.history(installation, number, 1)[0].id
    with server(), team.at_work():
        for _ in range(CYCLES + 1):
            while status.history(installation, number, 1)[0].id == last:
                time.sleep(1)
            with lock("cycle", number), lock("sync", number), lock("publish", number):
                cycle = status.history(installation, number, 1)[0]
                assert not cycle.error, cycle
                last, team.side = cycle.id, plain
                time.sleep(ALONE)
                team.side = ours


def rows() -> Iterator[list[object]]:
    name, fast = "PostgreSQL" if "postgresql" in sys.argv else "SQLite", "fast-import" in sys.argv
    with (
        postgresql() if name == "PostgreSQL" else nullcontext() as database,
        label_studio(database, fast=fast) as installation,
    ):
        plain, ours = (Side(Tickets(installation.client, TASKS)) for _ in range(2))
        projects.connect(installation, projects.plan_connect(installation, ours.project.id, {}))
        projects.cycle_to_end(installation, ours.project.id)
        earlier = writes_so_far(installation) + PEOPLE  # who have yet to sign up
        take_turns(installation, plain, ours)
        writes = writes_so_far(installation) - earlier - len(plain.times) - len(ours.times)
    for failure in (*plain.failures, *ours.failures):
        print(failure, file=sys.stderr)
    before, after = (1000 * np.quantile(side.times, 0.95) for side in (plain, ours))
    yield [
        f"{name}, fast import" if fast else name,
        f"{before:.0f} ({len(plain.times)})",
        f"{after:.0f} ({len(ours.times)})",
        after / before,
        f"{len(plain.failures)}, {len(ours.failures)}",
        f"{np.mean(ours.from_window):.0%}",
        writes / len(ours.times),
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
            "Our writes a label",
        ],
        rows(),
    )
