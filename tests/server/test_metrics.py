"""What Prometheus is told of stopped projects and of the worker."""

import os
import sys

import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

from labelsift.project.cycle_log import CycleLog
from labelsift.server.metrics import metric_routes
from labelsift.store.tables import Project
from tests.support.mirror import MirroredProject


def metrics(project, worker=None):
    (app := FastAPI()).include_router(metric_routes(project.installation, lambda: worker))
    lines = TestClient(app).get("/metrics").text.splitlines()
    return {line.split()[0].partition("{")[0]: float(line.split()[-1]) for line in lines if not line.startswith("#")}


@pytest.mark.parametrize("state", ["active", "paused", "disconnected"])
def test_only_an_active_project_can_set_off_the_advised_alerts(state):
    project = MirroredProject.of_digits(3)
    (log := CycleLog(project.store, 1, print)).record(project.store.targets(1)[0])
    log.close()
    with project.store.changing(Project, 1) as stored:
        stored.state, stored.cycle_error = state, "It failed."
    found, active = metrics(project), state == "active"
    assert found["labelsift_active"] == found["labelsift_failing"] == active
    assert ("labelsift_last_cycle_timestamp_seconds" in found) == active


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_the_worker_has_process_metrics_while_it_runs():
    project, name = MirroredProject.of_digits(3), "labelsift_worker_process_resident_memory_bytes"
    assert metrics(project, os.getpid())[name] > 2**20
    assert name not in metrics(project)
