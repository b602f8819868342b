"""SSIM against scikit-image's pair loop, and the first scenario of SaneDL (Fashion-MNIST against MNIST, LeNet)."""

from collections.abc import Iterator

import numpy as np
from skimage.metrics import structural_similarity
from sklearn.metrics import roc_auc_score

from benchmarks.common import join, load, outputs_of, print_table, timed
from benchmarks.pollution import with_lenet
from labelsift.checks.autoencoder import AutoencoderOptions, autoencoder
from labelsift.compute.ssim import all_pairs

GAUSSIAN = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 255}


def ssim_row(name: str, title: str) -> list[object]:
    images = np.stack(load(f"{name}/test.npz", 1500).images)
    planes = images.reshape(*images.shape[:3], -1)
    ours, seconds = timed(lambda: all_pairs(planes[:1000], planes[1000:]))
    axis = {"channel_axis": -1} if images.ndim == 4 else {}
    theirs, part = timed(
        lambda: [[structural_similarity(a, b, **GAUSSIAN, **axis) for b in images[1000:]] for a in images[:10]]
    )
    return [title, seconds, 100 * part, f"{100 * part / seconds:.0f}×", f"{abs(ours[:10] - theirs).max():.0e}"]


def sanedl_rows() -> Iterator[list[object]]:
    case = with_lenet("fashion_mnist", "mnist")
    outputs = outputs_of(join(case.pool, case.other), case.known, case.model)
    foreign = np.arange(len(outputs.pool)) >= len(case.pool)
    paper = {"directions": False, "encoder": False}
    for title, chosen in (("summed", paper), ("strict", paper | {"assertion": "strict"}), ("our defaults", {})):
        reading = autoencoder.read(outputs, AutoencoderOptions(threshold="paper", **chosen))
        values = reading.values[len(outputs.basis.held) :]
        caught, alarms = (100 * float(np.mean(values[which] > reading.limit)) for which in (foreign, ~foreign))
        yield [title, f"{roc_auc_score(foreign, values):.4f}", caught, alarms]
    yield ["the paper", "0.997", 98.2, 1.6]


if __name__ == "__main__":
    header = ["SSIM, 1,000 × 500", "Ours, s", "scikit-image, s (from 5,000 pairs)", "Ratio", "Largest difference"]
    print_table(header, (ssim_row(*case) for case in (("mnist", "28×28 grey"), ("cifar10", "32×32 colour"))))
    print_table(["Autoencoder, δ = 3", "AUC", "Caught, %", "False alarms, %"], sanedl_rows())
