"""A GPU against the CPU."""

import numpy as np
import pytest
import torch
from scipy.stats import spearmanr

import labelsift
from labelsift import Data
from labelsift.compute.ssim import all_pairs
from labelsift.content import Look, decode
from labelsift.models.encoders import choose_encoder
from tests.support import kinds, samples
from tests.support.arrays import blobs

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not (torch.cuda.is_available() or torch.backends.mps.is_available()), reason="needs a GPU"),
]
DEVICES = ("cpu", "auto")


@pytest.mark.parametrize(("modality", "reads"), [("image", "whole"), ("text", "whole"), ("text", "words")])
def test_encoders_in_half_precision(modality, reads):
    contents = [decode(modality, item) for item, _ in (samples.digits if modality == "image" else samples.sentences)(8)]
    cpu, gpu = (
        choose_encoder(None, modality, look=Look(16, 16), size=None, device=device, reads=reads)(contents)[
            "embeddings"
        ].astype(float)
        for device in DEVICES
    )
    assert (np.linalg.norm(cpu - gpu, axis=1) < 0.02 * np.linalg.norm(cpu, axis=1)).all()


def test_ssim():
    pictures = np.random.default_rng(0).integers(0, 256, (40, 24, 24, 3), np.uint8)
    assert all_pairs(pictures, pictures, "auto") == pytest.approx(all_pairs(pictures, pictures, "cpu"), abs=1e-4)


@pytest.mark.parametrize("selector", samples.selectors_for("classes"))
def test_selectors_behind_the_screen(monkeypatch, selector):
    pool, known = (Data(embeddings=data.activations, labels=data.labels) for data in (blobs(400), blobs(400, seed=1)))
    scores = []
    for device in DEVICES:
        monkeypatch.setenv("LABELSIFT_DEVICE", device)
        scores.append(labelsift.rank(pool, labeled=known, selector=selector).scores)
    assert spearmanr(*scores).statistic > 0.9


def test_the_oracle(monkeypatch):
    known = Data(records=(trips := kinds.trips(300)), labels=[kinds.fare(trip) for trip in trips])
    expected = []
    for device in DEVICES:
        monkeypatch.setenv("LABELSIFT_DEVICE", device)
        lines = labelsift.rank(Data(records=kinds.trips(30, seed=1)), labeled=known)
        expected.append({line.id: float(line.predicted) for line in lines})
    assert expected[1] == pytest.approx(expected[0], abs=1.5)
