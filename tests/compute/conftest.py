import subprocess
import sys

import pytest

from labelsift.core.settings import Settings
from labelsift_connectors.label_studio.local import free_port


@pytest.fixture
def listening():
    return ["--host", "127.0.0.1"]


@pytest.fixture
def dask(listening):
    """A scheduler and one worker on loopback."""
    from distributed import Client

    address, quiet = f"tcp://127.0.0.1:{free_port()}", ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = ["scheduler", "--host", address], ["worker", address, *listening, "--no-nanny"]
    started = [subprocess.Popen([sys.executable, "-m", "dask", *command, *quiet]) for command in commands]
    try:
        with Client(address, timeout=90, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=90)
            yield Settings(cluster=address), client, started[0]
    finally:
        for process in started:
            process.kill()
            process.wait()
