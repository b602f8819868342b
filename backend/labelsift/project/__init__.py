"""One connected project: its mirror of Label Studio, its model versions, and its published window."""

from labelsift.project.context import ProjectContext
from labelsift.project.installation import Installation
from labelsift.project.snapshot import Snapshot, take_snapshot
from labelsift.project.targets import ProjectTarget

__all__ = ["Installation", "ProjectContext", "ProjectTarget", "Snapshot", "take_snapshot"]
