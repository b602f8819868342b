"""One module for each kind of task. Stages ask the kind, and never branch on it."""

from labelsift.core.errors import InputError
from labelsift.kinds.answers.kind import Answers
from labelsift.kinds.base import Kind
from labelsift.kinds.classes.kind import Classes
from labelsift.kinds.entities.kind import Entities
from labelsift.kinds.multi_label.kind import MultiLabel
from labelsift.kinds.numbers.kind import Numbers
from labelsift.selectors import registry
from labelsift.selectors.base import Selector

KINDS: dict[str, type[Kind]] = {kind.name: kind for kind in (Classes, MultiLabel, Entities, Answers, Numbers)}


def require_suited(selector: Selector, kind: str) -> None:
    if not KINDS[kind].suits(selector.needs):
        others = ", ".join(name for name, other in registry().items() if KINDS[kind].suits(other.needs))
        raise InputError(
            f"The selector {selector.name} does not suit tasks of the kind `{kind}`. Choose one of: {others}."
        )
