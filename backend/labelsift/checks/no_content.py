"""Sounds, videos and documents with nothing in them."""

from labelsift.checks.each_input import trait_rule
from labelsift.core import Array
from labelsift.outputs import declare


@declare(trait_rule, "sounds", "the recording is silent")
def silent(traits: Array) -> Array:
    """A recording that is silent from start to end."""
    return traits[:, 0] < 1


@declare(trait_rule, "videos", "the video is of one colour, and silent")
def blank_video(traits: Array) -> Array:
    """A video that stays one colour and has no sound."""
    return traits[:, 0] < 1


@declare(trait_rule, "documents", "all its pages are blank")
def blank_document(traits: Array) -> Array:
    """A PDF whose pages are all blank."""
    return traits[:, 0] < 1
