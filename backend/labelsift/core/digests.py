"""A short name for a set of values."""

import hashlib


def digest(*inputs: object) -> str:
    """A hash of the values' reprs, to tell whether they have changed. Give lists: NumPy abbreviates arrays."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
