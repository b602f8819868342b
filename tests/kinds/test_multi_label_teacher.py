"""The model for sets of classes learns from the pool, as far as neighbours have the same classes."""

import json

import numpy as np
import pytest

import labelsift
from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.kinds.multi_label.kind import MultiLabel
from labelsift.models import neighbourhoods
from labelsift.offline.file_run import prepare_run
from labelsift.options import for_ranking
from labelsift.project import versions
from labelsift.service.export import export
from labelsift_connectors.labels import of_set
from tests.support import samples
from tests.support.mirror import MirroredProject
from tests.support.rows_read import trained_and_read

SETS = (["A"], ["B"], ["A", "C"], [])


def clouds(labels, centres):
    """Noisy clouds, each with one of the `SETS`. Returns the run, and every task's set."""
    which = np.arange(labels + 1200) % len(centres)
    points = (np.random.default_rng(0).normal(size=(len(which), centres.shape[1])) + centres[which]).astype(np.float32)
    sets = [SETS[n % len(SETS)] for n in which]
    files = {
        "pool": labelsift.Data(embeddings=points[labels:]),
        "labeled": labelsift.Data(embeddings=points[:labels], labels=sets[:labels]),
    }
    return prepare_run(files, for_ranking({}, None), load_settings(), no_progress, pool_labels=False), sets[labels:]


def share_right(labels, centres):
    run, sets = clouds(labels, centres)
    return np.mean(np.array(run.train().answers(run.pool)[0]) == list(map(of_set, sets)))


def test_the_pool_makes_few_labels_go_further(monkeypatch):
    taught = share_right(16, 3.5 * np.eye(4, 40))
    monkeypatch.setattr(neighbourhoods, "NEIGHBOURS", 0)
    assert taught > share_right(16, 3.5 * np.eye(4, 40)) + 0.05


def test_many_labels_give_landmarks_that_follow_borders_which_a_head_cannot(monkeypatch):
    opposite = 6 * np.concatenate([np.eye(4, 12), -np.eye(4, 12)])
    monkeypatch.setattr(neighbourhoods, "MOST_LABELS", 100)
    assert share_right(400, opposite) > 0.9
    monkeypatch.setattr(neighbourhoods, "NEIGHBOURS", 0)
    assert share_right(400, opposite) < 0.6


def test_landmarks_have_little_say_where_neighbours_share_no_classes(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "MOST_LABELS", 100)
    assert clouds(400, np.zeros((4, 40)))[0].train().landmarks.weight.max() < 0.05
    assert clouds(400, 6 * np.eye(4, 40))[0].train().landmarks.weight.min() > 0.7


@pytest.mark.parametrize("most_labels", [100, 3000], ids=["without a teacher", "with one"])
def test_a_class_that_cuts_across_the_topics_is_still_answered(monkeypatch, most_labels):
    monkeypatch.setattr(neighbourhoods, "MOST_LABELS", most_labels)
    random, topics = np.random.default_rng(0), np.arange(2000) % 4
    urgent, points = random.random(2000) < 0.15, random.normal(size=(2000, 100)) + 8 * np.eye(4, 100)[topics]
    points[:, -1] = 2.5 * urgent
    sets = [["ABCD"[topic], *["urgent"] * bool(own)] for topic, own in zip(topics[:1000], urgent, strict=False)]
    pool, labeled = labelsift.Data(embeddings=points[1000:]), labelsift.Data(embeddings=points[:1000], labels=sets)
    lines = labelsift.rank(pool, labeled=labeled, options={"screen": False})
    assert np.mean(["urgent" in line.predicted for line in lines if urgent[1000 + line.id]]) > 0.8


def test_a_stored_model_follows_a_change_of_the_classes():
    run, _ = clouds(16, 3.5 * np.eye(4, 40))
    model = run.train()
    other = MultiLabel(("C", "new", "B", "A")).restore(
        run.corpus, model.weights(), model.classes, model.embedder.encoder
    )
    chances = other.chances(run.pool)
    assert chances[:, [3, 2, 0]] == pytest.approx(model.chances(run.pool), abs=1e-6)
    assert not chances[:, 1].any()


def test_the_stored_and_the_exported_model_answer_alike_and_no_audit_task_is_read(warm, tmp_path):
    pairs = [(text, of_set([label])) for text, label in samples.sentences(300)]
    config = samples.config("text", samples.SUBJECTS, choice="multiple")
    project = MirroredProject(config, pairs, screen=False, audit_share=0.2)
    project.label(range(1, 31))
    run, read = trained_and_read(project)
    assert run.model.landmarks.weight.min() > 0.5
    assert read == set(np.flatnonzero(~run.data.audit)) != set(range(300))

    rows = np.arange(100, 140)
    stored = versions.load_version(run.target, run.data.corpus, versions.serving_version(run.target))
    assert stored.chances(rows) == pytest.approx(run.model.chances(rows), abs=1e-6)
    export(project.installation, 1, tmp_path / "out", onnx=False)
    assert json.loads((tmp_path / "out/labelsift.json").read_text())["format"] == 2
    loaded = labelsift.load(tmp_path / "out").predict([text for text, _ in pairs[100:140]])
    answers, confidences = run.model.answers(rows)
    assert [one.answer for one in loaded] == answers
    assert [one.confidence for one in loaded] == pytest.approx(confidences, abs=5e-3)
