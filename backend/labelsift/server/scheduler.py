"""When things happen: each project's schedules, and the poll that refills and repairs its queue."""

import logging
import threading
import time
from contextlib import suppress

from sqlalchemy import select

from labelsift import options
from labelsift.core import InputError, LabelsiftError, explain
from labelsift.options.schedule import next_time
from labelsift.project import Installation, holding
from labelsift.server.poller import Poller
from labelsift.store.database import Store
from labelsift.store.tables import Project

log = logging.getLogger(__name__)
TICK_SECONDS, STUCK_SECONDS = 0.5, 5


class Scheduler:
    """It follows the database, so what the command line changes takes effect within a second."""

    def __init__(self, installation: Installation) -> None:
        self._installation, self._store = installation, installation.store
        self._pollers: dict[int, Poller] = {}
        self._stopped, self._thread = threading.Event(), threading.Thread(target=self._run, daemon=True)

    def start(self) -> None:
        for project_id in self._store.all(select(Project.id).filter_by(state="active")):
            self._store.request_cycle(project_id)
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()
        for poller in self._pollers.values():
            poller.stop()
        for number in self._store.all(select(Project.id)):
            try:
                holding.hand_back(self._installation, number, even_if_active=True)
            except LabelsiftError as error:
                log.error("Project %d still has our settings; run `labelsift pause %d`. %s", number, number, error)

    def wake(self, project_id: int, *, webhook: bool = False) -> None:
        """Poll soon. `webhook` asks for our secret to be put on the project's webhook too."""
        if poller := self._pollers.get(project_id):
            poller.wake(webhook=webhook)

    def _run(self) -> None:
        while not self._stopped.wait(TICK_SECONDS):
            try:
                for project in self._store.all(select(Project)):
                    if project.id not in self._pollers:
                        self._pollers[project.id] = Poller(self._installation, project.id)
                    with suppress(InputError):  # its poll reports a bad option, and the other projects go on
                        follow_schedules(self._store, project, time.time())
            except Exception as error:  # our own database, as when the disk is full
                log.error("The schedules cannot be followed: %s", explain(error))
                self._stopped.wait(STUCK_SECONDS)


def follow_schedules(store: Store, project: Project, now: float) -> None:
    """Ask for what is due. The next times are stored, so one that fell while the server was down fires once."""
    chosen, times = options.parse(project.options), {}
    for option, request in (("schedule", store.request_cycle), ("finetune", store.request_fine_tune)):
        schedule = getattr(chosen, option) if project.state == "active" else "off"
        planned, at = (project.next_scheduled or {}).get(option, (None, None))
        if due := planned == schedule and at is not None and at <= now:
            request(project.id)
        try:
            times[option] = [schedule, next_time(schedule, now) if due or planned != schedule else at]
        except ValueError:  # an earlier release stored it, and status says that it is not valid
            times[option] = [schedule, None]
    if times != project.next_scheduled:
        with store.changing(Project, project.id) as stored:
            stored.next_scheduled = times
