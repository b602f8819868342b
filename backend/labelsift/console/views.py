"""Render pages, and page through lists."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Query, Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labelsift.kinds import KINDS
from labelsift.project import Installation
from labelsift_connectors.label_studio.projects import project_link, task_link

T = TypeVar("T")
PageNumber = Annotated[int, Query(ge=1, le=10**9)]


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    number: int
    more: bool

    @classmethod
    def of(cls, fetch: Callable[[int, int], list[T]], number: int, size: int = 25) -> "Page[T]":
        """`fetch` takes a limit and an offset. Nothing is counted, so a long list costs no more than a short one."""
        items = fetch(size + 1, (number - 1) * size)
        return cls(items[:size], number, len(items) > size)


class Views:
    def __init__(self, installation: Installation) -> None:
        self._templates = Environment(
            loader=PackageLoader("labelsift.console"),
            autoescape=True,
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        address = installation.settings.link_url
        self._templates.globals |= {
            "task_link": partial(task_link, address),
            "project_link": partial(project_link, address),
        }
        self._templates.filters |= {
            "count": "{:,}".format,
            "percent": "{:.0%}".format,
            "moment": _moment,
            "span": _span,
            "readable": lambda label, kind: KINDS[kind].readable(label),
            "breakable": _breakable,
        }

    def page(self, request: Request, name: str, code: int = 200, /, **values: Any) -> Response:
        session, notice = getattr(request.state, "session", None), ""
        if session and not name.startswith("_"):
            notice, session.notice = session.notice, ""
        common = {
            "request": request,
            "root": request.scope["root_path"],
            "token": session and session.token,
            "notice": notice,
        }
        return HTMLResponse(self._templates.get_template(f"{name}.html").render(common | values), code)


def see(request: Request, path: str, notice: str = "") -> Response:
    if notice:
        request.state.session.notice = notice
    return RedirectResponse(request.scope["root_path"] + path, 303)


def local_path(path: str) -> str:
    """A page of ours to go on to; anything else becomes the first page."""
    return path if re.fullmatch(r"/projects/\d+(/[a-z-]+)?", path) else "/"


def _moment(at: datetime) -> str:
    at = at.astimezone()
    return f"{at:%H:%M:%S}" if at.date() == datetime.now().date() else f"{at:%Y-%m-%d %H:%M}"


def _span(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _breakable(text: str) -> Markup:
    """Long names of classes may wrap after an underscore."""
    return Markup("_<wbr>").join(text.split("_"))
