"""Labels worth a second look, with links into Label Studio."""

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.project import Installation
from labelsift.service.layout import learned_target
from labelsift.store.tables import SecondLook
from labelsift_connectors.label_studio.projects import task_link


class Doubted(BaseModel):
    rank: int
    task_id: int
    score: float
    label: str | None
    """Null for a tie."""
    suggested: str | None
    reason: str
    link: str


def second_look(
    installation: Installation, project_id: int, limit: int | None = None, offset: int = 0, control: str | None = None
) -> list[Doubted]:
    target = learned_target(installation, project_id, control)
    query = select(SecondLook).filter_by(project_id=project_id, target=target.name).order_by(SecondLook.rank)
    return [
        Doubted(**vars(one), link=task_link(installation.settings.link_url, project_id, one.task_id))
        for one in installation.store.all(query.limit(limit).offset(offset))
    ]
