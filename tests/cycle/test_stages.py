"""The stages of a cycle, one at a time and with no server."""

import json

import pytest
from PIL import Image

from labelsift.cycle import stored_queue
from labelsift.cycle.preview import make_preview
from labelsift.project import versions
from labelsift.service import preview, status
from labelsift.service import versions as admin
from tests.support import samples
from tests.support.mirror import MirroredProject

RATED = samples.config("image", ["d0", "d1"]).replace("</View>", '<Rating name="stars" toName="item"/></View>')


@pytest.fixture
def project():
    project = MirroredProject.of_digits(300, audit_share=0.2)
    project.cycle()
    return project


def test_the_snapshot_keeps_audit_tasks_out_of_every_set_and_counts_a_copy_once(project):
    labelled = project.label_next(50)
    project.add([(project.tasks[labelled[0]]["data"]["item"], project.truth[labelled[0]])])
    project.label([301])
    run = project.encoded()
    data, audit = run.data, set(run.data.ids[run.data.audit])
    assert len(audit & set(labelled)) == len(data.audited(run.target)) == 10
    assert set(data.ids[data.training(run.target)]) == set(labelled) - audit
    assert not audit & {*data.ids[data.pool], *data.ids[data.labelled], *data.ids[data.centring_rows]}


def test_a_version_is_trained_only_when_training_labels_change(project):
    assert project.trained().target.state.model_id is None
    project.label_next(40)
    first = project.trained().target.state.model_id
    audit = [line.id for line in project.queue() if line.reason.startswith("audit")]
    project.label(audit[:5])
    assert project.trained().target.state.model_id == first
    project.label_next(5)
    assert project.trained().target.state.model_id == first + 1


def test_a_version_from_wrong_labels_is_refused(project):
    project.label_next(100)
    good = project.cycle().model_id
    project.label_next(150, label_of=lambda task: str((int(project.truth[task]) + 1) % 10))
    run = project.trained()
    assert run.target.state.model_id == good
    assert "did worse" in versions.all_versions(run.target)[-1].refused


def test_quality_and_gain_are_those_of_the_answers_on_audit_tasks(project):
    audit = [line.id for line in project.queue() if line.reason.startswith("audit")]
    others = [line.id for line in project.queue() if line.id not in audit]
    right = []
    for some in (others[:8], others[8:120]):
        project.label(some)
        project.cycle()
        right.append(sum(line.predicted == project.truth[line.id] for line in project.queue() if line.id in audit))
    project.label(audit)
    report = project.cycle()
    assert (report.training_labels, report.quality.n) == (120, len(audit))
    assert report.quality.value == pytest.approx(right[1] / len(audit))
    assert report.gain.value == pytest.approx((right[1] - right[0]) / len(audit))
    assert report.gain.low > 0


def test_pruning_keeps_the_first_the_pinned_and_the_newest(project, monkeypatch):
    monkeypatch.setattr(versions, "NEWEST", 1)
    monkeypatch.setattr(versions, "RUNG", 100)
    for _ in range(4):
        project.label_next(15)
        run = project.trained()
    assert [one.id for one in versions.all_versions(run.target)] == [1, 4]
    assert sorted(folder.name for folder in run.target.version_folder(1).parent.iterdir()) == ["1", "4"]
    admin.pin(project.installation, 1, 1)
    project.label_next(15)
    assert project.trained().target.state.model_id == 1


def test_the_queue_is_current_until_something_that_may_move_it_changes(project):
    def is_current():
        return stored_queue.is_current(project.trained().data)

    project.change(window=50, schedule="1h")
    assert is_current()
    project.label([next(line.id for line in project.queue() if line.reason.startswith("audit"))])
    assert is_current()
    project.change(seed=1)
    assert not is_current()


def test_a_preview_changes_nothing_else(project):
    project.change(audit_share=0)
    project.label(range(1, 271))
    project.cycle()
    before = vars(project.store.project(1)) | {"_sa_instance_state": None, "preview": None}
    project.label(range(271, 290))
    before |= {name: getattr(project.store.project(1), name) for name in ("revision", "new_labels")}
    preview.request_preview(project.installation, 1, {"selector": "margin"})
    make_preview(project.installation, 1)
    assert preview.preview(project.installation, 1).selector == "margin"
    assert vars(project.store.project(1)) | {"_sa_instance_state": None, "preview": None} == before


def test_another_control_has_its_own_answers_and_the_first_gets_its_pin_back():
    pairs = [(uri, f"d{int(digit) % 2}") for uri, digit in samples.digit_uris(120)]
    project = MirroredProject(RATED, pairs, encoder="gradients", control="label", audit_share=0.3)
    for _ in range(2):
        project.cycle()
        project.label_next(20)
    pinned = admin.pin(project.installation, 1, project.cycle().model_id)

    project.change(control="stars")
    assert {line.predicted for line in project.queue()} == {None}
    project.label(range(1, 61), lambda task: str(task % 5 + 1))
    report = project.cycle()
    assert (report.kind, report.quality.metric, report.pinned) == ("numbers", "mae", False)
    assert all(1 <= float(line.predicted) <= 5 for line in project.queue())
    assert {point.quality.metric for point in status.curve(project.installation, 1)} == {"mae"}

    project.change(control="label")
    assert (project.cycle().model_id, project.status().pinned) == (pinned, True)


def test_each_input_has_its_own_profile():
    photos = [(samples.data_uri(samples.encoded(Image.effect_noise((90, 80), n + 9))), "a") for n in range(3)]
    table = '<View><Table name="item" value="$item"/><Number name="label" toName="item"/></View>'
    project = MirroredProject(table, photos, encoder="gradients")
    project.encoded()
    project.change(samples.config("image", "ab"))
    project.encoded()
    assert vars(project.encoded().context.medium) == {"width": 90, "height": 80, "grey": True, "chosen": ""}


def test_a_reference_may_hold_its_pictures_by_address(project, tmp_path):
    rows = [{"image": uri, "label": label} for uri, label in samples.digit_uris(400)[300:]]
    (file := tmp_path / "reference.json").write_text(json.dumps(rows))
    project.change(reference=str(file))
    project.cycle()
    assert sum(line.predicted == project.truth[line.id] for line in project.queue()) > 220
