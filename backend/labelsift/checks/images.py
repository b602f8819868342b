"""Pictures with nothing in them, or with a part blotted out."""

import numpy as np

from labelsift.checks.base import CalibratedCheck, CheckOptions, Reading
from labelsift.checks.each_input import trait_rule, worst_input
from labelsift.core import Array
from labelsift.outputs import Outputs, declare

FLAT_RANGE = 6  # of 255 shades; JPEG alone can make this much of one colour
NOISE_ORDER = 0.2
STRIPES_COHERENCE = 0.998
# A square of up to this share of the side is plain background. Few labels do not show how far that can reach.
PLAIN, PLAIN_WITH_FEW_LABELS = 1 / 3, 1 / 2


@declare(trait_rule, "images", "the picture is of one colour")
def blank(traits: Array) -> Array:
    """A picture of one colour."""
    return traits[:, 0] <= FLAT_RANGE


@declare(trait_rule, "images", "the picture is random pixels")
def noise(traits: Array) -> Array:
    """A picture whose neighbouring pixels are unrelated."""
    return traits[:, 1] < NOISE_ORDER


@declare(trait_rule, "images", "the picture is only stripes")
def stripes(traits: Array) -> Array:
    """A picture that changes in one direction only."""
    return traits[:, 2] > STRIPES_COHERENCE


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


@declare(CalibratedCheck, ("images",), novelty=False, early=True)
@worst_input("images")
def covered(outputs: Outputs, options: CheckOptions) -> Reading:
    """A larger square of one colour than labelled pictures have."""
    shares, few = flat_square(outputs.judged.thumbnails), outputs.basis.leaves_one_out
    return Reading(
        np.maximum(shares, PLAIN_WITH_FEW_LABELS if few else PLAIN),
        lambda row: f"a square of one colour covers {shares[row]:.0%} of its side",
        least_spread=0.05,
    )
