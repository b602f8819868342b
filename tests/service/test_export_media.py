"""An exported head answers as it did in its project, whatever the inputs, and needs only its own folder."""

import base64
import shutil

import pytest

import labelsift
from labelsift.project import versions
from labelsift.service.export import export
from tests.support import media_projects, tiny_networks
from tests.support.mirror import Fields, MirroredProject

QUICK = ("Audio", "Video", "Pdf")


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    media_projects.save_encoders(folder := tmp_path_factory.mktemp("encoders"))
    return folder


def data_uri(content, suffix):
    return f"data:application/{suffix};base64,{base64.b64encode(content).decode()}"


def trained(case, encoder):
    pairs = [(Fields(data), label) for data, label in media_projects.tasks(case, 14, data_uri)]
    project = MirroredProject(media_projects.config(case.tags), pairs, encoder=encoder or None, audit_share=0)
    project.label(range(1, 11))
    project.cycle()
    return project


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in media_projects.CASES]
)
def test_the_loaded_model_gives_the_answers_of_the_queue(name, saved, tmp_path):
    case, own = media_projects.CASES[name], shutil.copytree(saved, tmp_path / "our, encoders")
    names = {one.name: str(one).replace(",", "%2C") if "," in case.encoder else one for one in own.iterdir()}
    project = trained(case, case.encoder.format(**names))
    lines = [line for line in project.queue() if line.predicted]
    export(project.installation, 1, tmp_path / "out")
    shutil.rmtree(own)
    found = labelsift.load((tmp_path / "out").rename("moved")).predict(
        [project.tasks[line.id]["data"] for line in lines]
    )
    assert {line.predicted for line in lines} == set(media_projects.CLASSES)
    assert [one.answer for one in found] == [line.predicted for line in lines]
    assert [one.confidence for one in found] == pytest.approx([line.confidence for line in lines], abs=0.01)


@pytest.mark.slow
def test_a_version_on_two_downloads_outlasts_a_new_revision_of_one(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(cache := tmp_path / "hub"))
    for name in ("image", "text"):
        tiny_networks.as_download(saved / name, cache, f"acme/{name}", "a" * 40)
    project = trained(media_projects.CASES["Pdf"], "acme/image,acme/text")
    version = versions.serving_version(project.encoded().target)
    assert version.settings["record"]["encoder"] == f"acme/image@{'a' * 40},acme/text@{'a' * 40}"
    tiny_networks.bert(tmp_path / "newer", seed=1)
    tiny_networks.as_download(tmp_path / "newer", cache, "acme/text", "b" * 40)
    export(project.installation, 1, tmp_path / "out")
    exported = (tmp_path / "out/encoder/other/model.safetensors").read_bytes()
    assert exported == (saved / "text/model.safetensors").read_bytes()
