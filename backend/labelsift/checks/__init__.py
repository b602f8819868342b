"""The registry of noise checks: pure functions that flag tasks not worth a label. The first to fire names the flag."""

from labelsift.checks import autoencoder, copies, pictures, similarity, texts
from labelsift.checks.base import CalibratedCheck, Rule

RULES = (
    pictures.BLANK,
    pictures.NOISE,
    pictures.STRIPES,
    texts.EMPTY,
    texts.GARBLED,
    copies.DUPLICATE,
    copies.NEAR_DUPLICATE,
)
CALIBRATED = (pictures.COVERED, similarity.SSIM, similarity.EDGES, similarity.NEIGHBOURS, autoencoder.AUTOENCODER)
_ALL: tuple[Rule | CalibratedCheck, ...] = (*RULES, *CALIBRATED)
CHECKS = {check.name: check for check in _ALL}
