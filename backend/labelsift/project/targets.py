"""A project's target: the dataset's, with its stored state and the folders of its model versions."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from labelsift.options import ProjectOptions
from labelsift.pipeline.dataset import Target
from labelsift.store.database import Store
from labelsift.store.tables import TargetState
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.inputs import Input


@dataclass(eq=False)
class ProjectTarget(Target):
    store: Store
    project_id: int
    options: ProjectOptions
    control: Control
    all_inputs: Sequence[Input]
    """The project's, of which its model may read only one."""

    def __post_init__(self) -> None:
        self.kind.hints, self.kind.most_classes = self.control.hints, self.control.most_classes
        self.kind.aliases = dict(zip(self.control.stored_as, self.control.classes, strict=True))

    @property
    def stored_as(self) -> tuple[str, ...]:
        """For each class, what Label Studio stores: its alias, if it has one. That outlasts a change of its name."""
        return self.control.stored_as

    @property
    def inputs(self) -> Sequence[Input]:
        """Those that its model reads."""
        return self.all_inputs if self.part is None else [self.all_inputs[self.part]]

    def narrowed(self) -> "ProjectTarget":
        """The same target, with a model that reads only the input which its control labels."""
        if len(self.inputs) == 1 or self.control.labelled not in self.all_inputs:
            return self
        part, source = self.all_inputs.index(self.control.labelled), self.source
        chosen = source.options.model_copy(
            update={"encoder": source.medium.encoder_names(source.options.encoder)[part]}
        )
        return replace(self, part=part, source=replace(source, medium=source.medium.parts[part], options=chosen))

    @cached_property
    def state(self) -> TargetState:
        """As it was when first asked for, or last changed through this object."""
        with self.changing() as state:
            return state

    @contextmanager
    def changing(self) -> Iterator[TargetState]:
        with self.store.changing(TargetState, self.project_id, self.name) as self.state:
            yield self.state

    @cached_property
    def origin(self) -> str:
        return self.source.origin(self.name, self.kind.classes)

    @cached_property
    def former_origin(self) -> str:
        return self.source.former_origin(self.name, self.kind.classes)

    def present_names(self, settings: Mapping[str, Any]) -> dict[str, str]:
        """What each class of the version with these settings is called now, in its own order."""
        by_stored, own = dict(zip(self.stored_as, self.kind.classes, strict=True)), settings["classes"]
        stored = settings.get("record", {}).get("stored_as", own)
        found = {name: by_stored[one] for name, one in zip(own, stored, strict=True) if one in by_stored}
        taken = set(found.values())
        return {name: found.get(name, f"{name} (removed)" if name in taken else name) for name in own}

    def version_folder(self, version_id: int) -> Path:
        """Version 0 is a fine-tune that is under way."""
        return self.store.home / "models" / str(self.project_id) / str(version_id)

    def tuned_folder(self, version_id: int | None) -> Path | None:
        return None if version_id is None else self.version_folder(version_id) / "tuned"
