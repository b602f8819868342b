"""Put the routes together, and run them with the schedules and the worker."""

import json
import logging
import signal
import socket
from collections.abc import Callable, Mapping
from typing import Any

import uvicorn
from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from filelock import Timeout
from starlette.exceptions import HTTPException

from labelsift.console import add_console
from labelsift.console.views import render
from labelsift.core import InputError, LabelsiftError, NotFoundError
from labelsift.project import Installation
from labelsift.server.api import api_routes
from labelsift.server.guards import Guards, require
from labelsift.server.metrics import metric_routes
from labelsift.server.protocol import protocol_routes
from labelsift.server.scheduler import Scheduler
from labelsift.server.supervisor import Supervisor
from labelsift.store.secrets import secret
from labelsift_connectors.label_studio.config import warm_up
from labelsift_connectors.label_studio.protocol import HEALTH_REPLY

log = logging.getLogger(__name__)


def create_app(installation: Installation, scheduler: Scheduler, supervisor: Supervisor) -> FastAPI:
    app = FastAPI(title="labelsift", version="1", openapi_url=None)
    backend, admin = (Depends(require(secret(installation.settings, role), role)) for role in ("backend", "admin"))
    app.include_router(protocol_routes(installation, scheduler), dependencies=[backend])
    app.include_router(api_routes(installation), dependencies=[admin])
    app.include_router(metric_routes(installation, supervisor.worker_pid), dependencies=[admin])

    @app.get("/health")
    async def health() -> dict[str, str]:
        return HEALTH_REPLY

    app.add_api_route("/api/v1/openapi.json", app.openapi, dependencies=[admin], include_in_schema=False)
    add_console(app, installation, secret(installation.settings, "admin"))
    app.add_middleware(Guards)

    def refusal(request: Request, status: int, message: Any, headers: Mapping[str, str] | None = None) -> Response:
        if status != 303 and "text/html" in request.headers.get("accept", "") and "/api/" not in request.url.path:
            words = message if isinstance(message, str) else "This address is not one of the console's."
            return render(request, "error", status, message=words)
        return Response(json.dumps({"detail": message}), status, headers, "application/json")

    @app.exception_handler(LabelsiftError)
    async def refuse(request: Request, error: LabelsiftError) -> Response:
        status = 404 if isinstance(error, NotFoundError) else 400 if isinstance(error, InputError) else 502
        if request.url.path.endswith(("/setup", "/webhook", "/train")):  # Label Studio hides our message
            log.warning("Refused %s: %s", request.url.path, error)
        return refusal(request, status, str(error))

    @app.exception_handler(HTTPException)
    async def turn_away(request: Request, error: HTTPException) -> Response:
        return refusal(request, error.status_code, error.detail, error.headers)

    @app.exception_handler(RequestValidationError)
    async def correct(request: Request, error: RequestValidationError) -> Response:
        """Name each fault, but not the value sent, which may be one that JSON cannot write, such as NaN."""
        return refusal(request, 422, [{name: one[name] for name in ("loc", "msg", "type")} for one in error.errors()])

    return app


def serve(installation: Installation, host: str, port: int, on_ready: Callable[[], None]) -> None:
    """Run until a signal to stop, and then hand every queue back."""
    try:
        only_one = installation.store.lock("server").acquire(timeout=2)
    except Timeout:
        raise InputError(
            f"A server already uses {installation.store.home}. Stop it, or set another LABELSIFT_HOME."
        ) from None
    with only_one, _listen(host, port) as listener:
        warm_up()
        installation.serving = True
        scheduler, supervisor = Scheduler(installation), Supervisor(installation)
        app = create_app(installation, scheduler, supervisor)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=5))
        # After it stops, uvicorn raises the signal again. Without a handler of ours, that would skip the clean-up.
        for name in {"SIGINT", "SIGTERM", "SIGHUP"} & signal.Signals.__members__.keys():
            signal.signal(signal.Signals[name], lambda *_: setattr(server, "should_exit", True))
        supervisor.start()
        scheduler.start()
        try:
            on_ready()
            server.run([listener])
        finally:
            supervisor.stop()
            scheduler.stop()


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None
