"""Pictures with nothing in them, or with a part blotted out."""

import numpy as np

from labelsift.checks.base import CalibratedCheck, CheckOptions, Reading, Rule, flags_where
from labelsift.core import Array
from labelsift.outputs import Outputs

FLAT_RANGE = 6  # of 255 shades; JPEG alone can make this much of one colour
NOISE_ORDER = 0.2
STRIPES_COHERENCE = 0.998


def flat_square(thumbnails: Array) -> Array:
    """The side of each picture's largest square of one colour, as a share of the picture's."""
    sides = np.ones(len(thumbnails))
    for at in range(0, len(thumbnails), 4096):
        pixels = thumbnails[at : at + 4096].astype(np.int16)
        corner = pixels[:, 1:, 1:]
        others = (pixels[:, :-1, 1:], pixels[:, 1:, :-1], pixels[:, :-1, :-1])
        flat = np.logical_and.reduce([(abs(corner - other) <= 1).all(3) for other in others])
        while flat.any():
            sides[at : at + 4096] += flat.any((1, 2))
            flat = flat[:, 1:, 1:] & flat[:, :-1, 1:] & flat[:, 1:, :-1] & flat[:, :-1, :-1]
    return np.asarray(sides / thumbnails.shape[1])


def _covered(outputs: Outputs, options: CheckOptions) -> Reading:
    shares = flat_square(outputs.judged.thumbnails)
    return Reading(
        np.maximum(shares, 1 / 3),
        lambda row: f"a square of one colour covers {shares[row]:.0%} of its side",
        least_spread=0.05,
    )


BLANK = Rule(
    "blank",
    "A picture of one colour.",
    lambda outputs: flags_where(outputs.pool.traits[:, 0] <= FLAT_RANGE, "blank", "the picture is of one colour"),
    ("images",),
)
NOISE = Rule(
    "noise",
    "A picture whose neighbouring pixels are unrelated.",
    lambda outputs: flags_where(outputs.pool.traits[:, 1] < NOISE_ORDER, "noise", "the picture is random pixels"),
    ("images",),
)
STRIPES = Rule(
    "stripes",
    "A picture that changes in one direction only.",
    lambda outputs: flags_where(
        outputs.pool.traits[:, 2] > STRIPES_COHERENCE, "stripes", "the picture is only stripes"
    ),
    ("images",),
)
COVERED = CalibratedCheck(
    "covered", "A larger square of one colour than labelled pictures have.", _covered, ("images",), novelty=False
)
