"""Junk to mix into a pool, in the four ways of the RTS paper. Texts get their counterparts."""

from dataclasses import replace
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from labelsift.core import InputError, UnreadableError
from labelsift.pipeline.readable import content_of, medium_of
from labelsift_connectors.files import Data

Way: TypeAlias = Literal["other", "synthetic", "repeated", "blacked-out"]
WAYS: tuple[Way, ...] = get_args(Way)


def pollute(data: Data, way: str, *, share: float = 0.2, other: Data | None = None, seed: int = 0) -> Data:
    """`data`, then `share` times as many junk tasks. Only repeats have labels."""
    if way not in WAYS or not 0 < share <= 5:
        raise InputError(f"Pollution is one of {', '.join(WAYS)}, at a share above 0 and up to 5.")
    if data.questions is not None or data.medium not in ("image", "text", "arrays"):
        has = "questions" if data.questions is not None else " and ".join(part.in_words for part in data.parts)
        raise InputError(f"Only plain images or texts can be polluted, and {data.name} has {has}. Leave out --pollute.")
    if data.probs is not None or data.activations is not None or data.embeddings is not None:
        raise InputError(
            "Junk has no model outputs. To pollute, give only images or texts, and --model if you have one."
        )
    if way == "other" and (other is None or other.medium != data.medium):
        raise InputError(f"Pollution with another data set needs one of {data.medium}s: add --other PATH.")
    random, source = np.random.default_rng(seed), other if other is not None and way == "other" else data
    count = max(round(share * len(data)), 1)
    junk, labels, names = [], [], [None] * len(data) if data.labels is None else list(data.labels)
    for position in random.choice(len(source), count, replace=count > len(source)).tolist():
        try:
            content = content_of(source, position)
        except UnreadableError:
            continue
        if way in ("synthetic", "blacked-out"):
            content = medium_of(data).junk(content, random, blacked_out=way == "blacked-out")
        junk.append(content)
        labels.append(names[position] if way == "repeated" else None)
    contents: dict[str, Any] = {f"{data.medium}s": [*data.parts[0].values, *junk], "inputs": None, "media": None}
    return replace(data, **contents, labels=names + labels, ids=None, outputs=None)
