"""One project's poll: read changes, refill and repair the queue, and ask for a cycle when one is due."""

import logging
import math
import threading
import time
from collections import deque

from labelsift import options
from labelsift.core import LabelsiftError, explain
from labelsift.core.errors import DISK_FULL
from labelsift.project import Installation, holding, publish
from labelsift.project.frozen import needs_cycle
from labelsift.project.mirror import Mirror
from labelsift.project.sync import sync
from labelsift.store.secrets import secret
from labelsift.store.tables import Project

log = logging.getLogger(__name__)
REST_SECONDS = 3  # between polls, however many events come
LONGEST_PAUSE, IDLE_SECONDS = 45, 60
LARGEST_GROWN_WINDOW = 1000
WEBHOOK_TRIES = 3
CHECK_SECONDS = 600  # between looks for changes that Label Studio did not stamp


class Poller:
    """A thread of its own, so that a slow project holds up no other."""

    def __init__(self, installation: Installation, project_id: int) -> None:
        self._installation, self._project_id = installation, project_id
        self._woken, self._stopped = threading.Event(), threading.Event()
        self._webhook_tries = WEBHOOK_TRIES
        self._last_label = self._checked = -math.inf
        self._recent: deque[int] = deque([0], maxlen=3)
        self._thread = threading.Thread(target=self._run, name=f"poll-{project_id}", daemon=True)
        self._thread.start()

    def wake(self, *, webhook: bool = False) -> None:
        if webhook:  # Label Studio makes the webhook only after its first call to /setup
            self._webhook_tries = WEBHOOK_TRIES
        self._woken.set()

    def stop(self) -> None:
        self._stopped.set()
        self._woken.set()
        self._thread.join()

    def _run(self) -> None:
        failures, every = 0, self._installation.settings.poll_seconds
        while not self._stopped.is_set():
            self._woken.clear()
            due = time.monotonic() + every  # counted from the start, as annotators go on during a long refill
            failures = 0 if self._poll_and_record() else failures + 1
            rest = min(every * 2 ** min(failures - 1, 8), LONGEST_PAUSE) if failures else min(REST_SECONDS, every)
            if not self._stopped.wait(rest):
                self._woken.wait(max(due - time.monotonic(), 0))

    def _poll_and_record(self) -> bool:
        store, cause = self._installation.store, None
        try:
            if (project := store.find(self._project_id)) is None:  # forgotten; it may be connected again
                return True
            try:
                self._poll(project)
            except Exception as error:
                cause, self._checked = explain(error), -math.inf  # Label Studio may come back from a backup
                if not isinstance(error, LabelsiftError) and cause != DISK_FULL:
                    cause = f"A poll failed in labelsift itself; the server's log has the traceback. {cause}"
                    if cause != project.link_error:
                        log.exception("Project %d: a poll failed.", project.id)
            if cause != project.link_error:
                log.warning("Project %d: %s", project.id, cause or "Label Studio answers again.")
                with store.changing(Project, project.id) as stored:
                    stored.link_error = cause
                if cause is None and project.failures:
                    store.request_cycle(project.id)
        except Exception as error:  # our own database, as when the disk is full
            log.error("Project %d: %s", self._project_id, cause := explain(error))
        return cause is None

    def _poll(self, project: Project) -> None:
        installation = self._installation
        if project.state != "active":
            holding.hand_back(installation, project.id)
            return
        if project.read_until is not None:  # the first, full read is the worker's
            if check := time.monotonic() - self._checked > CHECK_SECONDS:
                self._checked = time.monotonic()
            self._refill(project, sync(installation, project.id, check=check))
        if self._webhook_tries:
            done = publish.sign_webhook(installation, project, secret(installation.settings, "backend"))
            self._webhook_tries = 0 if done else self._webhook_tries - 1

    def _refill(self, project: Project, synced: Mirror) -> None:
        installation = self._installation
        now, after = installation.store.project(project.id), options.parse(project.options).after_labels
        labelled = 0 < after <= now.new_labels and not now.failures  # a project that fails keeps its pause
        due = synced.reshaped or labelled or needs_cycle(installation.store, now)
        self._recent.append(synced.answered)
        self._last_label = time.monotonic() if synced.answered else self._last_label
        # Half a window must outlast two polls. When a new ranking is about to undo it, only a steady pace counts.
        undone = not now.failures and (due or (now.progress is not None and not now.progress["total"]))
        at_least = min(4 * (min if undone else max)(self._recent), LARGEST_GROWN_WINDOW)
        idle = not undone and time.monotonic() - self._last_label > IDLE_SECONDS
        # Where labels bring on the next ranking, a refill need only last until a poll after the label that does so.
        foreseen = after and not (now.failures or idle) and (undone or now.progress is None)
        enough = max(after - now.new_labels, pace := max(self._recent)) + pace if foreseen else None
        try:
            publish.publish(installation, project.id, publish.RefillPlan(at_least, enough, idle, brief=undone))
        finally:
            if due:  # only now, or a Submit would meet the cycle's reads and the refill's writes at once
                installation.store.request_cycle(project.id)
