"""Short names for values and for contents."""

import hashlib


def digest(*inputs: object) -> str:
    """A hash of the values' reprs, to tell whether they have changed. Give lists: NumPy abbreviates arrays."""
    return key_of(repr(inputs).encode())


def key_of(*parts: bytes | memoryview) -> str:
    """That of the parts one after another, without copying them together. Stored keys rest on it."""
    hashed = hashlib.sha256()
    for part in parts:
        hashed.update(part)
    return hashed.hexdigest()[:32]
