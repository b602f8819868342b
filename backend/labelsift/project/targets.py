"""A project's target: the dataset's, with its stored state and the folders of its model versions."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from labelsift.options import ProjectOptions
from labelsift.pipeline.dataset import Target
from labelsift.store.database import Store
from labelsift.store.tables import TargetState


@dataclass(eq=False)
class ProjectTarget(Target):
    store: Store
    project_id: int
    options: ProjectOptions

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

    def version_folder(self, version_id: int) -> Path:
        """Version 0 is a fine-tune that is under way."""
        return self.store.home / "models" / str(self.project_id) / str(version_id)

    def tuned_folder(self, version_id: int | None) -> Path | None:
        return None if version_id is None else self.version_folder(version_id) / "tuned"
