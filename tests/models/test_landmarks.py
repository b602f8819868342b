"""Landmarks follow borders that a head cannot, and stay with their classes."""

import numpy as np
import pytest

import labelsift
from labelsift.core.settings import load_settings
from labelsift.core.types import no_progress
from labelsift.models import landmarks, neighbourhoods
from labelsift.models.landmarks import Landmarks
from labelsift.offline.file_run import prepare_run
from labelsift.options import for_ranking
from tests.support.mirror import MirroredProject


def accuracy_on_crossed_clouds(labels):
    """Each class has two clouds that lie opposite each other, so no straight border parts them."""
    rng = np.random.default_rng(0)
    clouds = np.arange(labels + 600) % 4
    points = rng.normal(size=(len(clouds), 12)) + 6 * np.concatenate([np.eye(2, 12), -np.eye(2, 12)])[clouds]
    points, names = points.astype(np.float32), np.array(["A", "B"])[clouds % 2]
    known = labelsift.Data(embeddings=points[:labels], labels=names[:labels].tolist())
    lines = labelsift.rank(labelsift.Data(embeddings=points[labels:]), labeled=known, options={"screen": False})
    return np.mean([line.predicted == names[labels + line.id] for line in lines])


def test_many_labels_give_landmarks_without_a_teacher(monkeypatch):
    monkeypatch.setattr(neighbourhoods, "MOST_LABELS", 100)
    assert accuracy_on_crossed_clouds(400) > 0.97
    monkeypatch.setattr(landmarks, "OF_SHARES", 0)
    assert accuracy_on_crossed_clouds(400) < 0.8


def two_landmarks(codes):
    features = np.array([[1, 0.1], [1, -0.1], [0.1, 1], [-0.1, 1]], np.float32)
    said = np.array([0, 0, 1, 2])[:, None] == np.arange(3)
    return Landmarks.of(features, said, np.array(codes), np.array([[0, 1], [2, 3]]))


@pytest.fixture
def two():
    return two_landmarks([0, 0, 1, 1])


@pytest.mark.parametrize("codes", [[0, 1, 0, 1], [1, 1, 1, 1]])
def test_they_have_no_say_unless_neighbours_agree_more_than_by_chance(codes):
    logits = np.array([[0, 1, 0]], np.float32)
    assert two_landmarks(codes).joined_with(logits, np.array([[1, 0]], np.float32), "cpu").tolist() == [[0, 1, 0]]


def test_a_landmark_is_the_mean_of_its_tasks(two):
    assert two.places.tolist() == [[1, 0], [0, 1]]
    assert two.shares.tolist() == [[1, 0, 0], [0, 0.5, 0.5]]


def test_a_class_that_is_smaller_than_a_neighbourhood_wins_its_own():
    codes = np.array([0] * 20 + [1] * 17 + [2] * 3)
    groups = np.arange(40).reshape(4, 10)
    found = Landmarks.of(np.eye(4, dtype=np.float32).repeat(10, 0), codes[:, None] == np.arange(3), codes, groups)
    assert found.shares.argmax(1).tolist() == [0, 0, 1, 2]


def test_copies_of_a_task_do_not_pass_for_neighbours_that_agree():
    rng = np.random.default_rng(0)
    points, names = rng.normal(size=(300, 200)).astype(np.float32), rng.choice(["A", "B"], 40).tolist()
    sets = {
        "pool": labelsift.Data(embeddings=points.repeat(11, 0)),
        "labeled": labelsift.Data(embeddings=points[:40], labels=names),
    }
    model = prepare_run(sets, for_ranking({}, None), load_settings(), no_progress, pool_labels=False).train()
    assert model.landmarks.weight < 0.05


def test_passes_with_dropout_are_of_the_model_that_answers(monkeypatch):
    project = MirroredProject.of_digits(500, screen=False)
    project.label(range(1, 61))
    model, rows = project.trained().model, np.arange(100, 140)
    monkeypatch.setattr("labelsift.kinds.classes.model.DROPOUT", 0)
    assert model.landmarks.weight > 0.1
    assert model.dropout(rows, 2, 0)[:, 1] == pytest.approx(model.probs(rows), abs=1e-5)


def test_they_tip_a_close_call_but_do_not_overrule_a_sure_head(two):
    logits = np.array([[0, 1, 0], [0, 4, 0]], np.float32)
    assert two.joined_with(logits, np.array([[1, 0], [1, 0]], np.float32), "cpu").argmax(1).tolist() == [0, 1]


def test_shares_follow_their_classes_when_those_change(two):
    stored = Landmarks.stored_in(two.weights())
    assert stored.renamed("abc", "cda").shares.tolist() == [[0, 0, 1], [0.5, 0, 0]]


def test_weights_from_before_landmarks_have_none():
    assert Landmarks.stored_in({"weight": np.zeros((1, 2, 2))}) is None
