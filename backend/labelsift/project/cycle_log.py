"""The record of a cycle: its progress while it runs, and its times, report or error afterwards."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Subquery, delete, func, select, true, update

from labelsift.core import Progress, explain
from labelsift.core.progress import phase
from labelsift.store.database import Store
from labelsift.store.tables import Cycle, Project, TargetState

# Kept: the newest cycles, the newest failures, and the last cycle for each count of labels.
RECENT, FAILURES, POINTS = 80, 500, 5000
KEPT_CYCLES = RECENT + FAILURES + POINTS
OTHERS = "other_targets"
"""In a cycle's report, which is the first target's: the reports of the others by name, each with its `model_id`."""
_LONG = ("classes", "confusions", "curve", "version_quality", "replay")
TUNE_INTERRUPTED = "The last fine-tune was interrupted."
"""A fine-tune's outcome until it has ended."""


class CycleLog:
    def __init__(self, store: Store, project_id: int, watcher: Progress) -> None:
        self._store, self._project_id, self._watcher = store, project_id, watcher
        self._phase, self._since, self._from, self._written = "", 0.0, 0, 0.0
        self.cycle = Cycle(project_id=project_id, started=time.time(), seconds={})
        close_abandoned(store, project_id, "The cycle was interrupted.")
        with store.session() as session:
            session.add(self.cycle)

    def progress(self, phase: str, done: int, total: int) -> None:
        self._watcher(phase, done, total)
        now = time.time()
        if phase != self._phase or not done:
            self._phase, self._since, self._from = phase, now, done
        elif now - self._written < 1:
            return
        left = (total - done) * (now - self._since) / (done - self._from) if total and done > self._from else None
        with self._store.changing(Project, self._project_id) as project:
            project.progress = {"phase": phase, "done": done, "total": total, "seconds_left": left}
        self._written = now

    @contextmanager
    def stage(self, name: str) -> Iterator[None]:
        start = time.monotonic()
        with phase(self.progress, name):
            yield
        self.cycle.seconds = {**self.cycle.seconds, name: round(time.monotonic() - start, 3)}

    def record(self, first: TargetState, *others: TargetState) -> None:
        """Keep the targets' present figures, less the long lists."""
        self.cycle.target, self.cycle.model_id = first.name, first.model_id
        rest = {one.name: _brief(one) | {"model_id": one.model_id} for one in others}
        self.cycle.report = _brief(first) | ({OTHERS: rest} if rest else {})

    def close(self, error: BaseException | None = None) -> None:
        self.cycle.finished, self.cycle.error = time.time(), explain(error) if error else None
        with self._store.session() as session:
            session.merge(self.cycle)
        ours, failed = Cycle.project_id == self._project_id, Cycle.error.is_not(None)
        newest, said = select(Cycle.id).where(ours).order_by(Cycle.id.desc()), reports(self._project_id)
        labels = said.c.report["training_labels"].as_integer()
        points = select(func.max(said.c.id)).where(said.c.error.is_(None)).group_by(said.c.target, labels)
        kept = (
            newest.limit(RECENT),
            newest.where(failed).limit(FAILURES),
            newest.where(Cycle.id.in_(points)).limit(POINTS),
        )
        self._store.write(delete(Cycle).where(ours, *map(Cycle.id.not_in, kept)))
        if self.cycle.error:
            _fail(self._store, self._project_id, self.cycle.error)
        else:
            with self._store.changing(Project, self._project_id) as project:
                project.progress, project.cycle_error, project.link_error, project.failures = None, None, None, 0


def _brief(target: TargetState) -> dict[str, Any]:
    return {name: value for name, value in (target.report or {}).items() if name not in _LONG}


def figures_of(cycle: Cycle, target: str) -> dict[str, Any]:
    """The `model_id` and `report` that a cycle kept for this target; None where it kept none."""
    if cycle.target == target:
        return {"model_id": cycle.model_id, "report": cycle.report}
    report = (cycle.report or {}).get(OTHERS, {}).get(target)
    return {"model_id": report and report["model_id"], "report": report}


def reports(project_id: int) -> Subquery:
    """A row for each target of each cycle: the cycle's `id` and `error`, the `target`, and its `report`."""
    ours = select(Cycle.id, Cycle.error).where(Cycle.project_id == project_id)
    other = func.json_each(Cycle.report, f"$.{OTHERS}").table_valued("key", "value")
    others = ours.add_columns(other.c.key, other.c.value).select_from(Cycle).join(other, true())
    return ours.add_columns(Cycle.target, Cycle.report).union_all(others).subquery()


def close_abandoned(store: Store, project_id: int, cause: str, *, retry: bool = False) -> None:
    """End the record of a cycle whose process died. Call it only while none runs for this project."""
    unfinished = update(Cycle).where(Cycle.project_id == project_id, Cycle.finished.is_(None))
    if store.write(unfinished.values(finished=time.time(), error=cause)) and retry:
        _fail(store, project_id, cause)


def _fail(store: Store, project_id: int, cause: str) -> None:
    """Try again after 5 s, then twice as late each time, up to ten minutes."""
    with store.changing(Project, project_id) as project:
        project.progress, project.cycle_error, project.failures = None, cause, project.failures + 1
    store.request_cycle(project_id, after=min(5 * 2 ** min(project.failures - 1, 10), 600))
