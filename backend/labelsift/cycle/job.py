"""What every stage of one cycle works with."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from labelsift import options
from labelsift.content import Look, decode
from labelsift.cycle.inputs import Part, modality_of, read_reference
from labelsift.cycle.sync import control_of
from labelsift.errors import InputError, UnreadableError
from labelsift.installation import Installation
from labelsift.kinds import KINDS
from labelsift.kinds.base import Kind
from labelsift.models.corpus import Corpus
from labelsift.models.encoders import choose_encoder
from labelsift.models.extractor import Encoder, Extractor
from labelsift.models.own import OwnModel, class_matrix
from labelsift.models.sources import UserModel
from labelsift.store.database import Store
from labelsift.store.tables import Project
from labelsift.types import Content, Progress, no_progress
from labelsift_connectors.label_studio.config import Control


@dataclass
class Job:
    here: Installation
    project: Project
    progress: Progress

    @property
    def store(self) -> Store:
        return self.here.store

    @cached_property
    def options(self) -> options.ProjectOptions:
        return options.parse(self.project.options)

    @cached_property
    def control(self) -> Control:
        return control_of(self.project)

    @cached_property
    def kind(self) -> Kind:
        return KINDS[self.control.kind](self.control.classes)

    @property
    def look(self) -> Look:
        return Look(**self.project.look or {})

    @cached_property
    def encoder(self) -> Encoder:
        """Ask for this and the next two only once `project.look` is known."""
        return self.encoder_named(self.options.encoder, self.options.image_size)

    @cached_property
    def own_model(self) -> OwnModel | None:
        source, device = self.options.model, self.here.settings.device
        return OwnModel(source, self.control.modality, self.options.layer_names, self.look, device) if source else None

    @property
    def extractor(self) -> Extractor:
        """What every task goes through."""
        return self.own_model or self.encoder

    @cached_property
    def reference(self) -> Part | None:
        if self.options.reference is None:
            return None
        part = read_reference(self.options.reference, self.options.columns)
        if modality_of(part.data) != self.control.modality or not len(part):
            raise InputError(
                f"The reference {part.data.name} must hold readable {self.control.modality}s, as the project does."
            )
        return part

    def encoder_named(self, name: str | None, size: int | None) -> Encoder:
        device, beside = self.here.settings.device, self.options.model is not None
        return choose_encoder(
            name, self.control.modality, look=self.look, size=size, device=device, beside_model=beside
        )

    def corpus(self, keys: Sequence[str], load: Callable[[int], Content], progress: Progress = no_progress) -> Corpus:
        settings = self.here.settings
        return Corpus(
            self.control.modality, keys, load, self.encoder, settings.cache, self.look, settings.device, progress
        )

    def users_model(self, corpus: Corpus, model: OwnModel) -> UserModel:
        ordered = self.reference.data.class_names if self.reference else None
        names = UserModel.output_names(corpus, model, ordered)
        return UserModel(corpus, model, class_matrix(names, self.kind.classes, self.options.class_map))

    def read(self, task_id: int, value: str | None) -> Content:
        """The task's content, or `UnreadableError`."""
        if value is None:
            raise UnreadableError(f"its data has no {self.control.field!r}")
        if not self.control.by_url:
            return decode(self.control.modality, value)
        raw = self.here.media.fetch(task_id, value)
        try:
            return decode(self.control.modality, raw)
        except UnreadableError:
            self.here.media.forget(value)
            raise


def digest(*inputs: object) -> str:
    """Tells whether a stage's inputs have changed. Give it plain lists, since NumPy abbreviates arrays."""
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:32]
