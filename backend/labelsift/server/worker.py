"""The worker process: runs the cycles that are due, longest waiting first, and keeps models loaded.

Given a project, it fine-tunes that one and ends.
"""

import logging
import os
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

from sqlalchemy import select
from sqlalchemy.exc import SQLAlchemyError

from labelsift.cycle.preview import make_preview
from labelsift.cycle.run import run_cycle
from labelsift.errors import LabelsiftError, explain
from labelsift.installation import Installation
from labelsift.logs import start_logging
from labelsift.settings import load_settings
from labelsift.store.tables import Project

log = logging.getLogger("labelsift.worker")
IDLE_SECONDS, STUCK_SECONDS = 0.3, 5


def work(here: Installation) -> None:
    owed: set[int] = set()  # cycles whose failure could not be recorded, so that nothing else would repeat them
    while True:
        try:
            for project_id in owed:
                here.store.request_cycle(project_id)
            owed.clear()
            if (due := _next_due(here)) is None:
                time.sleep(IDLE_SECONDS)
                continue
            owed.add(due)
            _cycle(here, due)
            owed.clear()
        except SQLAlchemyError as error:
            log.error("The state folder cannot be written: %s", explain(error))
            time.sleep(STUCK_SECONDS)


def _next_due(here: Installation) -> int | None:
    """Previews come first, since someone is waiting for them."""
    due = select(Project.id).where(Project.state == "active", Project.due_at <= time.time()).order_by(Project.due_at)
    with here.store.session() as session:
        waiting = list(session.scalars(due))
        previews = list(session.scalars(select(Project.id).where(Project.preview_options.is_not(None))))
    for number in previews:
        make_preview(here, number)
    return next((number for number in waiting if not here.store.is_held("cycle", number)), None)


def _cycle(here: Installation, project_id: int) -> None:
    start = time.monotonic()
    try:
        run_cycle(here, project_id)
        log.info("Project %d: cycle done in %.1f s.", project_id, time.monotonic() - start)
    except SQLAlchemyError:
        raise
    except LabelsiftError as error:
        log.error("Project %d: %s", project_id, error)
    except Exception:
        log.exception("Project %d: the cycle failed.", project_id)
        time.sleep(IDLE_SECONDS)


def fine_tune(here: Installation, project_id: int) -> None:
    from labelsift.cycle.tune import tune

    try:
        log.info("Project %d: %s", project_id, tune(here, project_id))
    except LabelsiftError as error:
        log.error("Project %d: %s", project_id, error)


def _give_way(niceness: int) -> None:
    """The server, and a Label Studio on the same machine, come first."""
    if hasattr(os, "nice"):
        os.nice(niceness)
        with suppress(OSError):  # Linux may share the processor between sessions first, and this one is ours alone
            if os.getsid(0) == os.getpid():
                Path("/proc/self/autogroup").write_text(str(niceness))


def _end_with_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    start_logging()
    _give_way(15 if sys.argv[1:] else 5)
    threading.Thread(target=_end_with_server, daemon=True).start()
    if sys.argv[1:]:
        fine_tune(Installation(load_settings()), int(sys.argv[1]))
    else:
        work(Installation(load_settings()))
