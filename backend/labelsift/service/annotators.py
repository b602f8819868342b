"""Each annotator's figures as of the last cycle, with what to do about a flag."""

from collections import Counter

from labelsift.evaluation.annotators import Annotator, Review, Work, called
from labelsift.project import Installation
from labelsift.service.targets import control_name, find_target
from labelsift.store import reviews
from labelsift.store.tables import SecondLook

FLAG_MEANS = (
    "More of their labels look wrong than chance and the difficulty of their tasks explain. This is an estimate, and "
    "they may read the guidelines differently, so look at their doubtful labels first."
)


class AnnotatorRow(Annotator):
    name: str
    doubtful: int
    """How many of their labels wait for a second look."""
    note: str
    """For a flagged person: what the flag means, and what to do."""


def annotators(installation: Installation, project_id: int, control: str | None = None) -> list[AnnotatorRow]:
    """By user id. For a control that no model learns, there are only counts and pace."""
    store = installation.store
    project, target = store.project(project_id), find_target(store, project_id, control)
    people = Review.model_validate(target.review or {}).annotators
    if not target.review and (first := store.targets(project_id)[0]).review:
        people = [Annotator(**Work(**one).model_dump()) for one in first.review["annotators"]]
    listed = store.all(reviews.doubted(project_id, target.name).with_only_columns(SecondLook.annotators))
    doubtful, which = Counter(one for some in listed for one in some or ()), f" --control {control_name(target)}"
    excluded = [one.id for one in people if one.excluded]
    return [
        AnnotatorRow(
            **dict(one),
            name=called(one.id, project.user_names),
            doubtful=doubtful[one.id],
            note=_advice(one, project_id, which * bool(control), excluded),
        )
        for one in people
    ]


def _advice(person: Annotator, project_id: int, which: str, excluded: list[int]) -> str:
    if not person.flag or person.excluded:
        return ""
    ids = ",".join(map(str, sorted([*excluded, person.id])))
    return (
        f"{FLAG_MEANS} See them: labelsift second-look {project_id}{which} --annotator {person.id}. "
        f"To leave all their labels out: labelsift connect {project_id} --set exclude_annotators={ids}"
    )
