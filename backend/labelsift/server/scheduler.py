"""When things happen: each project's schedule, and the poll that refills and repairs its queue."""

import logging
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC
from typing import Any

from apscheduler.schedulers.background import BackgroundScheduler
from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from labelsift import options
from labelsift.core.errors import LabelsiftError, explain
from labelsift.options.schedule import trigger
from labelsift.project import publish
from labelsift.project.installation import Installation
from labelsift.server.poller import Poller
from labelsift.store.tables import Project

log = logging.getLogger(__name__)
TICK_SECONDS = 0.5


@dataclass
class _Watched:
    poller: Poller
    jobs: dict[str, tuple[str, Any]] = field(default_factory=dict)
    """By option: the schedule, and its job."""


class Scheduler:
    """It follows the database, so what the command line changes takes effect within a second."""

    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._watched: dict[int, _Watched] = {}
        self._jobs = BackgroundScheduler(timezone=UTC, job_defaults={"coalesce": True, "misfire_grace_time": None})

    def start(self) -> None:
        for project in self._projects():
            if project.state == "active":
                self._installation.store.request_cycle(project.id)
        self._jobs.add_job(self._tick, "interval", seconds=TICK_SECONDS)
        self._jobs.start()

    def stop(self) -> None:
        self._jobs.pause()
        for watched in list(self._watched.values()):
            watched.poller.stop()
        self._jobs.shutdown(wait=False)
        for project in self._projects():
            try:
                publish.hand_back(self._installation, project.id)
            except LabelsiftError as error:
                log.error(
                    "Project %d still has our settings; run `labelsift pause %d`. %s", project.id, project.id, error
                )

    def wake(self, project_id: int, *, webhook: bool = False) -> None:
        """Poll soon. `webhook` asks for our secret to be put on the project's webhook too."""
        if watched := self._watched.get(project_id):
            watched.poller.wake(webhook=webhook)

    def _projects(self) -> list[Project]:
        return self._installation.store.all(select(Project))

    def _tick(self) -> None:
        for project in self._projects():
            if project.id not in self._watched:
                self._watched[project.id] = _Watched(Poller(self._installation, project.id))
            try:
                self._follow(project, self._watched[project.id])
            except Exception as error:
                log.error("Project %d cannot be scheduled: %s", project.id, explain(error))
                time.sleep(5)

    def _follow(self, project: Project, watched: _Watched) -> None:
        chosen, store = options.parse(project.options), self._installation.store
        for option, request in (("schedule", store.request_cycle), ("finetune", store.request_fine_tune)):
            schedule = getattr(chosen, option) if project.state == "active" else "off"
            before, job = watched.jobs.get(option, ("off", None))
            if schedule != before and job:
                job.remove()
            if schedule != before or option not in watched.jobs:
                when = trigger(schedule)
                watched.jobs[option] = schedule, when and self._jobs.add_job(_ask, when, args=[request, project.id])
        job = watched.jobs["schedule"][1]
        job = job and self._jobs.get_job(job.id)
        next_time = job.next_run_time.timestamp() if job and job.next_run_time else None
        if next_time != project.next_scheduled:
            with store.changing(Project, project.id) as stored:
                stored.next_scheduled = next_time


def _ask(request: Callable[[int], None], project_id: int) -> None:
    try:
        request(project_id)
    except SQLAlchemyError as error:
        log.error("Project %d missed its schedule: %s", project_id, explain(error))
