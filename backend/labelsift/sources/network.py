"""The user's own network, named by the option `model`."""

import logging
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labelsift.core import InputError, Weights, digest
from labelsift.kinds import Kind, made_for
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks import UserNetwork
from labelsift.networks.hub import declared_purpose, runs_code, save_pretrained
from labelsift.sources.base import ModelSource

log = logging.getLogger(__name__)


class UsersNetwork(ModelSource):
    @property
    def applies(self) -> bool:
        return bool(self.options.model)

    @property
    def settings(self) -> dict[str, Any]:
        return {"model": self.options.model, "class_map": self.options.class_map}

    @property
    def notes(self) -> list[str]:
        if (made := made_for(str(self.options.model))) is None or made is self.kind:
            return self.kind.notes_on(self.extractor())
        return [
            f"The model says that it is for tasks of the kind `{made.name}`, and these are of the kind"
            f" `{self.kind.name}`. It gives each task one class at most. If that is wrong, mend its `problem_type`."
        ]

    def extractor(self, tuned: Path | None = None) -> UserNetwork:
        model, weights = str(self.options.model), tuned / "model.safetensors" if tuned else None
        if "content" not in self.medium.handling.offers or "probs" in self.arrays:
            raise InputError(
                "A `model` needs images or texts, and no `probs`. Leave it out to use the data's arrays; for fields,"
                " set output_field."
            )
        if (made := made_for(model)) and made.reads != self.kind.reads:
            raise InputError(
                f"The model {model} is for tasks of the kind `{made.name}`, and these are not. Set another `model`."
            )
        if self.kind.reads == "patches" and not made and not runs_code(model):
            raise InputError(f"The model {model} is no object detector. Set another `model`, or give it as `encoder`.")
        if self.kind.reads != "whole" and "ForSequenceClassification" in declared_purpose(model):
            raise InputError(f"The model {model} classifies whole texts, and finds no spans. Set another `model`.")
        layers, names = self.options.layer_names, (self.class_order, self.options.class_map)
        return UserNetwork(model, self.medium, layers, self.device, self.kind.reads, weights, *names)

    def classes(self, corpus: Corpus, named: Sequence[str]) -> tuple[str, ...]:
        return self.mapped(self.kind.outputs_of(corpus, self.extractor()))

    def restore(
        self, corpus: Corpus, kind: Kind, settings: dict[str, Any], weights: Weights, tuned: Path | None
    ) -> Model:
        return kind.user_model(corpus, self.extractor(tuned))

    def origin(self, target: str, classes: Sequence[str]) -> str:
        network = self.extractor().network
        return digest(network.identity + network.extras, self.options.class_map, sorted(classes))

    def former_origin(self, target: str, classes: Sequence[str]) -> str:
        return digest(self.extractor().network.stamp, self.options.class_map, sorted(classes))

    def export(self, settings: dict[str, Any], head: Path, tuned: Path | None, out: Path) -> dict[str, Any]:
        from labelsift.networks.weights import has_plain_weights, save_weights

        if (network := self.extractor(tuned).network).folder:
            save_pretrained(network.body, network.folder, out)
        else:
            save_weights(network.body, out / "model.safetensors")
            if not has_plain_weights(network.body):
                log.warning("Your module has no plain weights to export. Keep the files that its factory reads.")
        return {"model": "folder" if network.folder else "factory", "outputs": self.class_order}
