import subprocess
import sys

import pytest

from labelsift.core.settings import Settings
from tests.support.scheduler import address_in, scheduler_arguments


@pytest.fixture
def listening():
    return ["--host", "127.0.0.1"]


@pytest.fixture
def dask(listening, tmp_path_factory):
    """A scheduler and one worker on loopback."""
    from distributed import Client

    file = tmp_path_factory.mktemp("dask") / "scheduler.json"
    quiet = ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = scheduler_arguments("tcp", file), ["worker", "--scheduler-file", file, *listening, "--no-nanny"]
    started = [subprocess.Popen([sys.executable, "-m", "dask", *command, *quiet]) for command in commands]
    try:
        with Client(address := address_in(file), timeout=90, set_as_default=False) as client:
            client.wait_for_workers(1, timeout=90)
            yield Settings(cluster=address), client, started[0]
    finally:
        for process in started:
            process.kill()
            process.wait()
