"""Search the pool by words or by an example task. Audit tasks are never found."""

from collections.abc import Sequence

from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import delete, select

from labelsift.core import Id, InputError, NotFoundError
from labelsift.core.ranking_csv import Line
from labelsift.cycle.search import find
from labelsift.project import Installation
from labelsift.service.targets import find_target
from labelsift.store.queue import open_places
from labelsift.store.tables import SKIPPED, Place, Search

LETTERS = 500
KEPT = 50  # of each project's searches


class Query(BaseModel):
    """One of the two."""

    model_config = ConfigDict(extra="forbid")

    words: str | None = Field(None, description="What the tasks say or show.")
    like: Id | None = Field(None, description="The id of a task that they are like.")


class Found(Query):
    id: int
    waiting: bool
    """The worker has not got to it yet."""
    hits: list[Line]
    """Best first, without those that have been labelled since."""
    error: str | None


def request_search(installation: Installation, project_id: int, query: Query) -> int:
    """Ask the worker, and return the id under which `found` gives its answer."""
    words = _checked(installation, project_id, query)
    with installation.store.session() as session:
        session.add(search := Search(project_id=project_id, words=words, like_id=query.like))
        session.flush()
        older = select(Search.id).filter_by(project_id=project_id).order_by(Search.id.desc()).offset(KEPT)
        session.execute(delete(Search).where(Search.id.in_(older)))
    return search.id


def found(installation: Installation, project_id: int, search_id: int, control: str | None = None) -> Found:
    if (search := installation.store.first(select(Search).filter_by(project_id=project_id, id=search_id))) is None:
        raise NotFoundError(f"There is no search {search_id}; a project keeps its last {KEPT}. Search again.")
    hits, waiting = _lines(installation, project_id, search.hits or [], control), search.hits is None
    return Found(id=search.id, words=search.words, like=search.like_id, waiting=waiting, hits=hits, error=search.error)


def search_now(installation: Installation, project_id: int, query: Query, control: str | None = None) -> list[Line]:
    """This may load an encoder, so only the command line calls it."""
    words = _checked(installation, project_id, query)
    return _lines(installation, project_id, find(installation, project_id, words, query.like), control)


def audit_tasks(installation: Installation, project_id: int, task_ids: Sequence[int]) -> list[int]:
    """Those of these open tasks that cannot serve as an example."""
    these = Place.project_id == project_id, Place.task_id.in_(task_ids)
    return installation.store.all(select(Place.task_id).where(*these, Place.audit))


def _checked(installation: Installation, project_id: int, query: Query) -> str | None:
    """The query's words, if it has any."""
    project, words = installation.store.project(project_id), " ".join((query.words or "").split())
    if bool(words) == (query.like is not None):
        raise InputError("Give either some words to search for, or an example task.")
    if len(words) > LETTERS:
        raise InputError(f"A search takes at most {LETTERS} characters, and this has {len(words):,}. Shorten it.")
    if project.ranked_from is None:
        raise InputError(f"Nothing can be searched before the first cycle. Run: labelsift cycle {project_id}")
    return words or None


def _lines(
    installation: Installation, project_id: int, hits: Sequence[tuple[int, str]], control: str | None
) -> list[Line]:
    """With each one's answer and flag from the queue. Its score tells only the order of the hits."""
    target = find_target(installation.store, project_id, control).name
    query = open_places(project_id).where(Place.task_id.in_([task for task, _ in hits]), ~Place.audit, ~SKIPPED)
    places = {place.task_id: place for place in installation.store.all(query)}
    still_open = [(places[task], reason) for task, reason in hits if task in places]
    return [
        Line(rank, place.task_id, 1 / rank, *place.said(target), place.flag, reason)
        for rank, (place, reason) in enumerate(still_open, 1)
    ]
