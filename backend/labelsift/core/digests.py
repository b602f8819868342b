"""A short name for a set of values."""

import hashlib


def digest(*inputs: object) -> str:
    """Tells whether a stage's inputs have changed. Give it plain lists, since NumPy abbreviates arrays."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
