import numpy as np
import pytest
from skimage.metrics import structural_similarity
from sklearn.datasets import load_sample_images

from labelsift.compute import retrieval
from labelsift.compute.retrieval import ssim_neighbours
from labelsift.compute.ssim import all_pairs, chosen_pairs


def crops(count, channels, seed=0):
    photo, random = load_sample_images().images[0][..., :channels], np.random.default_rng(seed)
    return np.stack([photo[y : y + 20, x : x + 26] for y, x in random.integers(0, 400, (count, 2))])


@pytest.mark.parametrize("channels", [1, 3])
def test_it_is_scikit_images(channels):
    first, second = crops(6, channels), crops(8, channels, seed=1)
    first[0], second[0], second[1] = 255, 254, first[1]
    settings = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255, "channel_axis": -1}
    expected = np.array([[structural_similarity(a, b, **settings) for b in second] for a in first])
    assert all_pairs(first, second) == pytest.approx(expected, abs=1e-4)
    chosen = np.random.default_rng(0).integers(0, 8, (6, 4))
    assert chosen_pairs(first, second, chosen) == pytest.approx(np.take_along_axis(expected, chosen, 1), abs=1e-4)


def test_the_shortlists_keep_a_pictures_own_copy():
    reference = crops(300, 1)
    found = ssim_neighbours(reference[:20], reference, np.zeros(300, int), k=5, seed=0, device="cpu")
    assert found[:, 0, 0] == pytest.approx(1, abs=1e-4)
    assert found[:, 1, 0].tolist() == list(range(20))


def test_a_large_class_is_stood_for_by_a_sample(monkeypatch):
    monkeypatch.setattr(retrieval, "MEMBERS", 40)
    reference, labels = crops(330, 1), np.repeat([0, 1], [300, 30])
    found = retrieval.within_classes(reference, labels, reference, labels, k=1, device="cpu")[:, 1, 0].astype(int)
    assert len(set(found[:300])) == 40
    assert (labels[found] == labels).all()
    assert found[300:].tolist() == list(range(300, 330))
