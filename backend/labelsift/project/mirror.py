"""The mirror: a project's tasks and votes as we last read them."""

from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Select, delete, false, func, select, true, update

from labelsift.store.database import Store
from labelsift.store.tables import Project, Task, among
from labelsift_connectors.label_studio.pages import UNSENT
from labelsift_connectors.label_studio.tasks import RemoteTask

UNSENT_TRIED, NEWEST, LABELS, ANSWERED, SAMPLE = 3, 15, 50, 40, 150  # tasks; a whole sample fits in one request


@dataclass
class Mirror:
    """Stores what one sync reads, and counts what changed."""

    store: Store
    project: Project
    reshaped: bool = False
    """Tasks came, went or changed, or their pre-labels or the classes did."""
    answered: int = 0
    """How many open tasks have been submitted."""
    annotators: set[int] = field(default_factory=set)
    """Those of the tasks that were read."""

    def save(self, page: list[RemoteTask]) -> None:
        with self.store.session() as session:
            found = session.scalars(select(Task).where(among(self.project.id, [task.id for task in page])))
            known, labels, changed = {task.id: task for task in found}, 0, False
            for new in page:
                if _is_unsent(new) and new.id in known:  # what we have read of it stands
                    task, is_submitted = known[new.id], new.answered and not known[new.id].answered
                    task.remarks, task.answered = new.remarks, task.answered or new.answered
                    changed, self.answered = changed or is_submitted, self.answered + is_submitted
                    continue
                task = known.get(new.id) or Task(id=new.id, cohort=self.project.revision, fresh=not new.answered)
                task.project_id, changed = self.project.id, changed or _differ(task, new)
                session.add(task)
                if new.id not in known or task.inputs != new.inputs:
                    task.former_key = task.key or task.former_key
                    task.inputs, task.key, task.problem, task.tries, task.retry_at = new.inputs, None, None, 0, 0
                    self.reshaped = True
                self.reshaped |= task.output != new.output or bool(task.answered and not new.answered)
                self.reshaped |= task.prelabel != new.prelabel
                task.prelabel, task.predicted = new.prelabel, new.predicted
                labels += new.id in known and task.votes != new.votes
                self.answered += new.id in known and new.answered and not task.answered
                task.overwritten = _overwritten(task, new) or None
                task.submissions, task.unfinished, task.remarks = new.submissions, new.unfinished, new.remarks
                self.annotators.update(one["annotator"] for one in new.submissions or ())
                task.votes, task.answered, task.skips = new.votes, new.answered, new.skips
                task.output, task.copied, task.stamp = new.output, new.copied, new.stamp
            if changed:
                counts = {"revision": Project.revision + 1, "new_labels": Project.new_labels + labels}
                session.execute(update(Project).where(Project.id == self.project.id).values(counts))

    def ids(self) -> set[int]:
        return set(self.store.all(select(Task.id).filter_by(project_id=self.project.id)))

    def tally(self) -> tuple[float, float]:
        """How many predictions of other models we have read, and when the last was made."""
        count, latest = (func.json_extract(Task.prelabel, f"$.{name}") for name in ("count", "latest"))
        [found] = self.store.rows(select(func.sum(count), func.max(latest)).where(Task.project_id == self.project.id))
        return found[0] or 0, found[1] or 0

    def first_without_prelabel(self) -> int:
        lacking = Task.project_id == self.project.id, Task.prelabel.is_(None), ~Task.answered
        return self.store.first(select(func.min(Task.id)).where(*lacking)) or 0

    def any_annotated(self, ids: set[int]) -> bool:
        return bool(
            self.store.count_tasks(self.project.id, among(self.project.id, ids), Task.answered | (Task.skips > 0))
        )

    def forget(self, ids: set[int]) -> None:
        self.reshaped |= self.store.write(delete(Task).where(among(self.project.id, ids))) > 0

    def put_first(self, ids: set[int]) -> None:
        marked = set(self.store.all(select(Task.id).filter_by(project_id=self.project.id, goes_first=true())))
        for some, value in ((ids - marked, true()), (marked - ids, false())):
            if some:
                self.store.write(update(Task).where(among(self.project.id, some)).values(goes_first=value))

    def sample(self) -> list[int]:
        """Tasks on which a change in bulk would show; of a small project, all.

        A restore undoes the newest changes, and a rename reaches every task with that label. A task that Label
        Studio failed to send may come this time. The rest are by chance.
        """
        ours = select(Task.id).filter_by(project_id=self.project.id)
        answered = ours.filter_by(answered=true())
        label = select(func.json_extract(func.json_each(Task.votes).table_valued("value").c.value, "$[0].label"))
        parts = (
            unsent_tasks(self.project.id).order_by(func.random()).limit(UNSENT_TRIED),
            *(some.order_by(Task.stamp.desc()).limit(NEWEST) for some in (answered, ours)),
            answered.group_by(label.scalar_subquery()).order_by(func.random()).limit(LABELS),
            answered.order_by(func.random()).limit(ANSWERED),
            ours.order_by(func.random()).limit(SAMPLE),
        )
        return list(dict.fromkeys(task for part in parts for task in self.store.all(part)))[:SAMPLE]

    def missed_a_change(self, page: list[RemoteTask]) -> bool:
        """Whether one of these has gone back in time, differs from our copy under the same stamp, or has come at last.

        Pre-labels are left out: they come without a stamp, and are checked by their `tally`. Nor is a task stamped
        when the overlap that it needs changes.
        """
        found = self.store.all(select(Task).where(among(self.project.id, [task.id for task in page])))
        known = {task.id: task for task in found}
        pairs = [(known[new.id], new) for new in page if not _is_unsent(new)]
        return any(
            new.stamp < old.stamp
            or _is_unsent(old)
            or (new.stamp == old.stamp and _differ(old, new, "prelabel", "predicted", "unfinished"))
            for old, new in pairs
        )


def _is_unsent(task: Task | RemoteTask) -> bool:
    return UNSENT in (task.remarks or {})


def unsent_tasks(project_id: int) -> Select[int]:
    """The ids of those that Label Studio failed to send."""
    remarked = select(Task.id).filter_by(project_id=project_id).where(Task.remarks.is_not(None))
    return remarked.where(func.json_extract(Task.remarks, f"$.{UNSENT}").is_not(None))


def _overwritten(task: Task, new: RemoteTask) -> dict[str, Any]:
    """By target, what annotators said before someone else saved over their annotations."""
    found = {}
    for target, votes in new.votes.items():
        if edited := {vote["annotator"] for vote in votes if "editor" in vote}:
            known = [*(task.overwritten or {}).get(target, []), *(task.votes or {}).get(target, [])]
            own = {vote["annotator"]: vote for vote in known if vote["annotator"] in edited and "editor" not in vote}
            found[target] = list(own.values())
    return found


def _differ(task: Task, new: RemoteTask, *but: str) -> bool:
    return any(getattr(task, name) != value for name, value in vars(new).items() if name not in ("stamp", *but))
