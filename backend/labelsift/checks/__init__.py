"""The registry of noise checks: pure functions that flag tasks not worth a label. The first to fire names the flag."""

from labelsift.checks import autoencoder, copies, images, no_content, similarity, texts
from labelsift.checks.base import CalibratedCheck, Rule
from labelsift.outputs import declared_in

RULES = declared_in(Rule, images, texts, no_content, copies)
CALIBRATED = declared_in(CalibratedCheck, images, similarity, autoencoder)
CHECKS = {check.name: check for check in RULES + CALIBRATED}
NOTHING = ("blank", "empty", *(rule.name for rule in declared_in(Rule, no_content)))
"""The rules that find a task with nothing in it. They use no model, so they may judge audit tasks too."""
