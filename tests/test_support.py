"""What only slow tests use still fits the source."""

import os
import subprocess
import sys

from tests.support.studio import python_path


def test_the_killer_finds_the_worker_and_its_places_there():
    code = "import importlib.util, sitecustomize as own; own.install(); assert importlib.util.find_spec(own.WORKER)"
    environment = os.environ | {"PYTHONPATH": python_path("killer_path")}
    run = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
