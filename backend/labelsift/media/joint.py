"""Several inputs as one medium, so that a stage need not know how many a task has.

The content is a tuple, and the joint key lists the inputs' keys. So tasks are copies only if all their inputs are,
while arrays are still cached for each input by itself. None stands for an input that a task lacks.
"""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, cast

import numpy as np

from labelsift.core import MISSING, NO_ROWS, Array, Content, InputError, Reads, UnreadableError
from labelsift.media.base import Medium
from labelsift.media.blocks import Blocks
from labelsift.media.corpus import Corpus, Handling
from labelsift.media.joint_features import joint_blocks, joint_features, joint_words
from labelsift.media.text.medium import Texts
from labelsift.networks import Encoder, Extractor, for_screen
from labelsift.networks.hub import encoder_sort, json_in
from labelsift.outputs import Need

AND, WITHIN_A_NAME = "+", "%2B"
LISTING = "inputs.json"
SHARED: frozenset[Need] = frozenset({"layers", "content"})  # a joint has these if any of its inputs does


@dataclass(frozen=True)
class EachInput:
    """An extractor for each input that has one."""

    parts: tuple[Extractor | None, ...]

    @property
    def identity(self) -> str:
        return AND.join(part.identity if part else "" for part in self.parts)

    def __call__(self, contents: Sequence[Content]) -> dict[str, Array]:
        raise TypeError("Each input is encoded by its own corpus.")


@dataclass(frozen=True)
class JointEncoder(EachInput):
    parts: tuple[Encoder, ...]
    media: tuple[Medium, ...]

    @property
    def name(self) -> str:
        return AND.join(part.name.replace(AND, WITHIN_A_NAME) for part in self.parts)

    @property
    def size(self) -> int:
        return max(part.size for part in self.parts)

    @property
    def identity(self) -> str:
        return f"joint 1 {super().identity}"

    @property
    def only_english(self) -> bool:
        return any(getattr(part, "only_english", False) for part in self.parts)

    @property
    def for_screen(self) -> "JointEncoder":
        parts = tuple(map(for_screen, self.parts))
        return self if parts == self.parts else JointEncoder(parts, self.media)

    def save(self, folder: Path) -> None:
        """The weights of each encoder once, and a list of who reads what. The folder then serves as its name."""
        folder.mkdir()
        identities, listing = [part.identity for part in self.parts], []
        for n, part in enumerate(self.parts):
            first = identities.index(part.identity)
            if hasattr(part, "save") and first == n:
                part.save(folder / str(n))
            listing.append({"folder": str(first)} if hasattr(part, "save") else {"name": part.name})
        (folder / LISTING).write_text(json.dumps(listing))


class JointCorpus(Corpus):
    """Any other extractor than `EachInput`, such as the user's network, gets whole tuples."""

    @property
    def steady(self) -> bool:
        return super().steady and all(corpus.steady for corpus in self._corpora)

    @property
    def inputs(self) -> dict[str, Corpus]:
        names = [f" ({name})" for name in self.names] or [""] * len(self._corpora)
        return {f"input {n + 1}{names[n]}": corpus for n, corpus in enumerate(self._corpora)}

    def part(self, n: int) -> Corpus:
        return self._corpora[n]

    def encoded(self, rows: Array, encoder: Extractor) -> Array:
        return joint_features(*self._embedded(rows, encoder))

    def blocks(self, encoder: Extractor) -> Blocks | None:
        return joint_blocks(*self._embedded(NO_ROWS, encoder)) if self.given is None else None

    def words(self, texts: Sequence[str], encoder: Extractor | None = None) -> Array | None:
        """In each input whose encoder knows words."""
        if self.given is not None:
            return None
        encoder = encoder or self.encoder
        found = [corpus.words(texts, own) for corpus, own in self._by_input(cast(EachInput, encoder))]
        if all(own is None for own in found):
            return None
        samples, identities = self._embedded(NO_ROWS, encoder)
        blanks = (np.zeros((len(texts), one.shape[1]), np.float32) for one in samples)
        filled = [blank if own is None else own for own, blank in zip(found, blanks, strict=True)]
        return joint_words(filled, identities)

    def layers(self, extractor: Extractor, rows: Array) -> list[Array]:
        """The encoders' layers are each input's own."""
        return [] if isinstance(extractor, EachInput) else super().layers(extractor, rows)

    def column(self, extractor: Extractor, name: str, rows: Array) -> Array:
        if not isinstance(extractor, EachInput):
            return super().column(extractor, name, rows)
        return np.hstack([corpus.column(own, name, rows) for corpus, own in self._by_input(extractor)])

    def holds(self, extractor: Extractor) -> Array:
        if not isinstance(extractor, EachInput):
            return super().holds(extractor)
        return np.asarray(np.all([corpus.holds(own) for corpus, own in self._by_input(extractor)], axis=0))

    def prepare(self, extractor: Extractor, rows: Array) -> None:
        if not isinstance(extractor, EachInput):
            super().prepare(extractor, rows)
            return
        for corpus, own in self._by_input(extractor):
            corpus.prepare(own, rows)

    def _embedded(self, rows: Array, encoder: Extractor) -> tuple[list[Array], list[str]]:
        """Each input's embeddings, and the identity of its encoder."""
        parts = self._by_input(cast(EachInput, encoder))
        return [corpus.embeddings(rows, own) for corpus, own in parts], [own.identity for _, own in parts]

    def _by_input(self, extractor: EachInput) -> list[tuple[Corpus, Extractor]]:
        return [(corpus, own) for corpus, own in zip(self._corpora, extractor.parts, strict=True) if own]

    @cached_property
    def _corpora(self) -> list[Corpus]:
        joint, keys = cast(JointEncoder, self.encoder), [key.split(AND) for key in self.keys]

        def loader(n: int) -> Callable[[int], Content]:
            return lambda row: joint.media[n].nothing() if (own := self.load(row)[n]) is None else own

        corpora = [
            medium.corpus([key[n] for key in keys], loader(n), encoder, self.cache, self.device, self.progress)
            for n, (medium, encoder) in enumerate(zip(joint.media, joint.parts, strict=True))
        ]
        for corpus in corpora:
            corpus.at_hand = self.at_hand
        return corpora


@dataclass(frozen=True)
class Joint(Medium):
    media: tuple[Medium, ...]
    name, corpus_type = "joint", JointCorpus

    def profiled(self, contents: Sequence[Content]) -> Self:
        present = ([task[n] for task in contents if task[n] is not None] for n in range(len(self.media)))
        return type(self)(tuple(one.profiled(own) for one, own in zip(self.media, present, strict=True)))

    @property
    def parts(self) -> tuple[Medium, ...]:
        return self.media

    @property
    def handling(self) -> Handling:
        """All of a task's inputs are held together, so the most demanding one sets the pace."""
        own = [medium.handling for medium in self.media]
        offers = frozenset[Need]({"embeddings"}).union(*(one.offers & SHARED for one in own))
        features = EachInput(tuple(one.check_features for one in own))
        chunk, large = min(one.chunk for one in own), any(one.large for one in own)
        return Handling(offers, features if any(features.parts) else None, chunk, large)

    def decode(self, raw: Sequence[Any]) -> tuple[Content, ...]:
        return tuple(None if own is None else medium.decode(own) for medium, own in zip(self.media, raw, strict=True))

    def nothing(self) -> tuple[Content, ...]:
        return tuple(medium.nothing() for medium in self.media)

    def key(self, content: Sequence[Content], reads: Reads | Sequence[Reads] = "whole") -> str:
        """`reads` is one for all inputs, or one for each."""
        each = [reads] * len(self.media) if isinstance(reads, str) else reads
        if all(own is None for own in content):
            raise UnreadableError("it lacks all its inputs")
        return AND.join(_key(*one) for one in zip(self.media, content, each, strict=True))

    def encoder_names(self, name: str | None) -> list[str | None]:
        """One name serves each input that it suits. Or else names joined by + list one for each, with "" as default."""
        if not name:
            return [None] * len(self.media)
        if listing := json_in(Path(name) / LISTING):
            return [str(Path(name, one["folder"])) if "folder" in one else one["name"] for one in listing]
        if AND in name and not Path(name).is_dir():
            if len(names := name.split(AND)) != len(self.media):
                raise InputError(
                    f"A task has {len(self.media)} inputs. Set one `encoder`, or one for each, joined by {AND}."
                )
            return [own.replace(WITHIN_A_NAME, AND) or None for own in names]
        if (sort := encoder_sort(name)) not in (sorts := [medium.encoder_sort for medium in self.media]):
            raise InputError(f"The encoder {name} is for {sort}s, and no input is one. Set another `encoder`.")
        return [name if own == sort else None for own in sorts]

    def encoder(self, name: str | None, size: int | None, device: str, **how: Any) -> JointEncoder:
        names = self.encoder_names(name)
        parts = tuple(one.encoder(own, size, device, **how) for one, own in zip(self.media, names, strict=True))
        if not size and (size := max(one.size for one in parts)):  # a version stores one size, so all must use it
            return self.encoder(name, size, device, **how)
        return JointEncoder(parts, self.media)

    def preview(self, content: Sequence[Content]) -> str:
        """Of the inputs that are not pictured."""
        present = ((medium, own) for medium, own in zip(self.media, content, strict=True) if own is not None)
        return " — ".join(filter(None, (medium.preview(own) for medium, own in present if not medium.pictured)))

    @property
    def has_network(self) -> bool:
        """A cross-encoder or an NLI model takes two texts, in the order of the inputs."""
        return len(self.media) == 2 and all(isinstance(medium, Texts) for medium in self.media)

    def network_type(self) -> Any:
        if not self.has_network:
            raise InputError(
                f"A `model` reads one input or a pair of texts, and these tasks have {len(self.media)} inputs:"
                f" {', '.join(medium.name for medium in self.media)}. Leave out `model`, or give it fewer inputs."
            )
        return self.media[0].network_type()


def _key(medium: Medium, content: Content, reads: Reads) -> str:
    if content is None:
        medium.nothing()  # it raises if the medium has no stand-in
        return MISSING
    return medium.key(content, reads)


def joined(media: Sequence[Medium]) -> Medium:
    return media[0] if len(media) == 1 else Joint(tuple(media))
