"""What a label is: its model, metrics, agreement and readable form. Stages ask the kind, and name none."""

from labelsift.core import InputError
from labelsift.kinds.answers.kind import Answers
from labelsift.kinds.base import Kind, TrainingSet, by_voter, last_votes
from labelsift.kinds.boxes.kind import Boxes
from labelsift.kinds.classes.kind import Classes
from labelsift.kinds.entities.kind import Entities
from labelsift.kinds.multi_label.kind import MultiLabel
from labelsift.kinds.numbers.kind import Numbers
from labelsift.kinds.ordered import Ordered
from labelsift.networks.hub import declared_purpose
from labelsift.selectors import registry
from labelsift.selectors.base import Selector

__all__ = ["KINDS", "Kind", "TrainingSet", "by_voter", "last_votes", "learned_kinds", "made_for", "require_suited"]
KINDS: dict[str, type[Kind]] = {
    kind.name: kind for kind in (Classes, MultiLabel, Entities, Answers, Numbers, Boxes, Ordered)
}


def learned_kinds() -> dict[str, type[Kind]]:
    return {name: kind for name, kind in KINDS.items() if kind.learned}


def made_for(model: str) -> type[Kind] | None:
    """The kind that a Hugging Face model says it is for. Many a plain classifier does not say."""
    purpose = declared_purpose(model)
    kinds = sorted(KINDS.values(), key=lambda kind: kind.reads == "whole")  # a tagger may have a problem_type too
    return next((kind for kind in kinds if kind.hub_purpose and kind.hub_purpose in purpose), None)


def require_suited(selector: Selector, kind: str) -> None:
    if not KINDS[kind].suits(selector.needs):
        others = ", ".join(name for name, other in registry().items() if KINDS[kind].suits(other.needs))
        raise InputError(
            f"The selector {selector.name} does not suit tasks of the kind `{kind}`. Choose one of: {others}."
        )
