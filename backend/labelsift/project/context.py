"""What the stages of one cycle know of their project."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from sqlalchemy import select

from labelsift import options
from labelsift.core import Content, Progress, no_progress
from labelsift.kinds import KINDS
from labelsift.media import Corpus, Feed, Medium, joined
from labelsift.networks import Encoder, Extractor, for_screen
from labelsift.networks.hub import runs_code
from labelsift.pipeline.readable import ReadableData
from labelsift.project.content_reader import ContentReader
from labelsift.project.controls import layout_of
from labelsift.project.installation import Installation
from labelsift.project.targets import ProjectTarget
from labelsift.project.versions import history
from labelsift.sources import source_for
from labelsift.store.database import Store
from labelsift.store.tables import InputState, Project
from labelsift_connectors.label_studio.config import Layout
from labelsift_connectors.label_studio.controls.base import Control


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
        """As they hold for the first target, and for the project as a whole."""
        return options.parse(self.project.options).for_target(KINDS[self.controls[0].kind], first=True)

    @cached_property
    def layout(self) -> Layout:
        return layout_of(self.project)

    @property
    def controls(self) -> Sequence[Control]:
        return self.layout.controls

    @property
    def learns(self) -> bool:
        """Otherwise its tasks are only ordered, and none is set aside for the audit."""
        return self.controls[0].learned

    @cached_property
    def reader(self) -> ContentReader:
        """An input in which spans are marked is keyed letter for letter."""
        kinds = [(KINDS[control.kind], control.inputs) for control in self.controls]
        exact = {one: kind.reads for kind, inputs in kinds if kind.reads != "whole" for one in inputs}
        return ContentReader(self.installation, self.layout.inputs, exact)

    @cached_property
    def profiles(self) -> dict[str, Any]:
        """By input. They say which encoders are in use, and at what size."""
        query = select(InputState).filter_by(project_id=self.project.id)
        return {one.name: one.profile for one in self.store.all(query)}

    @property
    def is_profiled(self) -> bool:
        return all(one.name in self.profiles for one in self.reader.inputs)

    def profile(self, contents: Sequence[Content]) -> None:
        """Measure on this sample the profiles that are not known yet. Nothing is stored."""
        pairs = zip(self.reader.inputs, self.reader.medium.profiled(contents).parts, strict=True)
        self.reprofile({one.name: vars(medium) for one, medium in pairs if one.name not in self.profiles})

    def reprofile(self, profiles: Mapping[str, Any]) -> None:
        self.profiles.update(profiles)
        vars(self).pop("targets", None)

    @property
    def medium(self) -> Medium:
        pairs = zip(self.reader.inputs, self.reader.medium.parts, strict=True)
        return joined([medium.restored(self.profiles.get(one.name)) for one, medium in pairs])

    @cached_property
    def targets(self) -> list[ProjectTarget]:
        """The learned ones, or else one that stands for all the ordered controls."""
        return list(map(self._target, [one for one in self.controls if one.learned] or self.controls[:1]))

    def _target(self, control: Control) -> ProjectTarget:
        kind = KINDS[control.kind]
        chosen = options.parse(self.project.options).for_target(kind, first=control is self.controls[0])
        order = self.reference.data.class_names if chosen.model and self.reference else None
        source = source_for(kind, self.medium, chosen, self.installation.settings.device, order)
        own = self.store, self.project.id, chosen, control, self.layout.inputs
        target = ProjectTarget(control.target, kind(control.classes), source, *own)
        reads_one = kind.reads != "whole" or (chosen.model and control.inputs[1:] and not self._takes_pairs(target))
        return target.narrowed() if reads_one else target

    def _takes_pairs(self, target: ProjectTarget) -> bool:
        """The user's own code is written for one input, and a model that has served on one goes on with that."""
        if not self.medium.has_network or runs_code(target.options.model or ""):
            return False
        return all("inputs" in version.settings for version in history(target.narrowed()))

    @cached_property
    def reference(self) -> ReadableData | None:
        return self._data_file(self.options.reference)

    @cached_property
    def test(self) -> ReadableData | None:
        return self._data_file(self.options.test)

    def _data_file(self, path: str | None) -> ReadableData | None:
        control = self.controls[0]
        return self.reader.data_file(path, replace(self.options.columns, control=control.name), control.labelled)

    def corpus(self, keys: Sequence[str], load: Callable[[int], Content], progress: Progress = no_progress) -> Corpus:
        settings = self.installation.settings
        corpus = self.medium.corpus(keys, load, self._encoder, settings.cache, settings.device, progress)
        corpus.names = [one.field for one in self.layout.inputs]
        return corpus

    def feed(self, extractors: Iterable[tuple[ProjectTarget | None, Extractor | None]], tasks: int) -> Feed:
        """An extractor without a target reads whole tasks."""
        wanted = [(target.part if target else None, extractor) for target, extractor in extractors if extractor]
        return Feed(self.medium, self.reader.reads, wanted, self.corpus, tasks)

    @property
    def screen_encoder(self) -> Encoder | None:
        return for_screen(self._encoder) if self.options.screen else None

    @property
    def _encoder(self) -> Encoder:
        """The one that gives the embeddings of whole tasks."""
        whole = next((target.source.encoder for target in self.targets if target.part is None), None)
        device = self.installation.settings.device
        return whole or self.medium.encoder(self.options.encoder, self.options.image_size, device)
