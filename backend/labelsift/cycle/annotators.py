"""Each annotator's count, pace, agreement with others, and use of pre-fills."""

from collections import defaultdict
from collections.abc import Mapping
from statistics import fmean, median

from sqlalchemy import select

from labelsift.evaluation.annotators import Annotator
from labelsift.evaluation.slips import SlipRate
from labelsift.kinds import by_voter
from labelsift.pipeline.votes import agreements
from labelsift.project import ProjectTarget, Snapshot
from labelsift.project.prelabels import are_shown
from labelsift.store.tables import LedgerEntry, Task
from labelsift_connectors.label_studio.prelabels import Said
from labelsift_connectors.label_studio.votes import Submission

LATEST = 20_000  # tasks on which answers are compared


def describe_annotators(data: Snapshot, target: ProjectTarget, rates: Mapping[int, SlipRate]) -> list[Annotator]:
    """By user id: all who have submitted or skipped a task."""
    people = _work(target)
    if target.kind.learned:
        _add_agreement(data, target, people)
        _add_prefills(data, target, people)
    for one in people.values():
        one.excluded = one.id in target.options.excluded_annotators
        if rate := rates.get(one.id):
            one.judged, one.slip_rate, one.slip_low, one.slip_high = rate.n, rate.value, rate.low, rate.high
            one.flag = "slips" if rate.stands_out else ""
    return list(people.values())


def _work(target: ProjectTarget) -> dict[int, Annotator]:
    by_person = defaultdict[int, list[Submission]](list)
    query = select(Task.submissions).where(Task.project_id == target.project_id, Task.submissions.is_not(None))
    for of_task in target.store.all(query):
        for one in of_task or ():
            by_person[one["annotator"]].append(one)
    people = {}
    for person, own in sorted(by_person.items()):
        labels = [one for one in own if not one["skipped"]]
        seconds = [one["seconds"] for one in labels if one["seconds"]]
        pace = median(seconds) if seconds else None
        people[person] = Annotator(id=person, labels=len(labels), skips=len(own) - len(labels), median_seconds=pace)
    return people


def _add_agreement(data: Snapshot, target: ProjectTarget, people: dict[int, Annotator]) -> None:
    """With the votes that count. Someone who is excluded is still compared with those."""
    several = [by_voter(votes) for votes in data.votes[target] if len(votes) > 1][-LATEST:]
    tasks = [{voter: vote["label"] for voter, vote in votes.items()} for votes in several]
    found, excluded = defaultdict[int, list[tuple[int, bool]]](list), target.options.excluded_annotators
    for task, one, other, agree in agreements(target.kind, tasks):
        if one in people and other not in excluded:
            found[one].append((task, agree))
    for person, pairs in found.items():
        people[person].shared = len({task for task, _ in pairs})
        people[person].agreement = fmean(agree for _, agree in pairs)


def _add_prefills(data: Snapshot, target: ProjectTarget, people: dict[int, Annotator]) -> None:
    shown, found = _prefills(data, target), defaultdict[int, list[tuple[str, str]]](list)
    for task, votes in zip(data.ids.tolist(), data.votes[target], strict=True):
        for vote in votes if task in shown else ():
            if (person := vote["annotator"]) in people and not vote.get("imported") and "editor" not in vote:
                found[person].append((shown[task], vote["label"]))
    for person, pairs in found.items():
        people[person].prefilled = len(latest := pairs[-LATEST:])
        people[person].accepted = fmean(target.control.is_unchanged(*pair) for pair in latest)


def _prefills(data: Snapshot, target: ProjectTarget) -> dict[int, str]:
    """By task, what our row last showed: the task's pre-label, or where that is silent our model's answer.

    Classes have their present names. An answer with one that can no longer be told is left out.
    """
    on_task = (Task.project_id == LedgerEntry.project_id) & (Task.id == LedgerEntry.task_id)
    query = select(Task.id, LedgerEntry.prefilled, LedgerEntry.answers, Task.predicted).join(LedgerEntry, on_task)
    query = query.where(Task.project_id == target.project_id, Task.answered).order_by(LedgerEntry.id)
    copied, found = are_shown(data.context.project), {}
    with target.store.session() as session:
        for task, prefilled, ours, theirs in session.execute(query):
            said = ours if target.options.prefill or not (copied and theirs) else {}
            if target.name in ours and ours[target.name][2] is None:  # the pre-label of that time
                said = ours
            elif copied and theirs and target.name in theirs and (Said(*theirs[target.name]).stated or not said):
                said = theirs
            found[task] = said[target.name][0] if prefilled and target.name in said else None
    kind, shown = target.kind, {task: answer for task, answer in found.items() if answer not in (None, "[]")}
    renamed = {answer: kind.unaliased([answer])[0] or "" for answer in set(shown.values())}
    known = {old for old, new in renamed.items() if not new or set(kind.classes_in([new])) <= set(kind.classes)}
    return {task: renamed[answer] for task, answer in shown.items() if answer in known}
