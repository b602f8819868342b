"""Texts that say nothing."""

from labelsift.checks.base import Rule, flags_where

EMPTY = Rule(
    "empty",
    "A text without a letter, digit or emoji.",
    lambda outputs: flags_where(outputs.pool.traits[:, 0] == 0, "empty", "the text has no words"),
    ("texts",),
)
GARBLED = Rule(
    "garbled",
    "A text of random characters, or read in the wrong encoding.",
    lambda outputs: flags_where(outputs.pool.traits[:, 1] >= 1, "garbled", "the text is not readable words"),
    ("texts",),
)
