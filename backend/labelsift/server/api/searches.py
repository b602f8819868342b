"""Search a project's pool, and send tasks to the front of its queue."""

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from labelsift.core import Id
from labelsift.project import Installation
from labelsift.server.api.arguments import ControlName
from labelsift.service import front, search


class Sending(BaseModel):
    model_config = ConfigDict(extra="forbid")

    tasks: list[Id] = Field(max_length=front.MOST)


def add_routes(router: APIRouter, installation: Installation) -> None:
    @router.post("/projects/{project_id}/searches", status_code=202)
    def request_search(project_id: Id, query: search.Query) -> search.Found:
        """Search the pool by `words`, or for tasks `like` one. Ask for it by its `id` until `waiting` is false."""
        return search.found(installation, project_id, search.request_search(installation, project_id, query))

    @router.get("/projects/{project_id}/searches/{search_id}")
    def get_search(project_id: Id, search_id: Id, control: ControlName = None) -> search.Found:
        return search.found(installation, project_id, search_id, control)

    @router.get("/projects/{project_id}/front")
    def at_the_front(project_id: Id) -> list[int]:
        """The tasks that were sent to the front and still wait for a label."""
        return front.at_the_front(installation, project_id)

    @router.post("/projects/{project_id}/front")
    def send(project_id: Id, sending: Sending) -> front.Sent:
        """Put tasks first, in this order, from the next cycle, which this asks for. Audit tasks are left out."""
        return front.send(installation, project_id, sending.tasks)

    @router.delete("/projects/{project_id}/front", status_code=204)
    def take_back_all(project_id: Id) -> None:
        front.take_back(installation, project_id)

    @router.delete("/projects/{project_id}/front/{task_id}", status_code=204)
    def take_back(project_id: Id, task_id: Id) -> None:
        front.take_back(installation, project_id, [task_id])
