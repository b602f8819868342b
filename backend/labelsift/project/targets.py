"""A project's target: the dataset's, with its stored state and the folders of its model versions."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from labelsift.options import ProjectOptions
from labelsift.pipeline.dataset import Target
from labelsift.store.database import Store
from labelsift.store.tables import TargetState


@dataclass(eq=False)
class ProjectTarget(Target):
    store: Store
    project_id: int
    options: ProjectOptions
    stored_as: tuple[str, ...]
    """For each class, what Label Studio stores: its alias, if it has one. That outlasts a change of its name."""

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
