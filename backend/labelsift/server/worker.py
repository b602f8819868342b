"""The worker process: runs the cycles that are due, longest waiting first, and keeps models loaded.

Given a project, it fine-tunes that one and ends.
"""

import logging
import os
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy import ColumnElement, select
from sqlalchemy.exc import SQLAlchemyError

from labelsift.core import LabelsiftError, Progress, explain
from labelsift.core.logs import start_logging
from labelsift.core.settings import load_settings
from labelsift.cycle.encode import LATER_SECONDS, SAMPLE
from labelsift.cycle.preview import make_preview
from labelsift.cycle.run import run_cycle
from labelsift.cycle.search import answer_searches
from labelsift.project import Installation
from labelsift.store.tables import Project, Task

log = logging.getLogger("labelsift.worker")
IDLE_SECONDS, STUCK_SECONDS = 0.3, 5
FAIR_SECONDS = 10  # of reading or encoding for one project, before others get a turn


class Worker:
    def __init__(self, installation: Installation) -> None:
        self._installation = installation
        self._owed: set[int] = set()
        """Projects whose cycle ended on a database error. No retry could be stored, so `run` asks for one later."""

    def run(self) -> None:
        while True:
            try:
                for project_id in self._owed:
                    self._installation.store.request_cycle(project_id)
                self._owed.clear()
                if not self.take_turn():
                    time.sleep(IDLE_SECONDS)
            except SQLAlchemyError as error:
                log.error("The state folder cannot be written: %s", explain(error))
                time.sleep(STUCK_SECONDS)

    def take_turn(self) -> bool:
        """Run the cycle that has waited longest, if one is due."""
        due = next(self._due(), None)
        if due is not None:
            self._cycle(due)
        return due is not None

    def _due(self, *conditions: ColumnElement[bool]) -> Iterator[int]:
        """Projects whose cycle is due, longest waiting first. Searches and previews come first, as someone waits."""
        store = self._installation.store
        answer_searches(self._installation)
        for [number] in store.rows(select(Project.id).where(Project.preview_options.is_not(None))):
            make_preview(self._installation, number)
        due = select(Project.id).where(Project.state == "active", Project.due_at <= time.time(), *conditions)
        return (number for [number] in store.rows(due.order_by(Project.due_at)) if not store.is_held("cycle", number))

    def _cycle(self, project_id: int) -> None:
        start = time.monotonic()
        self._owed.add(project_id)
        try:
            run_cycle(self._installation, project_id, self._fairness())
            log.info("Project %d: cycle done in %.1f s.", project_id, time.monotonic() - start)
        except SQLAlchemyError:
            raise
        except LabelsiftError as error:
            log.error("Project %d: %s", project_id, error)
        except Exception:
            log.exception("Project %d: the cycle failed.", project_id)
            time.sleep(IDLE_SECONDS)
        self._owed.discard(project_id)
        _free_gpu()

    def _fairness(self) -> Progress:
        """A progress callback that runs other projects' cycles between the chunks of a long read or encode.

        A project with many unread tasks would hold this one up in turn, so it must first wait `LATER_SECONDS`.
        """
        unread = select(Task.id).where(Task.project_id == Project.id, Task.key.is_(None), Task.problem.is_(None))
        since = time.monotonic()

        def watch(phase: str, done: int, total: int) -> None:
            nonlocal since
            if phase in ("sync", "encode") and done and time.monotonic() - since > FAIR_SECONDS:
                waited = Project.due_at < time.time() - LATER_SECONDS
                for other in self._due(~unread.offset(SAMPLE).exists() | waited):
                    self._cycle(other)
                since = time.monotonic()

        return watch


def fine_tune(installation: Installation, project_id: int) -> None:
    from labelsift.cycle.tune import tune

    try:
        control = installation.store.project(project_id).tune_control
        log.info("Project %d: %s", project_id, tune(installation, project_id, control=control))
    except LabelsiftError as error:
        log.error("Project %d: %s", project_id, error)


def _free_gpu() -> None:
    """Leave its memory to a tuner. Some faults spoil CUDA for a process: then this raises, and we are replaced."""
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        torch.cuda.synchronize()
        torch.cuda.empty_cache()


def _lower_priority(niceness: int) -> None:
    """Leave the processor to the server, and to a Label Studio on the same machine, whenever they need it."""
    if hasattr(os, "nice"):
        os.nice(niceness)
        with suppress(OSError):  # Linux ranks whole sessions before processes, so lower ours too if we lead it
            if os.getsid(0) == os.getpid():
                Path("/proc/self/autogroup").write_text(str(niceness))


def _end_with_server() -> None:
    """Exit when standard input closes, which it does however the server ends."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    start_logging()
    _lower_priority(15 if sys.argv[1:] else 5)
    threading.Thread(target=_end_with_server, daemon=True).start()
    if sys.argv[1:]:
        fine_tune(Installation(load_settings()), int(sys.argv[1]))
    else:
        Worker(Installation(load_settings())).run()
