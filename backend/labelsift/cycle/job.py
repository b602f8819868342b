"""What every stage of one cycle works with."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

from labelsift import options
from labelsift.content import decode
from labelsift.cycle.sync import control_of
from labelsift.errors import UnreadableError
from labelsift.installation import Installation
from labelsift.kinds import KINDS
from labelsift.kinds.base import Kind
from labelsift.models.encoders import PretrainedEncoder, choose_encoder
from labelsift.store.database import Store
from labelsift.store.tables import Project
from labelsift.types import Content, Progress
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

    @cached_property
    def encoder(self) -> PretrainedEncoder:
        """Ask for it only once `project.side` is known."""
        return choose_encoder(
            self.options.encoder,
            self.control.modality,
            side=self.project.side or 0,
            size=self.options.image_size,
            device=self.here.settings.device,
        )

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
