"""One module for each kind of task. Stages ask the kind, and never branch on it."""

from collections.abc import Callable

from labelsift.kinds.base import Kind
from labelsift.kinds.classes import Classes

KINDS: dict[str, Callable[[tuple[str, ...]], Kind]] = {"classes": Classes}
