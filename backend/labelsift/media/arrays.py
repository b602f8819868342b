"""Tasks that come without content, as arrays that the user's model made elsewhere."""

from collections.abc import Sequence
from typing import Any

from labelsift.core import Array, Content, InputError
from labelsift.media.base import Medium
from labelsift.media.corpus import Handling


class NoEncoder:
    name, size, identity = "none", 0, "none"

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        raise InputError("These settings need images, texts or embeddings, and the data has only other arrays.")


class Arrays(Medium):
    name = "arrays"
    handling = Handling(frozenset())

    def encoder(self, *_: Any, **__: Any) -> NoEncoder:
        return NoEncoder()
