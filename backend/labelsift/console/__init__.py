"""The admin console: pages rendered on the server, over the same service layer as `/api/v1`."""

from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from labelsift.console import actions, pages, sessions, settings
from labelsift.console.views import Views
from labelsift.project import Installation


def add_console(app: FastAPI, installation: Installation, admin_secret: str) -> Views:
    """Only the sign-in page and the style sheet and script are open to all."""
    views, inside = Views(installation), APIRouter(dependencies=[Depends(sessions.signed_in)])
    app.state.sessions = sessions.Sessions()
    for routes in (pages.routes, actions.routes, settings.routes):
        inside.include_router(routes(installation, views))
    app.include_router(inside, include_in_schema=False)
    app.include_router(sessions.routes(installation, views, admin_secret), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    return views
