from sqlalchemy import select

from labelsift.core.errors import LabelsiftError
from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.project import cycle_log
from labelsift.project.installation import Installation
from labelsift.service import projects
from labelsift.store.tables import Cycle
from labelsift_connectors.label_studio.protocol import read_setup
from tests.support import samples


def test_a_long_outage_leaves_the_points_of_the_curve(monkeypatch):
    for name in ("RECENT", "FAILURES", "POINTS"):
        monkeypatch.setattr(cycle_log, name, 3)
    installation = Installation(load_settings())
    projects.connect_backend(installation, read_setup({"project": "1", "schema": samples.config("text", "ab")}), "")
    for labels in (10, 20, 20, 30, 40, *[None] * 12):
        record = cycle_log.CycleLog(installation.store, 1, no_progress)
        record.cycle.report = labels and {"training_labels": labels}
        record.close(None if labels else LabelsiftError("away"))
    assert [number for [number] in installation.store.rows(select(Cycle.id).order_by(Cycle.id))] == [
        3,
        4,
        5,
        15,
        16,
        17,
    ]
