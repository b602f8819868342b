"""Label Studio's ML backend protocol. Every call is answered at once, from stored state."""

import json
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request

from labelsift.project import Installation
from labelsift.server.scheduler import Scheduler
from labelsift.service import projects
from labelsift_connectors.label_studio import protocol


async def _body(request: Request) -> dict[str, Any]:
    """Read by hand: a validation error would echo the body, and `/setup` carries a token."""
    data = await request.body()
    with suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(data), dict):
            return body
    raise HTTPException(400, "The body must be a JSON object.")


Body = Annotated[dict[str, Any], Depends(_body)]


def protocol_routes(installation: Installation, scheduler: Scheduler) -> APIRouter:
    router = APIRouter(include_in_schema=False)

    @router.post("/setup")
    def setup(body: Body, request: Request) -> dict[str, str]:
        call = protocol.read_setup(body)
        projects.connect_backend(installation, call, installation.settings.public_url or str(request.base_url))
        scheduler.wake(call.project_id, webhook=True)
        return protocol.SETUP_REPLY

    @router.post("/predict")
    async def predict(body: Body) -> dict[str, Any]:
        return protocol.predict_reply(body)

    @router.post("/webhook")
    def webhook(body: Body, request: Request) -> dict[str, str]:
        if protocol.asks_for_training(body):
            return train(body)
        if project_id := protocol.project_of(body, request.headers.get(protocol.PROJECT_HEADER)):
            scheduler.wake(project_id)
        return {"status": "ok"}

    @router.post("/train")
    def train(body: Body) -> dict[str, str]:
        projects.request_cycle(installation, protocol.project_of(body) or 0)
        return {"status": "ok"}

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        return protocol.VERSIONS_REPLY

    return router
