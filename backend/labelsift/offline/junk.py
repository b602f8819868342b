"""Junk to mix into a pool, in the four ways of the RTS paper. Texts get their counterparts."""

import string
from typing import Literal, TypeAlias, get_args

import numpy as np
from PIL import Image

from labelsift.core.errors import InputError, UnreadableError
from labelsift.core.types import Content
from labelsift.pipeline.readable import content_of, modality_of
from labelsift_connectors.files import Data

Way: TypeAlias = Literal["other", "synthetic", "repeated", "blacked-out"]
WAYS: tuple[Way, ...] = get_args(Way)


def pollute(data: Data, way: str, *, share: float = 0.2, other: Data | None = None, seed: int = 0) -> Data:
    """`data`, then `share` times as many junk tasks. Only repeats have labels."""
    modality = modality_of(data)
    if way not in WAYS or not 0 < share <= 5:
        raise InputError(f"Pollution is one of {', '.join(WAYS)}, at a share above 0 and up to 5.")
    if data.questions is not None or modality == "record":
        raise InputError("Only plain images or texts can be polluted. Leave out --pollute.")
    if modality is None or data.probs is not None or data.activations is not None or data.embeddings is not None:
        raise InputError(
            "Junk has no model outputs. To pollute, give only images or texts, and --model if you have one."
        )
    if way == "other" and (other is None or modality_of(other) != modality):
        raise InputError(f"Pollution with another data set needs one of {modality}s: add --other PATH.")
    random, source = np.random.default_rng(seed), other if other is not None and way == "other" else data
    count = max(round(share * len(data)), 1)
    junk, labels, names = [], [], [None] * len(data) if data.labels is None else list(data.labels)
    for position in random.choice(len(source), count, replace=count > len(source)).tolist():
        try:
            content = content_of(source, position)
        except UnreadableError:
            continue
        if way in ("synthetic", "blacked-out"):
            content = (_synthetic if way == "synthetic" else _blacked_out)(content, random)
        junk.append(content)
        labels.append(names[position] if way == "repeated" else None)
    if data.texts is not None:
        return Data(
            texts=[*data.texts, *map(str, junk)],
            labels=names + labels,
            class_names=data.class_names,
            kind=data.kind,
            name=data.name,
        )
    assert data.images is not None
    return Data(
        images=[*data.images, *junk],
        labels=names + labels,
        class_names=data.class_names,
        kind=data.kind,
        name=data.name,
    )


def _synthetic(like: Content, random: np.random.Generator) -> Content:
    """Random pixels, one colour or stripes; or random letters, random characters or punctuation."""
    sort = random.integers(3)
    if isinstance(like, str):
        letters = (string.ascii_lowercase + " " * 4, string.printable[:95], "-.?!* ")[sort]
        return "".join(random.choice(list(letters), max(len(like), 1)))
    pixels = np.asarray(like)
    shape = (*pixels.shape[:2], 3 if np.ptp(pixels, axis=2).any() else 1)
    if sort == 0:
        made = random.integers(0, 256, shape)
    else:
        down, across = np.indices(shape[:2])
        along = (down, across, down + across)[random.integers(3)] // random.integers(1, max(min(shape[:2]) // 4, 2))
        made = random.integers(0, 256, (2, shape[2]))[along % 2 * (sort == 2)]
    return Image.fromarray(np.broadcast_to(made, pixels.shape).astype(np.uint8))


def _blacked_out(content: Content, random: np.random.Generator) -> Content:
    """A black square over two thirds of the side; or two thirds of a text replaced."""
    if isinstance(content, str):
        size = 2 * len(content) // 3
        start = random.integers(len(content) - size + 1)
        return content[:start] + "\ufffd" * size + content[start + size :]
    width, height = (round(2 * side / 3) for side in content.size)
    left, top = int(random.integers(content.width - width + 1)), int(random.integers(content.height - height + 1))
    picture = content.copy()
    picture.paste(0, (left, top, left + width, top + height))
    return picture
