"""The registry of noise checks: pure functions that flag tasks not worth a label. The first to fire names the flag."""

from labelsift.checks import autoencoder, copies, images, similarity, texts
from labelsift.checks.base import CalibratedCheck, Rule
from labelsift.outputs import declared_in

RULES = declared_in(Rule, images, texts, copies)
CALIBRATED = declared_in(CalibratedCheck, images, similarity, autoencoder)
CHECKS = {check.name: check for check in RULES + CALIBRATED}
