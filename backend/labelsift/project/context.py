"""What every stage of one cycle works with."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labelsift import options
from labelsift.core.errors import InputError, UnreadableError
from labelsift.core.types import Content, Progress, no_progress
from labelsift.kinds import KINDS
from labelsift.kinds.base import Kind
from labelsift.media.content import ImageProfile, decode, within_limits
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.networks.encoders import choose_encoder
from labelsift.networks.extractor import Encoder, Extractor
from labelsift.networks.user_network import UserNetwork
from labelsift.pipeline.readable import ReadableData, modality_of, read_reference
from labelsift.project.installation import Installation
from labelsift.project.sync import control_of
from labelsift.store.database import Store
from labelsift.store.tables import ModelVersion, Project
from labelsift_connectors.label_studio.control import Control


@dataclass
class ProjectContext:
    installation: Installation
    project: Project
    progress: Progress

    @property
    def store(self) -> Store:
        return self.installation.store

    @cached_property
    def options(self) -> options.ProjectOptions:
        return options.parse(self.project.options, self.control.kind)

    @cached_property
    def control(self) -> Control:
        return control_of(self.project)

    @cached_property
    def kind(self) -> Kind:
        return KINDS[self.control.kind](self.control.classes)

    @property
    def look(self) -> ImageProfile:
        return ImageProfile(**self.project.look or {})

    @cached_property
    def encoder(self) -> Encoder:
        """Pretrained and never changed. Ask for it, or any other network, only once `project.look` is known."""
        return self.encoder_named(self.options.encoder, self.options.image_size)

    @property
    def head_encoder(self) -> Encoder:
        """What our own head reads; beside a user's tagger, `encoder` gives no words."""
        return (
            self.encoder if self.kind.reads == "whole" else self.encoder_named(self.options.encoder, None, beside=False)
        )

    def own_model_with(self, tuned: int | None) -> UserNetwork:
        chosen = self.options
        assert chosen.model is not None
        weights = None if tuned is None else self.tuned_folder(tuned) / "model.safetensors"
        return UserNetwork(
            chosen.model,
            self.control.modality,
            chosen.layer_names,
            self.look,
            self.installation.settings.device,
            self.kind.reads,
            weights,
        )

    @cached_property
    def origin(self) -> str:
        """Versions can be compared only within one origin: one control, and our own head or one model of the user's."""
        if not self.options.model or self.project.look is None:
            return f"{self.control.name} {self.control.kind} {self.control.modality}"
        return digest(self.own_model_with(None).network.identity, self.options.class_map, sorted(self.kind.classes))

    @cached_property
    def extractor(self) -> Extractor:
        """What every task goes through."""
        if not self.options.model:
            return self.encoder
        with self.store.session() as session:
            tuned = session.get(ModelVersion, self.project.tuned_id or 0)
        usable = tuned and tuned.settings["origin"] == self.origin and self.tuned_folder(tuned.id).is_dir()
        return self.own_model_with(tuned.id if tuned and usable else None)

    @cached_property
    def reference(self) -> ReadableData | None:
        return self._part(self.options.reference)

    @cached_property
    def test(self) -> ReadableData | None:
        return self._part(self.options.test)

    def _part(self, path: str | None) -> ReadableData | None:
        if path is None:
            return None
        part = read_reference(path, self.options.columns, self.kind.reads)
        if modality_of(part.data) != self.control.modality or not len(part):
            raise InputError(f"{part.data.name} must hold readable {self.control.modality}s, as the project does.")
        return part

    def version_folder(self, version_id: int) -> Path:
        """Version 0 is a fine-tune that is under way."""
        return self.store.home / "models" / str(self.project.id) / str(version_id)

    def tuned_folder(self, version_id: int) -> Path:
        return self.version_folder(version_id) / "tuned"

    def encoder_named(
        self, name: str | None, size: int | None, tuned: int | None = None, *, beside: bool = True
    ) -> Encoder:
        device, beside = self.installation.settings.device, beside and self.options.model is not None
        name = name if tuned is None else str(self.tuned_folder(tuned))
        return choose_encoder(
            name,
            self.control.modality,
            look=self.look,
            size=size,
            device=device,
            beside_model=beside,
            reads=self.kind.reads,
        )

    def corpus(self, keys: Sequence[str], load: Callable[[int], Content], progress: Progress = no_progress) -> Corpus:
        settings = self.installation.settings
        return Corpus(
            self.control.modality, keys, load, self.encoder, settings.cache, self.look, settings.device, progress
        )

    def user_model(self, corpus: Corpus, model: UserNetwork) -> Model:
        ordered = self.reference.data.class_names if self.reference else None
        return self.kind.user_model(corpus, model, ordered, self.options.class_map)

    def read(self, task_id: int, value: str | None) -> Content:
        """The task's content, or `UnreadableError`."""
        if value is None:
            raise UnreadableError(f"its data has no {self.control.field!r}")
        if not self.control.by_url:
            return within_limits(decode(self.control.modality, value), self.kind.reads)
        raw = self.installation.downloader.fetch(task_id, value)
        try:
            return within_limits(decode(self.control.modality, raw), self.kind.reads)
        except UnreadableError:
            self.installation.downloader.forget(value)
            raise


def digest(*inputs: object) -> str:
    """Tells whether a stage's inputs have changed. Give it plain lists, since NumPy abbreviates arrays."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
