"""Render pages, and page through lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Any, Generic, TypeVar
from urllib.parse import urlencode

from fastapi import Request, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from labelsift.console.boxes import marks
from labelsift.console.notices import Notice
from labelsift.kinds import KINDS
from labelsift.service.layout import HOW_ORDERED, NO_MODEL
from labelsift.service.status import status
from labelsift.service.task_previews import task_previews
from labelsift_connectors.label_studio import skips
from labelsift_connectors.label_studio.projects import project_link, task_link

T = TypeVar("T")


@dataclass(frozen=True)
class Page(Generic[T]):
    items: list[T]
    number: int
    more: bool

    @classmethod
    def of(cls, fetch: Callable[[int, int], list[T]], number: int, size: int = 25) -> "Page[T]":
        """`fetch` takes a limit and an offset. Nothing is counted, so a long list costs no more than a short one.

        A page past the end gives way to the one before it, as when its last row has just gone, or else to the first.
        """
        for tried in dict.fromkeys((number, max(number - 1, 1), 1)):
            if items := fetch(size + 1, (tried - 1) * size):
                break
        return cls(items[:size], tried, len(items) > size)


def templates(label_studio_url: str) -> Environment:
    """The console's templates, with links that lead to that Label Studio."""
    environment = Environment(
        loader=PackageLoader("labelsift.console"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals["task_link"] = partial(task_link, label_studio_url)
    environment.globals["project_link"] = partial(project_link, label_studio_url)
    environment.globals["skipped_goes"] = skips.AS_SET
    environment.globals["no_model"] = f"{NO_MODEL} {HOW_ORDERED}"
    environment.globals["can_finish"] = [name for name, kind in KINDS.items() if kind.right_or_wrong]
    environment.globals["marks"] = marks
    environment.filters |= {
        "count": "{:,}".format,
        "percent": "{:.0%}".format,
        "place": "{:.2%}".format,
        "moment": _moment,
        "span": _span,
        "readable": lambda label, kind: KINDS[kind].readable(label),
        "breakable": _breakable,
    }
    return environment


def address(request: Request) -> str:
    """The path and query of a request, without the server's prefix."""
    path = request.url.path.removeprefix(request.scope["root_path"])
    return f"{path}?{request.url.query}" if request.url.query else path


def is_refresh(request: Request) -> bool:
    """Whether our script asks, to bring an open page up to date. It must not use up what is shown only once."""
    return "labelsift-refresh" in request.headers


def render(request: Request, name: str, code: int = 200, /, **values: Any) -> Response:
    """A page, or a fragment of one if `name` starts with an underscore. Its forms lead back to `here`."""
    session, notice = getattr(request.state, "session", None), None
    if session and not is_refresh(request):
        notice, session.notice = session.notice, None
    values.setdefault("here", address(request))
    template, root = request.app.state.templates.get_template(f"{name}.html"), request.scope["root_path"]
    html = template.render(request=request, root=root, token=session and session.token, notice=notice, **values)
    return HTMLResponse(html, code)


def render_project(
    request: Request, name: str, project_id: int, code: int = 200, tasks: Sequence[int] = (), **values: Any
) -> Response:
    """A page about a connected project. Its template also gets the `status`, and previews of `tasks` as `shown`.

    Both are for the `control` that the address names. Links keep that by ending in `same_control`.
    """
    installation, control = request.app.state.installation, request.query_params.get("control")
    now, shown = status(installation, project_id, control), task_previews(installation, project_id, tasks, control)
    same_control = f"?{urlencode({'control': control})}" if control else ""
    return render(request, name, code, status=now, shown=shown, same_control=same_control, **values)


def see(request: Request, path: str, notice: Notice | None = None) -> Response:
    """Send the browser on to a page, which shows `notice` once."""
    if notice:
        request.state.session.notice = notice
    return RedirectResponse(request.scope["root_path"] + path, 303)


def _moment(at: datetime) -> str:
    at = at.astimezone()
    return f"{at:%H:%M:%S}" if at.date() == datetime.now().date() else f"{at:%Y-%m-%d %H:%M}"


def _span(seconds: float) -> str:
    return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s" if seconds < 120 else f"{seconds / 60:.0f} min"


def _breakable(text: str) -> Markup:
    """Long names of classes may wrap after an underscore."""
    return Markup("_<wbr>").join(text.split("_"))
