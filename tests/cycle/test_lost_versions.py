"""A pin and its versions outlast all that leaves a network as it was, and are never dropped in silence."""

import os
import shutil

import huggingface_hub.constants
import pytest
import transformers
from sqlalchemy import select

from labelsift.cycle import tune
from labelsift.networks import PretrainedEncoder, UserNetwork
from labelsift.networks.hub import locate
from labelsift.service import versions as admin
from labelsift.store.tables import ModelVersion
from tests.releases import formulas
from tests.support import models, samples
from tests.support import tiny_networks as tiny
from tests.support.mirror import MirroredProject

SCALED = """
from parts import scale

def scaled():
    (own := build()).register_forward_hook(lambda part, given, result: result * scale.FACTOR)
    return own
"""


def text_project(**chosen):
    config, usual = (
        samples.config("text", samples.SUBJECTS),
        {"screen": False, "selector": "margin", "audit_share": 0.3},
    )
    project = MirroredProject(config, samples.sentences(70), **usual | chosen)
    project.label(range(1, 21))
    return project


def pinned(project):
    admin.pin(project.installation, 1, project.cycle().model_id)
    project.label(range(21, 31))
    project.cycle()
    return answers(project)


def answers(project):
    return {line.id: (line.predicted, line.confidence) for line in project.queue()}


def touch(folder):
    for file in folder.iterdir():
        os.utime(file, (1, 1))
    (folder / "README.md").write_text("A card that came later.")


def as_stored_by_the_first_release(project, **settings):
    with project.store.session() as session:
        for version in session.scalars(select(ModelVersion)):
            version.settings = {name: one for name, one in version.settings.items() if name != "record"} | settings


@pytest.fixture
def classifier(tmp_path):
    tiny.bert(tmp_path / "own", transformers.BertForSequenceClassification, id2label=dict(enumerate(samples.SUBJECTS)))
    return tmp_path / "own"


@pytest.fixture
def encoder(tmp_path):
    tiny.bert(tmp_path / "encoder")
    return tmp_path / "encoder"


@pytest.mark.parametrize("first_release", [False, True])
def test_a_touched_or_moved_model_keeps_its_pin_and_its_cache(classifier, monkeypatch, first_release):
    before = pinned(project := text_project(model=str(classifier), encoder=str(classifier)))
    monkeypatch.setattr(UserNetwork, "__call__", None)
    if first_release:
        origin = formulas.digest(formulas.fingerprint(classifier), None, sorted(samples.SUBJECTS))
        as_stored_by_the_first_release(project, origin=origin)
        shutil.rmtree(project.store.cache / "stamps")
        assert project.cycle().pinned
    touch(classifier)
    assert project.cycle().pinned
    moved = str(classifier.rename(classifier.with_name("moved")))
    project.change(model=moved, encoder=moved)
    assert (project.cycle().pinned, answers(project)) == (True, before)


def test_a_touched_encoder_encodes_and_trains_nothing(encoder, monkeypatch):
    version = (project := text_project(encoder=str(encoder))).cycle().model_id
    monkeypatch.setattr(PretrainedEncoder, "__call__", None)
    touch(encoder)
    assert project.cycle().model_id == version


def test_a_dropped_pin_is_noted_until_an_admin_acts(classifier):
    pinned(project := text_project(model=str(classifier), encoder=str(classifier)))
    tiny.bert(classifier, transformers.BertForSequenceClassification, 1, id2label=dict(enumerate(samples.SUBJECTS)))
    for _ in range(2):
        status = project.cycle()
        assert not status.pinned
        assert "The pin on version 1 is dropped, since it is of another model" in " ".join(status.notes)
    admin.unpin(project.installation, 1)
    assert "dropped" not in " ".join(project.cycle().notes)


@pytest.mark.parametrize(
    ("cause", "harm"),
    [
        ("its encoder or the project's inputs have changed", lambda home, encoder: tiny.bert(encoder, seed=1)),
        ("its files are gone", lambda home, encoder: shutil.rmtree(home / "models")),
        ("its file is damaged", lambda home, encoder: (home / "models/1/1/head.safetensors").write_bytes(b"cut")),
    ],
)
def test_a_head_that_cannot_run_as_it_was_trained_is_replaced_with_a_note(encoder, cause, harm):
    pinned(project := text_project(encoder=str(encoder)))
    harm(project.store.home, encoder)
    status = project.cycle()
    assert (status.pinned, status.model_id) == (False, 2)
    assert status.notes[0].startswith(f"The pin on version 1 is dropped, since {cause}.")
    assert status.notes[1].startswith("Gain is counted from version 2")


def test_damaged_heads_fail_no_cycle():
    project = MirroredProject.of_digits(120, audit_share=0.3, screen=False)
    for _ in range(4):
        project.cycle()
        project.label_next(20)
    project.cycle()
    for file in project.store.home.glob("models/1/*/head.safetensors"):
        file.write_bytes(file.read_bytes()[:100])
    status = project.cycle()
    assert status.model_id == 5
    assert status.notes == ["Gain is counted from version 5, since the first model has lost its file or its encoder."]


def test_a_pinned_head_keeps_the_revision_that_it_was_trained_on(encoder, tmp_path, monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(hub := tmp_path / "hub"))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    tiny.as_download(encoder, hub, "some/encoder", "a" * 40)
    before = pinned(project := text_project(encoder="some/encoder"))
    tiny.bert(encoder, seed=1)
    tiny.as_download(encoder, hub, "some/encoder", "b" * 40)
    assert [locate(f"some/encoder{end}").name[0] for end in ("", "@main", f"@{'a' * 40}")] == ["b", "b", "a"]
    project.change(seed=1)
    assert (project.cycle().pinned, answers(project)) == (True, before)


def test_a_head_from_the_first_release_reads_its_encoder_as_it_did_then(encoder):
    before = pinned(project := text_project(encoder=str(encoder)))
    as_stored_by_the_first_release(project)
    tiny.as_sentence_model(encoder, {"pooling_mode": ["cls", "max"]})
    for seed in (1, 2):
        project.change(seed=seed)
        assert (project.cycle().pinned, answers(project)) == (True, before)
    admin.unpin(project.installation, 1)
    assert project.trained().model.head.centre.shape == (32,)


def test_an_edit_to_a_module_that_the_factory_imports_is_seen_and_one_to_another_is_not(tmp_path):
    model, _ = models.digit_model(folder := tmp_path / "model", steps=10)
    (folder / "parts").mkdir()
    (folder / "parts/scale.py").write_text("FACTOR = 1")
    (folder / "model.py").write_text(models.FACTORY + SCALED)
    project = MirroredProject.of_digits(40, model=model.replace(":build", ":scaled"), selector="gini", screen=False)
    before = pinned(project)
    (folder / "train.py").write_text("print('not part of the model')")
    assert (project.cycle().pinned, answers(project)) == (True, before)
    (folder / "parts/scale.py").write_text("FACTOR = -1")
    assert not project.cycle().pinned
    assert all(answer != before[task][0] for task, (answer, _) in answers(project).items())


def test_another_seed_or_reference_is_another_fine_tune(tmp_path):
    model, reference = models.digit_model(tmp_path / "model", steps=3, count=40)
    project = MirroredProject.of_digits(50, model=model, audit_share=0, screen=False, finetune_epochs=1)
    project.label(range(1, 46))
    for change in ({}, {"seed": 1}, {"reference": str(reference)}):
        project.change(**change)
        project.trained()
        assert "Fine-tuned version" in tune.tune(project.installation, 1)
        assert "not changed" in tune.tune(project.installation, 1)
