"""Our own model: a head that the kind fits on a pretrained encoder."""

import shutil
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

from labelsift.core import Weights
from labelsift.kinds import Kind, TrainingSet
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks import Encoder, PretrainedEncoder
from labelsift.networks.hub import exact_name
from labelsift.sources.base import ModelSource, OtherWeightsError


class OurHead(ModelSource):
    learns = applies = True

    @cached_property
    def encoder(self) -> Encoder:
        return self.head_encoder()

    @property
    def settings(self) -> dict[str, Any]:
        return {"encoder": self.encoder.name, "image_size": self.encoder.size}

    def record(self, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
        if earlier and not self.settings.items() <= earlier.items():  # its encoder may be gone
            return {}
        encoder = self._encoder_of(earlier, None) if earlier else self.encoder
        if not hasattr(encoder, "save"):  # it has no weights
            return {"identity": encoder.identity}
        amended = isinstance(encoder, PretrainedEncoder) and bool(encoder.amendment)
        return {"identity": encoder.identity, "encoder": _pinned(encoder).name, "amended": amended}

    def train(self, corpus: Corpus, kind: Kind, training: TrainingSet, tuned: Path | None = None) -> Model | None:
        return kind.fit(corpus, self.head_encoder(tuned), training)

    def restore(
        self, corpus: Corpus, kind: Kind, settings: dict[str, Any], weights: Weights, tuned: Path | None
    ) -> Model:
        return kind.restore(corpus, weights, settings["classes"], self._encoder_of(settings, tuned))

    def export(self, settings: dict[str, Any], head: Path, tuned: Path | None, out: Path) -> dict[str, Any]:
        encoder = self._encoder_of(settings, tuned)
        shutil.copyfile(head, out / head.name)
        name = encoder.name
        if hasattr(encoder, "save"):
            encoder.save(out / (name := "encoder"))
        record = {"amended": settings.get("record", {}).get("amended", False)}
        return {"classes": settings["classes"], "encoder": name, "image_size": encoder.size, "record": record}

    def _encoder_of(self, settings: dict[str, Any], tuned: Path | None) -> Encoder:
        """The one that a version was trained on, which the options may no longer name."""
        record = settings.get("record", {})
        for name in [str(tuned)] if tuned else [settings["encoder"], record.get("encoder", settings["encoder"])]:
            encoder = self.medium.encoder(name, settings["image_size"], self.device, reads=self.kind.reads)
            if isinstance(encoder, PretrainedEncoder) and not record.get("amended") and encoder.amendment:
                encoder = replace(encoder, basic=True)
            if tuned or record.get("identity") in (None, encoder.identity):
                return encoder
        raise OtherWeightsError(
            f"The encoder {settings['encoder']} has changed since this model was trained on it. Run a cycle first."
        )


def _pinned(encoder: Any) -> Any:
    """The encoder, with each download in it named by its revision, so that its name gives the same files on any day."""
    if isinstance(encoder, PretrainedEncoder):
        return replace(encoder, name=exact_name(encoder.name))
    return replace(encoder, parts=tuple(map(_pinned, encoder.parts))) if hasattr(encoder, "parts") else encoder
