"""What admins see of a project with several inputs and controls, and of one that is only ordered."""

import csv
import io
import json

import pytest
from PIL import Image

import labelsift
from labelsift.cli.report import describe
from labelsift.core import InputError
from labelsift.project import cycle_log
from labelsift.service import projects, status, task_previews
from labelsift.service.export import export
from labelsift.store.tables import TargetState
from tests.support import layouts, samples
from tests.support.admin import admin_of
from tests.support.mirror import Fields, MirroredProject


def log_cycle(project):
    (log := cycle_log.CycleLog(project.store, 1, print)).record(*project.store.targets(1)[:2])
    log.close()


def two_pictures(count, **chosen):
    pairs = [(Fields(data), labels) for data, labels in layouts.picture_pairs(count)]
    return MirroredProject(layouts.TWO_PICTURES, pairs, encoder="gradients+gradients", **chosen)


def test_each_control_has_its_own_figures_versions_and_export(tmp_path):
    project = two_pictures(90, audit_share=0.3)
    for _ in range(3):
        project.cycle()
        log_cycle(project)
        project.label_next(20)
    admin = admin_of(project)

    def get(path="", **query):
        return admin.get(f"/api/v1/projects/1{path}", params=query)

    first, other = get().json(), get(control="parity").json()
    assert (first["control"], other["control"], first["inputs"]) == ("size", "parity", ["left", "right"])
    assert [(one["name"], one["service"], one["model_id"], one["quality"]) for one in first["targets"]] == [
        ("size", "learned", first["model_id"], first["quality"]),
        ("parity", "learned", other["model_id"], other["quality"]),
        ("remark", "ordered", None, None),
    ]
    assert first["model_id"] != other["model_id"]
    for query, now, classes in (({}, first, {"low", "high"}), ({"control": "parity"}, other, {"even", "odd"})):
        assert {line["predicted"] for line in get("/queue", **query).json()} == classes
        assert {line["predicted"] for line in csv.DictReader(io.StringIO(get("/ranking.csv", **query).text))} == classes
        latest = get("/cycles", **query).json()[0]
        assert (latest["model_id"], latest["report"]["quality"]) == (now["model_id"], now["quality"])
        curve = status.curve(project.installation, 1, query.get("control"))
        assert (len(curve), curve[-1].quality.model_dump()) == (2, now["quality"])
        assert {one["control"] for one in get("/versions", **query).json()} == {now["control"]}
        assert f'control_quality{{control="{now["control"]}"' in admin.get("/metrics").text
        for tab in ("", "/queue", "/noise", "/second-look", "/settings", "/history", "/curve.svg"):
            assert admin.get(f"/projects/1{tab}", params=query).status_code == 200
    assert "Choose one of: size, parity, remark." in get("/queue", control="colour").json()["detail"]
    assert "is a <TextArea>. These are learned: size, parity." in get("/versions", control="remark").json()["detail"]

    export(project.installation, 1, tmp_path / "out", "parity")
    about, lines = json.loads((tmp_path / "out/labelsift.json").read_text()), get("/queue", control="parity").json()
    assert [(one["field"], one["medium"]) for one in about["inputs"]] == [("left", "image"), ("right", "image")]
    assert "Inputs: left (image), right (image)." in (tmp_path / "out/README.md").read_text()
    found = labelsift.load(tmp_path / "out").predict([project.tasks[line["id"]]["data"] for line in lines])
    assert [one.answer for one in found] == [line["predicted"] for line in lines]

    assert admin.put(f"/api/v1/projects/1/pin/{first['model_id']}?control=parity").status_code == 400
    admin.put(f"/api/v1/projects/1/pin/{first['model_id']}")
    earlier = admin.post("/api/v1/projects/1/rollback?control=parity").json()["pinned"]
    assert earlier == get("/versions", control="parity").json()[1]["id"]
    admin.delete("/api/v1/projects/1/pin?control=size")
    assert [one.pinned_id for one in project.store.targets(1)] == [None, earlier, None]

    for control, waiting in (("parity", "parity"), ("size", None)):
        admin.post(f"/api/v1/projects/1/fine-tunes?control={control}")
        assert project.store.project(1).tune_control == waiting


def test_the_points_of_a_later_controls_curve_are_kept(monkeypatch):
    monkeypatch.setattr(cycle_log, "RECENT", 1)
    project = two_pictures(2)
    for labels in (10, 20, 20, 30):
        quality = {"metric": "accuracy", "value": 0.5, "low": 0.4, "high": 0.6, "n": 50}
        with project.store.changing(TargetState, 1, "parity classes") as target:
            target.report = {"training_labels": labels, "measured_on": "audit", "quality": quality}
        log_cycle(project)
    assert [point.labels for point in status.curve(project.installation, 1, "parity")] == [10, 20, 30]
    assert len(status.history(project.installation, 1, 10)) == 3


def test_a_selector_need_suit_only_one_learned_control():
    number = '<Number name="size" toName="item"/><Choices'
    project = MirroredProject(samples.config("text", "ab").replace("<Choices", number), samples.sentences(2))
    [selector, *_] = sorted(set(samples.selectors_for("classes")) - set(samples.selectors_for("numbers")))
    projects.change_options(project.installation, 1, {"selector": selector})
    assert project.status().selector == selector
    project.change(control="size")
    with pytest.raises(InputError, match="does not suit"):
        projects.change_options(project.installation, 1, {"selector": selector})


def test_an_ordered_project_says_that_no_model_learns(product):
    project = MirroredProject(layouts.POINTS, samples.digit_uris(12), encoder="gradients")
    words, admin = describe(project.cycle()), admin_of(project)
    assert "No model learns" in words
    assert "point: ordered only, with no model, since it is a <KeyPointLabels>" in words
    pages = [admin.get(f"/projects/1{tab}").text for tab in ("", "/queue", "/second-look", "/history", "/settings")]
    assert "No model learns" in pages[0]
    for text in (words, *pages[:-1]):
        assert not [word for word in ("audit", "gain ", "enough labels", "none yet") if word in text.lower()]
    assert "audit_share" not in pages[-1]
    for command in ("versions", "pin", "rollback", "unpin", "second-look", "finetune"):
        assert "is a <KeyPointLabels>. No model learns" in product.refusal(command, 1)
    assert "No model learns" in product.refusal("export", 1, "--out", "model")
    with pytest.raises(InputError, match="`model` would do nothing"):
        projects.change_options(project.installation, 1, {"model": "some/model"})


def test_prelabels_are_named_marked_and_measured():
    project = MirroredProject.of_digits(120, audit_share=0.4)
    project.prelabel({task: (label if task % 4 else "0", None) for task, label in project.truth.items() if task % 10})
    project.cycle()
    project.label_next(90)
    now, admin = project.cycle(), admin_of(project)
    assert (now.selector, now.ranked_by, now.prelabel_source.predictions) == ("errors", "errors", 108)
    assert f"accuracy {now.prelabels.level()} of the pre-labels" in describe(now)
    overview, queue, settings = (admin.get(f"/projects/1{tab}").text for tab in ("", "/queue", "/settings"))
    for text in (describe(now), overview):
        assert ("over the pre-labels" in text, "108 pre-labels" in text, "first model" in text) == (True, True, False)
    assert queue.count(">pre-label<") == sum(line.id % 10 > 0 for line in project.queue()[:25])
    assert 'value="errors" checked' in settings
    assert 'name="prelabel_version"' in settings


def test_each_input_has_a_preview_and_a_failure_costs_only_its_own(monkeypatch):
    config = """<View><Image name="a" value="$a"/><Text name="words" value="$words"/><Image name="b" value="$b"/>
    <Choices name="label" toName="a"><Choice value="x"/><Choice value="y"/></Choices></View>"""
    wide, tall = (samples.data_uri(samples.encoded(Image.new("L", size))) for size in ((400, 200), (10, 20)))
    tasks = [Fields(a=wide, words="long " * 500, b=tall), Fields(a=samples.data_uri(b"no"), words="<b>", b=tall)]
    project = MirroredProject(config, [(data, "x") for data in tasks])
    admin = admin_of(project)

    def size(task, **query):
        reply = admin.get(f"/projects/1/tasks/{task}/thumbnail", params=query)
        return Image.open(io.BytesIO(reply.content)).size if reply.is_success else reply.status_code

    shown = task_previews.task_previews(project.installation, 1, [1, 2, 3])
    assert [(one.name, one.state) for one in shown[2].inputs] == [("a", "picture"), ("words", "text"), ("b", "picture")]
    assert (len(shown[1].inputs[1].text), shown[2].inputs[1].text, 3 in shown) == (281, "<b>", False)
    assert [size(1), size(1, input=1), size(1, input=2), size(1, input=3)] == [(384, 192), 404, (10, 20), 404]
    assert [size(2), size(2, input=2)] == [404, (10, 20)]
    monkeypatch.delattr(task_previews, "_make")
    assert size(1) == (384, 192), "it was kept"
