"""Record what this release writes and promises, in a folder named for its version: python -m tests.releases.record

Files that are already there stay as they are.
"""

import os
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.releases import files
from tests.releases.compare import arithmetic
from tests.releases.promises import promises
from tests.releases.record_networks import record_networks
from tests.releases.record_projects import record_projects
from tests.releases.record_results import record_results


def record(release, scratch):
    release.mkdir(exist_ok=True)
    os.chdir(scratch)
    os.environ.update(LABELSIFT_HOME=str(scratch / "home"), LABELSIFT_DEVICE="cpu")
    if not (release / "promises.txt").exists():
        (release / "promises.txt").write_text("\n".join(promises()) + "\n")
    if not (release / files.NETWORKS).exists():
        record_networks(release, scratch / "new-networks")
    networks = files.unpack(release / files.NETWORKS, scratch / "networks")
    if not (release / files.RESULTS).exists():
        record_results(release, networks)
    if not (release / files.ARITHMETIC).exists():
        (release / files.ARITHMETIC).write_text(arithmetic() + "\n")
    if not (release / files.PROJECTS).exists():
        record_projects(release, networks, scratch / "projects")


if __name__ == "__main__":
    if os.environ.get("OMP_NUM_THREADS") != "1":
        raise SystemExit("Set OMP_NUM_THREADS=1, as the tests have it. More threads round differently.")
    with tempfile.TemporaryDirectory() as folder:
        record(files.RELEASES / version("labelsift"), Path(folder).resolve())
