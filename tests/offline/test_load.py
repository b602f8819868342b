"""What an exported model takes for a task."""

import json
from types import SimpleNamespace
from unittest.mock import patch

import labelsift
from labelsift.project import controls
from labelsift.service.export import export
from labelsift.store.tables import Project
from tests.support import media_projects
from tests.support.mirror import Fields, MirroredProject


def test_a_table_is_read_in_any_form_and_other_fields_make_no_difference(tmp_path):
    case = media_projects.CASES["Table"]
    pairs = [(Fields(data), label) for data, label in media_projects.tasks(case, 14, None)]
    project = MirroredProject(media_projects.config(case.tags), pairs, audit_share=0)
    with (
        project.store.changing(Project, 1) as stored,
        patch.object(controls, "first_data", return_value=[d for d, _ in pairs]),
    ):
        controls.find_fields(SimpleNamespace(store=project.store, client=None), stored)
    project.label(range(1, 11))
    project.cycle()
    export(project.installation, 1, tmp_path / "out", onnx=False)
    cells, flat = {"price": 104, "rooms": 2}, {"item.price": 104, "item.rooms": 2}
    model = labelsift.load(tmp_path / "out")
    forms = [flat, {"item": cells}, {"item": json.dumps(cells)}, {"item": cells | {"floor": 3}, "source": "web"}]
    assert model.predict(forms) == model.predict(labelsift.Data(records=[flat | {"id": 7}])) * len(forms)
    assert model.predict([flat]) != model.predict([flat | {"item.price": 4}])
