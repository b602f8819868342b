"""What the stages of one cycle know of their project."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sqlalchemy import select

from labelsift import options
from labelsift.core import Content, Progress, no_progress
from labelsift.kinds import KINDS
from labelsift.media import Corpus, Medium, joined
from labelsift.pipeline.readable import ReadableData
from labelsift.project.content_reader import ContentReader
from labelsift.project.controls import controls_of
from labelsift.project.installation import Installation
from labelsift.project.targets import ProjectTarget
from labelsift.sources import source_for
from labelsift.store.database import Store
from labelsift.store.tables import InputState, Project
from labelsift_connectors.label_studio.controls.base import Control, inputs_of


@dataclass
class ProjectContext:
    installation: Installation
    project: Project
    progress: Progress = no_progress

    @property
    def store(self) -> Store:
        return self.installation.store

    @cached_property
    def options(self) -> options.ProjectOptions:
        return options.parse(self.project.options, self.controls[0].kind)

    @cached_property
    def controls(self) -> list[Control]:
        return controls_of(self.project)

    @cached_property
    def reader(self) -> ContentReader:
        return ContentReader(self.installation, inputs_of(self.controls), KINDS[self.controls[0].kind].reads)

    @cached_property
    def profiles(self) -> dict[str, Any]:
        """By input. Encoders choose their working size by these."""
        query = select(InputState).filter_by(project_id=self.project.id)
        return {one.name: one.profile for one in self.store.all(query)}

    @property
    def is_profiled(self) -> bool:
        return all(one.name in self.profiles for one in self.reader.inputs)

    def profile(self, contents: Sequence[Content]) -> None:
        """Measure on this sample the profiles that are not known yet. Nothing is stored."""
        for one, medium in zip(self.reader.inputs, self.reader.medium.profiled(contents).parts, strict=True):
            self.profiles.setdefault(one.name, vars(medium))
        vars(self).pop("targets", None)

    @property
    def medium(self) -> Medium:
        pairs = zip(self.reader.inputs, self.reader.medium.parts, strict=True)
        return joined([medium.restored(self.profiles.get(one.name)) for one, medium in pairs])

    @cached_property
    def targets(self) -> list[ProjectTarget]:
        return list(map(self._target, self.controls))

    def _target(self, control: Control) -> ProjectTarget:
        kind, chosen = KINDS[control.kind], options.parse(self.project.options, control.kind)
        order = self.reference.data.class_names if chosen.model and self.reference else None
        source = source_for(kind, self.medium, chosen, self.installation.settings.device, order)
        own = self.store, self.project.id, chosen, control.stored_as
        return ProjectTarget(control.target, kind(control.classes), source, *own)

    @cached_property
    def reference(self) -> ReadableData | None:
        return self.reader.data_file(self.options.reference, self.options.columns)

    @cached_property
    def test(self) -> ReadableData | None:
        return self.reader.data_file(self.options.test, self.options.columns)

    def corpus(self, keys: Sequence[str], load: Callable[[int], Content], progress: Progress = no_progress) -> Corpus:
        settings, encoder = self.installation.settings, self.targets[0].source.encoder
        return self.medium.corpus(keys, load, encoder, settings.cache, settings.device, progress)
