"""The stored queue, as it stands with the tasks that are still open."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Any

from sqlalchemy import Select, delete, select
from sqlalchemy.orm import Session

from labelsift.store.database import Store
from labelsift.store.tables import SKIPPED, Place, Task


def replace_queue(session: Session, project_id: int, places: Sequence[dict[str, Any]]) -> None:
    """Rows go straight to the driver, and in the order of their key, which takes a third of the time."""
    session.execute(delete(Place).where(Place.project_id == project_id))
    if places:
        names, values = [*places[0], "project_id", "place"], itemgetter(*places[0])
        rows = [(*values(place), project_id, n) for n, place in enumerate(places)]
        rows.sort(key=itemgetter(names.index("task_id")))
        statement = f"INSERT INTO {Place.__tablename__} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        session.connection().exec_driver_sql(statement, rows)


def open_places(project_id: int) -> Select[Place]:
    on_task = (Task.project_id == Place.project_id) & (Task.id == Place.task_id)
    return select(Place).join(Task, on_task).where(Place.project_id == project_id, ~Task.answered).order_by(Place.place)


def open_flagged(project_id: int) -> Select[Place]:
    """By check. A released task is left out at once, though its place changes only at the next cycle."""
    unreleased = Task.released.is_(None) | SKIPPED | (Place.flag == "unreadable")
    return open_places(project_id).where(Place.flag > "", unreleased).order_by(None).order_by(Place.flag, Place.place)


def upcoming(store: Store, project_id: int, limit: int | None = None, offset: int = 0) -> list[Place]:
    """What annotators get next. A task that someone skipped goes to the end at once."""
    end = None if limit is None else offset + limit
    query = open_places(project_id).where(~SKIPPED).limit(end)
    if store.has_cohort(project_id):
        query = query.order_by(None).order_by(Task.goes_first.desc(), Place.place)
    places = store.all(query)
    if end is None or len(places) < end:
        for place in store.all(open_places(project_id).where(SKIPPED)):
            place.flag, place.reason = "skipped", "an annotator skipped it"
            places.append(place)
    return places[offset:end]


def demoted(store: Store, project_id: int) -> set[int]:
    """Tasks whose rows belong behind all others."""
    flagged = store.all(select(Place.task_id).where(Place.project_id == project_id, Place.flag > ""))
    return {*flagged, *store.all(select(Task.id).where(Task.project_id == project_id, SKIPPED))}
