"""Review a target's labels: who gave them, which look wrong, and which audit labels to recheck. It changes none."""

from sqlalchemy import select

from labelsift.core import digest
from labelsift.cycle.annotators import describe_annotators
from labelsift.cycle.rechecks import slips_note, update_rechecks
from labelsift.cycle.second_look import store_second_look
from labelsift.cycle.slips import find_slips
from labelsift.evaluation.annotators import Review
from labelsift.models.base import Model
from labelsift.project import ProjectTarget, Snapshot
from labelsift.store import reviews
from labelsift.store.tables import CheckedLabel

METHOD = 1  # goes up when findings are made in another way, so that stored ones are not kept


def review_labels(data: Snapshot, target: ProjectTarget, model: Model) -> None:
    """Leaves the review in the target's state, and adds its summary to the report."""
    marks = select(CheckedLabel.task_id, CheckedLabel.label).filter_by(project_id=target.project_id, target=target.name)
    checked, project = dict(target.store.rows(marks.order_by(CheckedLabel.task_id))), data.context.project
    inputs = digest(
        METHOD,
        project.revision,
        project.user_names,
        target.state.model_id,
        target.state.pinned_id,
        target.options,
        target.kind.classes,
        len(data.ids),
        data.labels[target].tolist(),
        checked,
    )
    review = Review.model_validate(target.state.review or {})
    if review.made_from != inputs:
        review = _review(data, target, model, checked)
        review.made_from = inputs
    with target.changing() as state:
        state.review = review.model_dump()
        if state.report:
            slips = review.slips if state.report.get("measured_on") == "audit" else None
            state.report = state.report | review.model_dump(include={"second_look", "unchecked"}) | {"slips": slips}


def _review(data: Snapshot, target: ProjectTarget, model: Model, checked: dict[int, str | None]) -> Review:
    if not target.kind.learned:
        return Review(annotators=describe_annotators(data, target, {}))
    found = find_slips(data, target, model, checked)
    people = describe_annotators(data, target, found.rates)
    store_second_look(data, target, found.issues)
    update_rechecks(data, target, {one.id for one in people if one.flag})
    return Review(
        annotators=people,
        second_look=target.store.count(reviews.doubted(target.project_id, target.name)),
        unchecked=found.unchecked,
        slips=slips_note(data, target, people),
    )
