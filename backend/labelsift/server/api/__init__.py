"""The admin API, under `/api/v1`."""

from fastapi import APIRouter

from labelsift.project import Installation
from labelsift.server.api import annotators, finish, labels, models, projects, queues, searches

_REFUSALS = {
    400: "It cannot work; `detail` names the cause and the fix.",
    401: "The admin secret is missing or wrong.",
    403: "Only the command line may do this.",
    404: "The project is not connected.",
    409: "It needs `displace`.",
    502: "Label Studio failed.",
}


def api_routes(installation: Installation) -> APIRouter:
    responses: dict[int | str, dict[str, str]] = {status: {"description": words} for status, words in _REFUSALS.items()}
    router = APIRouter(prefix="/api/v1", responses=responses)
    # `labels.csv` before `{table}.csv`
    for resource in (labels, projects, queues, searches, annotators, finish, models):
        resource.add_routes(router, installation)
    return router
