import json

import numpy as np
import pytest

import labelsift
from labelsift import Data
from labelsift.cli import curves
from tests.support import scenes
from tests.support.arrays import blobs


def test_failure_metrics_on_a_worked_case():
    failed = [1, 0, 1, 0, 0, 0, 0, 0, 0, 1]
    assert labelsift.apfd(failed) == pytest.approx(1 - (1 + 3 + 10) / 30 + 1 / 20)
    assert (labelsift.trc(failed, 2), labelsift.trc(failed, 5)) == (1 / 2, 2 / 3)
    assert labelsift.detection_rate(failed, 5) == 0.4


def test_coverage_saves_labels(product, tmp_path):
    for name, seed in (("train", 0), ("test", 1)):
        data = blobs(600, classes=20, width=16, seed=seed, spread=0.5)
        np.savez(f"{name}.npz", embeddings=data.activations, labels=data.labels)
    arguments = ("simulate", "train.npz", "--test", "test.npz", "--batch", 20, "--budget", 50, "--seeds", 2)
    result = json.loads(product(*arguments, "--selector", "coverage", "--selector", "nns", "--set", "k=3", "--json"))
    assert (result["metric"], result["labels"], list(result["curves"])) == (
        "accuracy",
        [20, 40, 50],
        ["coverage", "nns"],
    )
    assert result["curves"]["coverage"][0] > result["baseline"][0] + 0.2
    assert result["labels_saved"]["coverage"] >= 10
    assert "saved" in product(*arguments, "--plot", "curves.png")
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert "--test" in product.refusal("simulate", "train.npz")


def test_a_fixed_model_is_judged_on_its_failures_and_a_repeat_counts_once():
    data = blobs(300, spread=1.5)
    result = labelsift.simulate(
        data, blobs(100, seed=1), selectors=["gini"], batch=50, budget=100, seeds=1, options={"screen": False}
    )
    failed = (data.probs.argmax(1) != data.labels)[np.argsort((data.probs**2).sum(1))]
    assert result.failures["gini"].apfd == pytest.approx(labelsift.apfd(failed))
    assert result.failures["gini"].detection_rate == pytest.approx([failed[:50].mean(), failed[:100].mean()])
    assert result.curves["gini"][-1] > 0.6

    twice = Data(**{name: np.concatenate([getattr(data, name)] * 2) for name in ("probs", "activations", "labels")})
    result = labelsift.simulate(twice, selectors=["gini"], batch=100, budget=100, seeds=1, options={"screen": False})
    assert result.failures["gini"].detection_rate == pytest.approx([failed[:50].sum() / 100])


def test_boxes_are_counted_beside_pictures(tmp_path):
    made = [(picture, boxes[: 1 + n % 2]) for n, (picture, boxes) in enumerate(map(scenes.scene, range(8)))]
    options = scenes.tiny_encoder(tmp_path / "encoder") | {"screen": False}
    result = labelsift.simulate(scenes.data_of(made[:6]), scenes.data_of(made[6:]), batch=3, seeds=1, options=options)
    assert (result.metric, result.labels, list(result.boxes_saved)) == ("map50", [3, 6], list(result.curves))
    assert all(3 <= first <= 6 and last == 9 for first, last in result.boxes.values())
    assert "Boxes drawn" in curves.tables(result)
    curves.draw(result, tmp_path / "curves.svg")
    assert "simulated boxes" in (tmp_path / "curves.svg").read_text()
