"""A model learns from the pool's neighbourhoods, needs no pool to answer, and never meets an audit task."""

import json
from dataclasses import replace

import numpy as np
import pytest

import labelsift
from labelsift.models import neighbourhoods
from labelsift.project import versions
from labelsift.service.export import export
from tests.support import samples
from tests.support.mirror import Fields, MirroredProject
from tests.support.rows_read import trained_and_read


def accuracy_with(labels, shares):
    """Overall and in the last class, for noisy clouds with these shares of the pool."""
    rng = np.random.default_rng(0)
    codes = np.concatenate([np.arange(labels) % len(shares), rng.choice(len(shares), 1500, p=shares)])
    points = (rng.normal(size=(len(codes), 40)) + 3.5 * np.eye(len(shares), 40)[codes]).astype(np.float32)
    known = labelsift.Data(embeddings=points[:labels], labels=list(map(str, codes[:labels])))
    lines = labelsift.rank(labelsift.Data(embeddings=points[labels:]), labeled=known, options={"screen": False})
    right = np.array([int(line.predicted) for line in sorted(lines, key=lambda line: line.id)]) == codes[labels:]
    return right.mean(), right[codes[labels:] == len(shares) - 1].mean()


@pytest.mark.parametrize("sample", [10_000, 700], ids=["whole pool", "sample of the pool"])
def test_the_pool_makes_few_labels_go_further_also_in_a_rare_class(monkeypatch, sample):
    shares = [0.4, 0.3, 0.27, 0.03]
    monkeypatch.setattr(neighbourhoods, "SAMPLE", sample)
    overall, rare = accuracy_with(16, shares)
    monkeypatch.setattr(neighbourhoods, "NEIGHBOURS", 0)
    plain, plain_rare = accuracy_with(16, shares)
    assert overall > plain + 0.02
    assert rare > plain_rare - 0.1


def test_the_stored_and_the_exported_head_answer_alike_and_no_audit_task_is_read(tmp_path):
    project = MirroredProject.of_digits(500, screen=False, audit_share=0.2)
    project.label(range(1, 61))
    run, read = trained_and_read(project)
    assert run.model.guide is not None and run.model.landmarks is not None
    assert read == set(np.flatnonzero(~run.data.audit)) != set(range(500))

    rows = np.arange(100, 140)
    stored = versions.load_version(run.target, run.data.corpus, versions.serving_version(run.target))
    assert stored.doubt(rows) == pytest.approx(run.model.doubt(rows), abs=1e-6)
    assert stored.probs(rows) == pytest.approx(run.model.probs(rows), abs=1e-6)
    export(project.installation, 1, tmp_path / "out", onnx=False)
    assert json.loads((tmp_path / "out/labelsift.json").read_text())["format"] == 2
    loaded = labelsift.load(tmp_path / "out").predict(labelsift.Data(images=samples.digit_arrays(40, 100)[0]))
    answers, confidences = run.model.answers(rows)
    assert [one.answer for one in loaded] == answers
    assert [one.confidence for one in loaded] == pytest.approx(confidences, abs=5e-3)


@pytest.mark.usefixtures("warm")
def test_tasks_with_several_inputs_learn_from_the_pool_and_so_does_their_export(tmp_path):
    config = samples.with_title(samples.config("text", samples.SUBJECTS))
    tasks = [(f"Note {n % 5}" if n % 2 else "", *pair) for n, pair in enumerate(samples.sentences(200))]
    project = MirroredProject(config, [(Fields(title=a, item=b), label) for a, b, label in tasks], audit_share=0)
    project.label(range(1, 13))
    model = project.trained().model
    assert model.guide is not None and model.landmarks is not None
    export(project.installation, 1, tmp_path / "out", onnx=False)
    loaded = labelsift.load(tmp_path / "out").predict(labelsift.Data(inputs=[task[:2] for task in tasks[20:40]]))
    answers, confidences = model.answers(np.arange(20, 40))
    assert [one.answer for one in loaded] == answers == [task[2] for task in tasks[20:40]]
    assert [one.confidence for one in loaded] == pytest.approx(confidences, abs=5e-3)


def test_a_task_of_the_pool_that_is_also_a_test_task_is_not_learned_from():
    run = MirroredProject.of_digits(20, audit_share=0).encoded()
    assert replace(run.data, test=np.arange(5)).training_set(run.target).pool.tolist() == list(range(5, 20))
