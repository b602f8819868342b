"""Keep one worker process alive."""

import logging
import os
import subprocess
import sys
import threading

from labelsift.cycle.journal import close_abandoned
from labelsift.installation import Installation
from labelsift.service.status import project_ids

log = logging.getLogger(__name__)
RESTART_SECONDS = 1


class Supervisor:
    def __init__(self, here: Installation) -> None:
        self._here = here
        self._stopped = threading.Event()
        self._thread = threading.Thread(target=self._run, name="supervisor", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopped.set()
        self._thread.join()

    def _run(self) -> None:
        while not self._stopped.is_set():
            # Its own session, so that Ctrl-C reaches only us. It ends when its input closes, as when we are killed.
            command = [sys.executable, "-P", "-m", "labelsift.server.worker"]
            with subprocess.Popen(
                command, stdin=subprocess.PIPE, env=self._environment(), start_new_session=True
            ) as worker:
                log.info("Worker %d started.", worker.pid)
                while worker.poll() is None and not self._stopped.wait(0.2):
                    pass
                worker.kill()
            if not self._stopped.is_set():
                self._record_death(worker.returncode)
                self._stopped.wait(RESTART_SECONDS)

    def _environment(self) -> dict[str, str]:
        settings = self._here.settings
        return {
            **os.environ,
            "LABELSIFT_HOME": str(settings.home),
            "LABEL_STUDIO_URL": settings.label_studio_url,
            "LABEL_STUDIO_API_KEY": settings.label_studio_api_key.get_secret_value(),
        }

    def _record_death(self, code: int) -> None:
        cause = f"The worker died with status {code}." + (" The machine may be short of memory." if code == -9 else "")
        log.error("%s Starting another.", cause)
        store = self._here.store
        try:
            for project_id in project_ids(self._here):
                if not store.is_held("cycle", project_id):
                    close_abandoned(store, project_id, cause, retry=True)
        except Exception:
            log.exception("The worker's death could not be recorded.")
