"""Python imports this into the worker, which then obeys `tests.support.faults.Killer`."""

import os
import signal
import sys
import time
from contextlib import contextmanager
from pathlib import Path

from labelsift_connectors.label_studio import traffic

traffic.PATIENCE = 0  # as in `hasty_path`, which this file hides
WORKER = "labelsift.server.worker"


def reach(moment):
    order = Path(os.environ["KILL_ORDER"])
    if order.exists() and (words := order.read_text().split())[:1] == [moment]:
        order.unlink()
        os.kill(os.getppid() if words[1] == "server" else os.getpid(), signal.SIGKILL)
        time.sleep(9)


def install():
    from labelsift.project.cycle_log import CycleLog
    from labelsift.store.arrays import ArrayCache

    stage, run, replace = CycleLog.stage, ArrayCache._run, Path.replace

    @contextmanager
    def fatal(self, name):
        with stage(self, name):
            yield
            reach(name)

    CycleLog.stage = fatal
    ArrayCache._run = lambda self, action: run(self, lambda db: (action(db), db.in_transaction and reach("cache"))[0])
    Path.replace = lambda self, file: reach(Path(file).name) or replace(self, file)


if WORKER in sys.orig_argv:
    install()
