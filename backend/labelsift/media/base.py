"""What a stage may ask of a medium: one sort of input, such as an image or a text."""

import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np

from labelsift.core import Content, InputError, Progress, Reads, UnreadableError, no_progress
from labelsift.core.digests import key_of
from labelsift.media.choice import Choice
from labelsift.media.corpus import Corpus, Handling
from labelsift.networks import Encoder, Extractor

Shrink = Callable[[Content], Any]


@dataclass(frozen=True)
class Medium:
    """A subclass's fields are its profile: what the inputs at hand are typically like, such as their size."""

    name: ClassVar[str]
    tag: ClassVar[str] = ""
    """The tag of a label config that shows it, in lower case."""
    by_url: ClassVar[bool] = False
    """A task's data always holds its address, not the input itself."""
    pictured: ClassVar[bool] = False
    """Its `preview` is a picture."""
    encoder_sort: ClassVar[str] = ""
    """What its encoders read: `text`, `image` or `sound`. By this, one `encoder` finds its inputs among several."""
    once_cut: ClassVar[bool] = False
    """Release 0.1.0 cached arrays of only the start of a long content."""
    corpus_type: ClassVar[type[Corpus]] = Corpus

    @classmethod
    def restored(cls, profile: Mapping[str, Any] | None) -> Self:
        """From what `vars` gave of it. A field that an earlier release did not measure keeps its default."""
        return cls(**{field.name: profile[field.name] for field in fields(cls) if profile and field.name in profile})

    def profiled(self, contents: Sequence[Content]) -> Self:
        """This medium, with its profile measured on a sample."""
        return self

    def surveyed(self, *samples: Callable[[int], Sequence[Content]]) -> Self:
        """With what its `choice` rests on and later tasks may change, such as languages.

        Each sample gives n contents of one set of tasks. The first is of the pool.
        """
        return self

    def choice(self, reads: Reads, *, for_head: bool) -> Choice | None:
        """If it has several encoders of its own. Unless it is `for_head`, the encoder gives only a second opinion."""
        return None

    @property
    def parts(self) -> tuple["Medium", ...]:
        """The medium of each of a task's inputs."""
        return (self,)

    @property
    def handling(self) -> Handling:
        return Handling(frozenset({"embeddings", "layers"}))

    def decode(self, raw: Any) -> Content:
        """The input as the annotator sees it, from its bytes or its value. Raises `UnreadableError`."""
        return raw

    def nothing(self) -> Content:
        """A content with nothing in it. It is encoded in place of an input that a task lacks, while it has others."""
        raise UnreadableError(f"it lacks its {self.name}")

    def key(self, content: Content, reads: Reads = "whole") -> str:
        """Equal for copies. Caches and audit membership hang on it, so it may never change."""
        return key_of(content)

    def encoder(
        self, name: str | None, size: int | None, device: str, *, reads: Reads = "whole", beside_model: bool = False
    ) -> Encoder:
        """The named encoder, or that of the profile. Beside a user's model it gives only a second opinion."""
        raise NotImplementedError

    def decode_for_feed(self, raw: Any) -> Content:
        """As `decode`, but only `key` and the functions from `shrink` need understand the result."""
        return self.decode(raw)

    def shrink(self, extractor: Extractor) -> Shrink | None:
        """A function that cuts a content down to the plain arrays that the extractor reads of it.

        It runs in the processes of the feed, so it must bear pickling and need no torch.
        """
        return None

    def encoder_names(self, name: str | None) -> list[str | None]:
        """What the option `encoder` means for each of its `parts`; None is the default."""
        return [name]

    def preview(self, content: Content) -> Any:
        """What the console shows: a string, or a Pillow image if the medium is `pictured`."""
        return str(content)

    def boxed(self, content: Content) -> Content:
        """The part of an input that boxes are drawn on."""
        return content

    def junk(self, like: Content, random: np.random.Generator, *, blacked_out: bool) -> Content:
        """For `pollute`: made-up content of that size, or the content with two thirds blacked out."""
        raise InputError("Only plain images or texts can be polluted. Leave out --pollute.")

    @property
    def signature(self) -> str:
        """The profile, as part of the name of the cache of a user's network. Another string would empty that."""
        return "Look(width=0, height=0, grey=False)"

    @property
    def has_network(self) -> bool:
        """A network of the user's can read it as a whole."""
        return False

    def network_type(self) -> Any:
        """Its subclass of `Network`. Import that here and not at the top, since the server may not load torch."""
        raise InputError(f"No network reads {self.name}s. Leave out `model` and `encoder`.")

    def corpus(
        self,
        keys: Sequence[str],
        load: Callable[[int], Content],
        encoder: Encoder,
        cache: Path,
        device: str = "auto",
        progress: Progress = no_progress,
    ) -> Corpus:
        return self.corpus_type(self.handling, keys, load, encoder, cache, device, progress)


def without_spacing(text: str) -> bytes:
    """The same bytes for the same words, however they are spaced or composed."""
    return " ".join(unicodedata.normalize("NFC", text).split()).encode()
