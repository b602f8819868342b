"""How long `labelsift connect` takes on 750 photos until Label Studio has a queue, with an empty cache.

Give the folder of another checkout, such as that of an earlier release, to time it by turns with this one. It runs
in this environment, so install what it needs: for 0.1.0, `apscheduler<4`.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx

from benchmarks.common import print_table, spread
from benchmarks.live import flowers
from benchmarks.studio import label_studio
from labelsift.project.installation import Installation


def first_queue(installation: Installation, checkout: Path) -> tuple[float, float]:
    """The seconds on the clock, and those of processor time."""
    client, (project, *_) = installation.client, flowers(installation)

    def has_queue() -> bool:
        reply = httpx.get(f"{client.url}api/projects/{project}/", headers=client.headers(), timeout=60)
        return bool(reply.raise_for_status().json()["total_predictions_number"])

    with tempfile.TemporaryDirectory() as home:
        path = os.pathsep.join(str(checkout.resolve() / name) for name in ("backend", "connectors"))
        command = [sys.executable, "-m", "labelsift", "connect", str(project), "--yes"]
        start, used = time.perf_counter(), os.times()
        own = os.environ | {"PYTHONPATH": path, "LABELSIFT_HOME": home}
        with subprocess.Popen(command, env=own, cwd=home, stdout=subprocess.DEVNULL) as process:
            try:
                while not has_queue():
                    assert process.poll() in (None, 0), "connect failed"
                    time.sleep(1)
                seconds = time.perf_counter() - start
            finally:
                process.kill()
    return seconds, os.times().children_user + os.times().children_system - used.children_user - used.children_system


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("others", nargs="*", type=Path)
    parser.add_argument("--runs", type=int, default=3)
    asked = parser.parse_args()
    checkouts = [Path(__file__).parents[1], *asked.others]
    with label_studio() as installation:
        runs = [[first_queue(installation, one) for one in checkouts] for _ in range(asked.runs)]
    by_checkout = zip(checkouts, zip(*runs, strict=True), strict=True)
    rows = ([one.name, *map(spread, zip(*times, strict=True))] for one, times in by_checkout)
    print_table(["Checkout", "First queue (s)", "Processor time (s)"], rows)
