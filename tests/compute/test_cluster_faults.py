"""A Dask scheduler and a worker on loopback, whose machine is not like ours, or not as it should be."""

import os
import socket
import threading
import time

import pytest
import torch

from labelsift.compute import cluster
from labelsift.compute.devices import pick_device
from labelsift.compute.machine import Machine
from labelsift.core import LabelsiftError
from labelsift_connectors.label_studio.local import free_port

pytestmark = pytest.mark.slow


def test_a_worker_with_another_version_or_none_is_named(dask, tmp_path):
    settings, client, _ = dask
    [worker] = client.nthreads()
    (installed := tmp_path / "labelsift-0.1.0.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: labelsift\nVersion: 0.1.0\n")
    client.run(exec, f"import sys; sys.path[:] = [{os.fspath(tmp_path)!r}]", {})
    with pytest.raises(LabelsiftError, match=f"{worker} has labelsift 0.1.0, and this is"), cluster.connected(settings):
        pass
    (installed / "METADATA").unlink()
    installed.rmdir()
    with pytest.raises(LabelsiftError, match=f"{worker} has no labelsift"), cluster.connected(settings):
        pass
    assert list(client.nthreads()) == [worker]


def test_a_scheduler_without_labelsift_is_named(dask):
    settings, client, _ = dask
    client.run_on_scheduler(exec, "import sys; sys.modules['labelsift'] = None", {})
    with pytest.raises(LabelsiftError, match=r"scheduler at .* has no labelsift"), cluster.connected(settings):
        pass


def test_a_worker_chooses_its_own_device_and_its_gpu_counts_for_the_choice_of_encoders(dask):
    settings, client, _ = dask
    with cluster.connected(settings):
        absent = "cuda" if torch.backends.mps.is_available() else "mps"
        assert cluster.cluster().call(pick_device, absent) == pick_device()
    client.run(exec, "import torch; torch.cuda.is_available = lambda: True", {})
    with cluster.connected(settings):
        assert Machine.here("cpu").has_gpu
    assert not Machine.here("cpu").has_gpu


def test_a_lost_scheduler_is_named(dask, monkeypatch):
    settings, _, scheduler = dask
    monkeypatch.setattr(cluster, "PATIENCE", 3)
    with pytest.raises(LabelsiftError, match=f"scheduler at {settings.cluster} was lost"), cluster.connected(settings):
        threading.Timer(1, scheduler.kill).start()
        cluster.cluster().call(time.sleep, 60)


def test_so_is_one_that_is_back_without_our_work(dask):
    settings, client, _ = dask
    with pytest.raises(LabelsiftError, match=f"scheduler at {settings.cluster} was lost"), cluster.connected(settings):
        threading.Timer(1, client.restart, kwargs={"wait_for_workers": False}).start()
        cluster.cluster().call(time.sleep, 60)


class TestBehindAFirewall:
    @pytest.fixture
    def listening(self, monkeypatch):
        monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "10s")
        with socket.socket() as deaf:
            deaf.bind(("127.0.0.1", 0))
            own, given = (f"tcp://127.0.0.1:{port}" for port in (free_port(), deaf.getsockname()[1]))
            yield ["--listen-address", own, "--contact-address", given]

    def test_a_worker_that_the_scheduler_cannot_reach_is_named(self, dask):
        settings, client, _ = dask
        [worker] = client.nthreads()
        with pytest.raises(LabelsiftError, match=f"cannot reach its worker at {worker}"), cluster.connected(settings):
            pass
