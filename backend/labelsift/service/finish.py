"""Start, estimate and cancel the finishing of a pool. Cycles do the work."""

import json
import time

import numpy as np

from labelsift import options
from labelsift.core import InputError, listed
from labelsift.evaluation.certify import risk_of
from labelsift.evaluation.finish_progress import FinishProgress
from labelsift.evaluation.finishing import Training, forecast, too_few_tasks, why_not
from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift.project.controls import layout_of
from labelsift.project.frozen import confidence_of, notes_on_controls, record_of, size_of, untaught, withheld
from labelsift.project.prelabels import are_shown
from labelsift.service.layout import NO_MODEL, learned_target, stored_layout
from labelsift.service.targets import control_name
from labelsift.store import attempts
from labelsift.store.database import Store
from labelsift.store.queue import open_flagged, open_places
from labelsift.store.tables import SKIPPED, Attempt, Finish, Place, TargetState
from labelsift_connectors.label_studio.follow_ups import FollowUps

DEFAULT_BOUND, TIGHTEST, LOOSEST = 0.05, 0.001, 0.5


def progress(installation: Installation, project_id: int) -> FinishProgress | None:
    """As the last cycle left it, less what people have since taken from the model. None if no finish is on."""
    store = installation.store
    project, finish = store.project(project_id), attempts.under_way(store, project_id)
    if not (finish and finish.progress):
        return None
    found = FinishProgress(**finish.progress)
    if found.certified and (not stored_layout(project) or withheld(store, project, finish)):
        found.phase, found.certified = "withheld", 0
    elif found.certified:
        left = sum(store.count(attempts.certified_answers(one)) for one in attempts.standing(store, project_id))
        taken = max(found.certified - left, 0)
        found.certified, found.by_model = found.certified - taken, (found.by_model or taken) - taken
    return found


def estimate(
    installation: Installation, project_id: int, max_error: float = DEFAULT_BOUND, control: str | None = None
) -> FinishProgress:
    """How much work is likely left, from the answers of the last cycle. Nothing is changed."""
    store, targets = installation.store, _targets(installation, project_id, max_error, control)
    project, names = store.project(project_id), [one.name for one in targets]
    finish = attempts.under_way(store, project_id)
    now = progress(installation, project_id)
    if finish and now and (finish.max_error, finish.targets) == (max_error, names):
        return now
    found = FinishProgress(phase="estimate", max_error=max_error, controls=list(map(control_name, targets)))
    found.flagged, found.notes = store.count(open_flagged(project_id)), notes_on_controls(project, names)
    if not project.ranked_from:
        return found
    follow_ups = FollowUps([one for one in layout_of(project).controls if one.target in names])
    rows = store.rows(open_places(project_id).where(Place.flag == "", ~SKIPPED).with_only_columns(Place.answers))
    counts = {one.name: (one.report or {}).get("training_labels", 0) for one in targets}
    lacking = untaught(follow_ups, counts)
    said = [confidence_of(json.loads(answers), follow_ups, lacking) for (answers,) in rows]
    risk = risk_of(attempts.tested(store, project_id))
    found.why = too_few_tasks(len(said), max_error, risk)
    if found.why or 2 * said.count(None) > len(said):
        if not found.why and are_shown(project):
            found.notes.append("The queue holds pre-labels, so the estimate comes with the first cycle of finishing.")
        return found
    confidences, record = np.array([one or 0.0 for one in said]), record_of(store, project_id, follow_ups)
    own_model = options.parse(project.options).model  # it serves the first target, and labels do not change it
    learns = any(not (one.pinned_id or (own_model and one.position == 0)) for one in targets)
    labels, classes = size_of(follow_ups, counts)
    found.add(plan := forecast(confidences, record, max_error, risk))
    decision = Training().decide(plan, labels, classes, learns=learns)
    found.training_helps = decision != "freeze"
    if decision == "decline":
        found.why = why_not(confidences, record)
    return found


def start(
    installation: Installation, project_id: int, max_error: float = DEFAULT_BOUND, control: str | None = None
) -> FinishProgress:
    """If it is under way already, its checks count for the new bound. Tasks that were declined get another try."""
    store, targets = installation.store, _targets(installation, project_id, max_error, control)
    if (state := store.project(project_id).state) != "active":
        command = "resume" if state == "paused" else "connect"
        raise InputError(f"Project {project_id} is {state}. First run: labelsift {command} {project_id}")
    names = [one.name for one in targets]
    with store.lock("finish", project_id):
        before, now = attempts.under_way(store, project_id), estimate(installation, project_id, max_error, control)
        same = before is not None and before.targets == names
        attempts.void(store, project_id, "finishing was started again", *[Attempt.state == "declined"] * same)
        if now.phase in ("estimate", "withheld", "declined"):
            now.phase, now.why = "starting", None
        finish = Finish(project_id=project_id, max_error=max_error, targets=names, started=time.time(), cancelled=False)
        finish.training = before.training if before and same and before.max_error == max_error else None
        finish.progress = now.model_dump(exclude={"message"})
        with store.session() as session:
            session.merge(finish)
    store.request_cycle(project_id)
    return now


def cancel(installation: Installation, project_id: int) -> None:
    """The model's labels are withdrawn, and the queue goes back to the selector's order. People's labels stay."""
    store = installation.store
    store.project(project_id)
    with store.lock("finish", project_id):
        if not attempts.under_way(store, project_id):
            raise InputError(f"Project {project_id} is not being finished, so there is nothing to cancel.")
        attempts.void(store, project_id, "finishing was cancelled")
        with store.changing(Finish, project_id) as finish:
            finish.cancelled = True
    store.request_cycle(project_id)


def suited_targets(store: Store, project_id: int) -> list[TargetState]:
    """Those whose answers are either right or wrong. Raises `InputError` if there is none."""
    targets = store.targets(project_id)
    if suited := [one for one in targets if KINDS[one.kind].right_or_wrong]:
        return suited
    learned = [one for one in targets if KINDS[one.kind].learned]
    raise _unsuited(learned[0]) if learned else InputError(f"{NO_MODEL} People have to label every task.")


def _targets(installation: Installation, project_id: int, max_error: float, control: str | None) -> list[TargetState]:
    if not TIGHTEST <= max_error <= LOOSEST:
        raise InputError(
            f"The share of errors to allow must be from {TIGHTEST} to {LOOSEST}, not {max_error:g}. For 5%, give 0.05."
        )
    if not control:
        return suited_targets(installation.store, project_id)
    if not KINDS[(target := learned_target(installation, project_id, control)).kind].right_or_wrong:
        raise _unsuited(target)
    return [target]


def _unsuited(target: TargetState) -> InputError:
    kinds = listed([name for name, kind in KINDS.items() if kind.right_or_wrong])
    return InputError(
        f"The control {control_name(target)!r} is of the kind `{target.kind}`, whose answers are more or less close "
        f"rather than right or wrong, so no share of errors can be certified. Finishing takes: {kinds}. "
        "To speed up annotators here, set prefill=true."
    )
