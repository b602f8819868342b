"""Status says why a fine-tune's process died, and one that cannot start is not started for ever."""

import sys
from contextlib import contextmanager

import pytest

from labelsift.project.cycle_log import TUNE_INTERRUPTED
from labelsift.server import supervisor
from tests.support.mirror import MirroredProject
from tests.support.product import until

TAKE = """
import sqlite3, os
with sqlite3.connect(os.environ["LABELSIFT_HOME"] + "/labelsift.db") as database:
    database.execute("UPDATE projects SET tune_due_at = NULL, tune_outcome = ?", [{!r}])
"""
KILL = "import os; os.kill(os.getpid(), 9)"
AGAIN = " To try again: labelsift finetune 1"


@contextmanager
def supervised(installation, tuner, folder, monkeypatch):
    """The tuner runs that code, and the worker only waits."""
    program = folder / "faulty"
    program.write_text(f"#!{sys.executable}\nimport sys\nsys.argv[4:] or sys.stdin.read()\n{tuner}")
    program.chmod(0o700)
    monkeypatch.setattr(supervisor.sys, "executable", str(program))
    monkeypatch.setattr(supervisor, "RESTART_SECONDS", 0.01)
    (running := supervisor.Supervisor(installation)).start()
    try:
        yield
    finally:
        running.stop()


@pytest.mark.parametrize(
    ("tuner", "outcome"),
    [
        (
            TAKE.format(TUNE_INTERRUPTED) + KILL,
            "The last fine-tune died with status -9. The machine may be short of memory." + AGAIN,
        ),
        ("sys.exit(1)", "The last fine-tune died with status 1." + AGAIN),
        (TAKE.format("It passed.") + KILL, "It passed."),
    ],
    ids=["killed", "never started", "killed when done"],
)
def test_a_tuners_end_is_put_into_words(tuner, outcome, tmp_path, monkeypatch):
    project, recorded, record = MirroredProject.of_digits(3), [], supervisor.Supervisor._record_tuners_death
    monkeypatch.setattr(supervisor.Supervisor, "_record_tuners_death", lambda *given: recorded.append(record(*given)))
    project.store.request_fine_tune(1)
    with supervised(project.installation, tuner, tmp_path, monkeypatch):
        until(lambda: recorded)
    stored = project.store.project(1)
    assert (stored.tune_outcome, stored.tune_due_at, len(recorded)) == (outcome, None, 1)
