"""Signing in. Sessions live in the server's memory, and each has a token that its forms must send back.

A form that comes without its session is never acted on. Its values are kept as a draft, and put back on its page.
"""

import asyncio
import hmac
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import parse_qsl, quote, urlencode

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.datastructures import ImmutableMultiDict

from labelsift.console.notices import Notice
from labelsift.console.views import address, is_refresh, render, see

COOKIE = "labelsift_session"
LIFETIME = 12 * 3600
MOST_SESSIONS = 200
# Signing in and buttons lead on to these pages only, never to another site.
_TABS = "queue|noise|second-look|recheck|annotators|settings|history|doctor|dry-run"
_OUR_PAGE = re.compile(rf"/(projects/\d+(/({_TABS}))?)?(\?[\w=&%+.-]*)?")
_NOT_DONE = Notice(
    "Your sign-in had ended, so nothing was changed. Check the page, and press the button again.", "warn"
)

Fields = ImmutableMultiDict[str, str]


@dataclass
class Session:
    token: str = field(default_factory=secrets.token_urlsafe)
    ends: float = field(default_factory=lambda: time.time() + LIFETIME)
    notice: Notice | None = None
    """Shown once, on the next page."""
    draft: Fields | None = None


class InterruptedFormError(Exception):
    """A form of ours came from a sign-in that has ended. `reply` keeps its values."""

    def __init__(self, reply: Response) -> None:
        self.reply = reply


def _fields(encoded: str) -> Fields:
    return ImmutableMultiDict(parse_qsl(encoded, keep_blank_values=True))


async def _form(request: Request) -> Fields:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise HTTPException(403, "This form was sent from another site.")
    return _fields((await request.body()).decode(errors="replace"))


Form = Annotated[Fields, Depends(_form)]


def came_from(form: Fields, otherwise: str = "/") -> str:
    """The page that the form was on, with its filter and its page number."""
    return form["back"] if _OUR_PAGE.fullmatch(form.get("back", "")) else otherwise


def take_draft(request: Request) -> Fields | None:
    """The values of this page's form, if the end of a sign-in interrupted it."""
    session: Session = request.state.session
    if session.draft is None or is_refresh(request) or came_from(session.draft) != address(request):
        return None
    draft, session.draft = session.draft, None
    return draft


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())


async def signed_in(request: Request) -> None:
    session = request.app.state.sessions.get(request.cookies.get(COOKIE))
    form = await _form(request) if request.method == "POST" else None
    if session is None or session.ends < time.time():
        if form and "back" in form:
            draft = urlencode(form.multi_items())
            raise InterruptedFormError(render(request, "sign_in", 401, next=came_from(form), draft=draft))
        back = f"?next={quote(address(request))}" if form is None else ""
        raise HTTPException(303, "Sign in first.", {"Location": f"{request.scope['root_path']}/sign-in{back}"})
    request.state.session = session
    if form is not None and not _same(form.get("token", ""), session.token):
        if "back" in form:  # the admin has signed in again in another tab
            session.draft = form
            raise InterruptedFormError(see(request, came_from(form), _NOT_DONE))
        raise HTTPException(403, "This form is out of date. Go back, reload the page, and try again.")


def routes(admin_secret: str) -> APIRouter:
    router, one_at_a_time = APIRouter(), asyncio.Lock()

    @router.get("/sign-in")
    def sign_in_page(request: Request, next: str = "/") -> Response:
        return render(request, "sign_in", next=next, draft="")

    @router.post("/sign-in")
    async def sign_in(request: Request, form: Form) -> Response:
        page, draft = form.get("next", "/"), form.get("draft", "")
        async with one_at_a_time:  # parallel guesses would otherwise get round the pause after a wrong one
            if not _same(form.get("secret", "").strip(), admin_secret):
                await asyncio.sleep(0.5)
                return render(request, "sign_in", 401, next=page, draft=draft, wrong=True)
        sessions, key = request.app.state.sessions, secrets.token_urlsafe(32)
        sessions[key] = Session(notice=_NOT_DONE, draft=_fields(draft)) if draft else Session()
        if len(sessions) > MOST_SESSIONS:
            del sessions[next(iter(sessions))]  # the oldest
        response = see(request, page if _OUR_PAGE.fullmatch(page) else "/")
        secure = request.headers.get("x-forwarded-proto", request.url.scheme) == "https"
        response.set_cookie(COOKIE, key, LIFETIME, httponly=True, secure=secure)
        return response

    @router.post("/sign-out", dependencies=[Depends(signed_in)])
    def sign_out(request: Request) -> Response:
        request.app.state.sessions.pop(request.cookies[COOKIE], None)
        response = see(request, "/sign-in")
        response.delete_cookie(COOKIE)
        return response

    return router
