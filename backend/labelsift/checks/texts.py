"""Texts that say nothing."""

from labelsift.checks.each_input import trait_rule
from labelsift.core import Array
from labelsift.outputs import declare


@declare(trait_rule, "texts", "the text has no words", every=True)
def empty(traits: Array) -> Array:
    """A text without a letter, digit or emoji."""
    return traits[:, 0] < 1


@declare(trait_rule, "texts", "the text is not readable words")
def garbled(traits: Array) -> Array:
    """A text of random characters, or read in the wrong encoding."""
    return traits[:, 1] >= 1
