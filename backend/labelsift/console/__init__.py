"""The admin console: pages rendered on the server, over the same service layer as `/api/v1`."""

from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.staticfiles import StaticFiles

from labelsift.console import actions, annotators, finish, labels, pages, queue, sessions, settings, views
from labelsift.project import Installation


def add_console(app: FastAPI, installation: Installation, admin_secret: str) -> None:
    """Only the sign-in page and the style sheet and script are open to all."""
    app.state.installation, app.state.sessions = installation, {}
    app.state.templates = views.templates(installation.settings.link_url)
    app.exception_handler(sessions.InterruptedFormError)(lambda _, error: error.reply)
    inside = APIRouter(dependencies=[Depends(sessions.signed_in)])
    for part in (labels, pages, queue, annotators, finish, actions, settings):  # `labels.csv` before `{table}.csv`
        part.add_routes(inside, installation)
    app.include_router(inside, include_in_schema=False)
    app.include_router(sessions.routes(admin_secret), include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
