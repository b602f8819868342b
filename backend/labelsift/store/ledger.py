"""The ledger: what was known of each task when it entered a window."""

import time
from collections.abc import Mapping, Sequence

from sqlalchemy import delete, func, insert, select

from labelsift.store.database import Store
from labelsift.store.tables import LedgerEntry, Place, Project

_COPIED = ("task_id", "selector", "answers", "audit", "flag")


def dealt(store: Store, project_id: int) -> set[int]:
    """The tasks that have ever been in a window, and so have a row."""
    return set(store.all(select(LedgerEntry.task_id).filter_by(project_id=project_id).distinct()))


def record(store: Store, project: Project, places: Sequence[Place], prefills: Mapping[int, object]) -> None:
    """Add to the ledger each task that enters the window, or stays in it on other terms. `prefills` are empty if bare.

    A task keeps its first entry and its latest, so the ledger grows with tasks and not with cycles.
    """
    query = select(LedgerEntry).where(LedgerEntry.project_id == project.id, LedgerEntry.task_id.in_(project.window))
    with store.session() as session:
        last = {entry.task_id: entry for entry in session.scalars(query.order_by(LedgerEntry.id))}
        entries = []
        for place in places:
            entry = {name: getattr(place, name) for name in _COPIED} | {"prefilled": bool(prefills[place.task_id])}
            if place.task_id not in last or any(getattr(last[place.task_id], name) != entry[name] for name in entry):
                entries.append(entry | {"project_id": project.id, "at": time.time()})
        if entries:
            session.connection().execute(insert(LedgerEntry), entries)
            these = (LedgerEntry.project_id == project.id, LedgerEntry.task_id.in_(prefills))
            by_task = select(LedgerEntry.id).where(*these).group_by(LedgerEntry.task_id)
            ends = (by_task.with_only_columns(end(LedgerEntry.id)) for end in (func.min, func.max))
            session.execute(delete(LedgerEntry).where(*these, *(LedgerEntry.id.not_in(kept) for kept in ends)))


def prefilled(store: Store, project_id: int) -> set[int]:
    """The tasks whose rows held a pre-fill or a pre-label when they were last in a window."""
    last = select(func.max(LedgerEntry.id)).filter_by(project_id=project_id).group_by(LedgerEntry.task_id)
    entries = select(LedgerEntry.task_id).where(LedgerEntry.id.in_(last.correlate(None)))
    return set(store.all(entries.where(LedgerEntry.prefilled)))
