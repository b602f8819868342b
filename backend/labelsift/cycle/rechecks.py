"""Choose audit labels for a person to look at again, and note what came of it.

The choice never depends on the model's answers for audit tasks: mending only the labels that it disputes would flatter
it. It takes all those of a flagged annotator, and a random share of the rest. A task that was asked for stays so.
"""

from collections.abc import Sequence, Set

from sqlalchemy import select, true

from labelsift.evaluation.annotators import Annotator, called
from labelsift.kinds import by_voter
from labelsift.project import ProjectTarget, Snapshot, audit
from labelsift.store import reviews
from labelsift.store.tables import Recheck, Task

SHARE = 0.2
NOTABLE = 0.03  # a lower slip rate hardly shows in the quality


def update_rechecks(data: Snapshot, target: ProjectTarget, flagged: Set[int]) -> None:
    votes = dict(zip(data.ids.tolist(), data.counted[target], strict=True))
    candidates = _candidates(data, target, flagged)
    with target.store.session() as session:
        for asked in session.scalars(reviews.rechecks(target.project_id, target.name)).all():
            candidates.pop(asked.task_id, None)
            if not votes.get(asked.task_id):
                session.delete(asked)
            elif later := [vote["label"] for vote in votes[asked.task_id] if vote["at"] > asked.voted_at]:
                asked.outcome = "confirmed" if target.kind.credit(later[-1:], [asked.label])[0] >= 1 else "changed"
            else:
                asked.outcome = None
        session.add_all(candidates.values())


def _candidates(data: Snapshot, target: ProjectTarget, flagged: Set[int]) -> dict[int, Recheck]:
    """By task. A label that a second person has seen, or is about to, needs no recheck."""
    unfinished = set(target.store.all(select(Task.id).filter_by(project_id=target.project_id, unfinished=true())))
    salt, found = data.context.project.salt, {}
    for row in data.audited(target).tolist():
        task, key = int(data.ids[row]), data.corpus.keys[row]
        if len(votes := by_voter(data.counted[target][row])) != 1:
            continue
        [(voter, vote)] = votes.items()
        drawn = audit.draw(salt, "recheck", key) < SHARE
        seen_twice = vote["ground_truth"] or "editor" in vote or task in unfinished
        if (drawn or voter in flagged) and not seen_twice:
            found[task] = Recheck(
                project_id=target.project_id,
                target=target.name,
                task_id=task,
                place=audit.draw(salt, "recheck order", key),
                drawn=drawn,
                annotator=voter,
                label=vote["label"],
                voted_at=max(one["at"] for one in data.votes[target][row]),
            )
    return found


def slips_note(data: Snapshot, target: ProjectTarget, people: Sequence[Annotator]) -> str | None:
    """In words, why wrong audit labels may be holding the quality down, if there is a sign of that."""
    store, project, audited = target.store, data.context.project, set(data.ids[data.audited(target)].tolist())
    waiting = [one for one in store.all(reviews.open_rechecks(project.id, target.name)) if one.task_id in audited]
    flagged = {one.id for one in people if one.flag}
    is_common = "probs" in target.kind.offers and any((one.slip_low or 0) > NOTABLE and not one.flag for one in people)
    drawn = store.all(reviews.rechecks(project.id, target.name).filter_by(drawn=true()))
    changed = sum(one.outcome == "changed" for one in drawn if one.annotator not in flagged)
    if theirs := [one.annotator for one in waiting if one.annotator in flagged]:
        names = " or ".join(called(one, project.user_names) for one in sorted(set(theirs)))
        sign = f"{names}, who may slip more often than the others, gave {len(theirs):,} of the audit labels."
    elif changed > max(NOTABLE * len(drawn), 1):
        sign = f"The recheck changed {changed:,} audit labels of a random sample, so others are probably wrong too."
    elif waiting and is_common:
        sign = "Some of the training labels look like slips, so some audit labels probably are too."
    else:
        return None
    return f"Slips may be holding the model's quality down, since a wrong audit label counts against it. {sign}"
