"""Keep one worker process alive, and start another for fine-tuning whenever that is due."""

import logging
import os
import subprocess
import sys
import threading
from contextlib import suppress

from sqlalchemy import select, update
from sqlalchemy.exc import SQLAlchemyError

from labelsift.compute.threads import thread_limits
from labelsift.project import Installation
from labelsift.project.cycle_log import TUNE_INTERRUPTED, close_abandoned
from labelsift.service.status import project_ids
from labelsift.store.tables import Project

log = logging.getLogger(__name__)
RESTART_SECONDS = 1


class Supervisor:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._environment = {
            **os.environ,
            **thread_limits(beside_server=True),
            "LABELSIFT_HOME": str(installation.settings.home),
            "LABEL_STUDIO_URL": installation.settings.label_studio_url,
            "LABEL_STUDIO_API_KEY": installation.settings.label_studio_api_key.get_secret_value(),
        }
        self._children: dict[str, subprocess.Popen[bytes]] = {}
        self._stopped = threading.Event()
        self._threads = [threading.Thread(target=run, daemon=True) for run in (self._keep_worker, self._start_tuners)]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self) -> None:
        self._stopped.set()
        for thread in self._threads:
            thread.join()

    def worker_pid(self) -> int | None:
        """None while no worker runs."""
        worker = self._children.get("Worker")
        return worker.pid if worker and worker.returncode is None else None

    def _keep_worker(self) -> None:
        while not self._stopped.is_set():
            code = self._run("Worker")
            if not self._stopped.is_set():
                self._record_death(code)
                self._stopped.wait(RESTART_SECONDS)

    def _start_tuners(self) -> None:
        """A process for each fine-tune, so that its memory is given back."""
        due = select(Project).where(Project.state == "active", Project.tune_due_at.is_not(None))
        while not self._stopped.wait(RESTART_SECONDS):
            with suppress(SQLAlchemyError):  # the pollers report a database that fails
                if project := self._installation.store.first(due.order_by(Project.tune_due_at)):
                    code = self._run("Tuner", str(project.id))
                    if code and not self._stopped.is_set():
                        self._record_tuners_death(project, code)

    def _run(self, name: str, *arguments: str) -> int:
        # Its own session, so that Ctrl-C reaches only us. It ends when its input closes, as when we are killed.
        command = [sys.executable, "-P", "-m", "labelsift.server.worker", *arguments]
        with subprocess.Popen(command, stdin=subprocess.PIPE, env=self._environment, start_new_session=True) as child:
            self._children[name] = child
            log.info("%s %d started.", name, child.pid)
            while child.poll() is None and not self._stopped.wait(0.2):
                pass
            child.kill()
        return child.returncode

    def _record_death(self, code: int) -> None:
        cause = _death_of("worker", code)
        log.error("%s Starting another.", cause)
        store = self._installation.store
        try:
            for project_id in project_ids(self._installation):
                if not store.is_held("cycle", project_id):
                    close_abandoned(store, project_id, cause, retry=True)
        except Exception:
            log.exception("The worker's death could not be recorded.")

    def _record_tuners_death(self, project: Project, code: int) -> None:
        """Unless it stored an outcome. A request that it never took is dropped, or tuners would start for ever."""
        store, this = self._installation.store, update(Project).filter_by(id=project.id)
        outcome = f"{_death_of('last fine-tune', code)} To try again: labelsift finetune {project.id}"
        untaken = this.filter_by(tune_due_at=project.tune_due_at).values(tune_due_at=None, tune_control=None)
        for unfinished in (untaken, this.filter_by(tune_outcome=TUNE_INTERRUPTED)):
            if store.write(unfinished.values(tune_outcome=outcome)):
                log.error("Project %d: %s", project.id, outcome)


def _death_of(process: str, code: int) -> str:
    return f"The {process} died with status {code}." + (" The machine may be short of memory." if code == -9 else "")
