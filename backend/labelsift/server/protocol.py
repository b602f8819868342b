"""Label Studio's ML backend protocol. Every call is answered at once, since a Submit may be waiting for it.

So no route uses the threads that pages share, which may all be waiting for Label Studio, and writes are errands.
"""

import asyncio
import json
import logging
from contextlib import suppress
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request

from labelsift.cycle.run import require_active
from labelsift.project import Installation
from labelsift.project.controls import find_control
from labelsift.server.errands import Errands
from labelsift.server.scheduler import Scheduler
from labelsift.service import projects
from labelsift_connectors.label_studio import protocol

log = logging.getLogger(__name__)
SAVING_SECONDS = 0.5
"""How long the call that adds us as a backend waits to hear that it was saved, or refused."""


async def _body(request: Request) -> dict[str, Any]:
    """Read by hand: a validation error would echo the body, and `/setup` carries a token."""
    data = await request.body()
    with suppress(ValueError, RecursionError):
        if isinstance(body := json.loads(data), dict):
            return body
    raise HTTPException(400, "The body must be a JSON object.")


Body = Annotated[dict[str, Any], Depends(_body)]


def protocol_routes(installation: Installation, scheduler: Scheduler) -> APIRouter:
    router, store = APIRouter(include_in_schema=False), installation.store
    errands, training_calls = Errands(), protocol.TrainingCalls()

    def needs_saving(call: protocol.Setup, url: str) -> bool:
        """Raises `InputError` for a new project that we cannot serve."""
        if (project := store.find(call.project_id)) is None:
            find_control(call.label_config)
        return project is None or project.backend_url != url or call.created not in (None, project.created)

    @router.post("/setup")
    async def setup(body: Body, request: Request) -> dict[str, str]:
        call, url = protocol.read_setup(body), installation.settings.public_url or str(request.base_url)

        def save() -> None:
            projects.connect_backend(installation, call, url)
            scheduler.wake(call.project_id, webhook=True)

        if await asyncio.to_thread(needs_saving, call, url):
            saving = asyncio.wrap_future(errands.add((call, url), save))
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.shield(saving), SAVING_SECONDS)
        else:
            scheduler.wake(call.project_id, webhook=True)
        return protocol.SETUP_REPLY

    @router.post("/predict")
    async def predict(body: Body) -> dict[str, Any]:
        reply = protocol.predict_reply(body)
        if len(reply["results"]) > 1:  # opening a task asks for one
            log.warning("Project %d: %s", protocol.project_of(body) or 0, protocol.NO_PREDICTIONS)
        return reply

    @router.post("/webhook")
    async def webhook(body: Body, request: Request) -> dict[str, str]:
        if protocol.asks_for_training(body) and not training_calls.is_for_a_label(body):
            return await train(body)
        if project_id := protocol.project_of(body, request.headers.get(protocol.PROJECT_HEADER)):
            scheduler.wake(project_id)
        return {"status": "ok"}

    @router.post("/train")
    async def train(body: Body) -> dict[str, str]:
        project_id = protocol.project_of(body) or 0
        require_active(await asyncio.to_thread(store.project, project_id))
        errands.add(project_id, partial(projects.request_cycle, installation, project_id))
        return {"status": "ok"}

    @router.get("/versions")
    async def versions() -> dict[str, list[str]]:
        return protocol.VERSIONS_REPLY

    return router
