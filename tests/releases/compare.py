"""Compare today's values with recorded ones. Embeddings are kept in half precision, and CPUs round differently."""

import hashlib
import warnings
from contextlib import suppress
from functools import cache

import numpy as np
import pytest
import torch

from tests.releases import files

ROUNDING = 5e-3
# Greedy picks, early stopping and ranks turn a last digit into another order. Other CPUs are held to these instead.
ROUGHLY, AGREEING = 0.15, 0.75


@cache
def arithmetic():
    """A digest of sums and functions whose last digits depend on the CPU and the libraries."""
    values = (np.arange(48 * 48, dtype=np.float32).reshape(48, 48) % 97 - 48) / 37
    tensor = torch.tensor(values)
    found = [values @ values, np.exp(values), tensor @ tensor, tensor.softmax(1), torch.nn.functional.gelu(tensor)]
    return hashlib.sha256(b"".join(np.asarray(one).tobytes() for one in found)).hexdigest()[:32]


def rounds_alike(release):
    if not (alike := (release / files.ARITHMETIC).read_text().strip() == arithmetic()):
        warnings.warn(
            "This machine rounds unlike the one that recorded, so results are compared roughly.", stacklevel=1
        )
    return alike


def rounding_of(release):
    return ROUNDING if rounds_alike(release) else ROUGHLY


def assert_holds(found, recorded, rounding=0, where="value"):
    """Equal, but `found` may have gained keys. Fractions may differ by `rounding`, as a share or as an amount."""
    if isinstance(recorded, dict) and isinstance(found, dict):
        assert recorded.keys() <= found.keys(), f"{where} lacks {recorded.keys() - found.keys()}"
        for key, value in recorded.items():
            assert_holds(found[key], value, rounding, f"{where}[{key!r}]")
    elif isinstance(recorded, list) and isinstance(found, list):
        assert len(found) == len(recorded), f"{where} has {len(found)} items, and had {len(recorded)}"
        for place, (one, value) in enumerate(zip(found, recorded, strict=True)):
            assert_holds(one, value, rounding, f"{where}[{place}]")
    else:
        if rounding and _is_fraction(found, recorded):
            found, recorded = float(found), pytest.approx(float(recorded), rel=rounding, abs=rounding)
        assert found == recorded, f"{where} is {found!r}, and was {recorded!r}"


def assert_same_order(found, recorded, key="id"):
    """The same lines within rounding, in the same order but for those whose scores nearly tie."""
    now, then = ({line[key]: line for line in lines} for lines in (found, recorded))
    assert len(found) == len(recorded), f"there are {len(found)} lines, and were {len(recorded)}"
    assert_holds(now, then, ROUNDING, "line")
    for place, (line, was) in enumerate(zip(found, recorded, strict=True)):
        if line[key] != was[key]:
            gap = abs(then[line[key]]["score"] - was["score"])
            assert 0 < gap <= ROUNDING * abs(was["score"]), f"place {place} has {line[key]}, and had {was[key]}"


def assert_similar_order(found, recorded, key="id"):
    """The same tasks, most of them near their place and with the same answer and flag."""
    now = {line[key]: (place, line) for place, line in enumerate(found)}
    assert sorted(now) == sorted(line[key] for line in recorded)
    agreeing = 0
    for was_at, was in enumerate(recorded):
        place, line = now[was[key]]
        with suppress(AssertionError):
            assert_holds(line, {name: value for name, value in was.items() if name != "score"}, ROUGHLY)
            agreeing += abs(place - was_at) <= max(ROUGHLY * len(recorded), 2)
    assert agreeing >= AGREEING * len(recorded), f"only {agreeing} of {len(recorded)} lines agree"


def assert_order(release, found, recorded, key="id"):
    (assert_same_order if rounds_alike(release) else assert_similar_order)(found, recorded, key)


def _is_fraction(found, recorded):
    """Predicted numbers come as text."""
    try:
        float(found), float(recorded)
    except (TypeError, ValueError):
        return False
    return isinstance(recorded, float) or "." in f"{found}{recorded}"
