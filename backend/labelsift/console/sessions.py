"""Signing in. Sessions live in the server's memory, and each has a token that its forms must send back."""

import asyncio
import hmac
import re
import secrets
import time
from dataclasses import dataclass, field
from typing import Annotated
from urllib.parse import parse_qsl, quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from starlette.datastructures import ImmutableMultiDict

from labelsift.console.views import render, see

COOKIE = "labelsift_session"
LIFETIME = 12 * 3600
MOST_SESSIONS = 200
_OUR_PAGE = re.compile(r"/projects/\d+(/[a-z-]+)?")  # signing in leads on to these pages only, never to another site


@dataclass
class Session:
    token: str = field(default_factory=secrets.token_urlsafe)
    ends: float = field(default_factory=lambda: time.time() + LIFETIME)
    notice: str = ""
    """Shown once, on the next page."""


async def _form(request: Request) -> ImmutableMultiDict[str, str]:
    if request.headers.get("sec-fetch-site", "same-origin") not in ("same-origin", "none"):
        raise HTTPException(403, "This form was sent from another site.")
    return ImmutableMultiDict(parse_qsl((await request.body()).decode(errors="replace"), keep_blank_values=True))


Form = Annotated[ImmutableMultiDict[str, str], Depends(_form)]


def _same(one: str, other: str) -> bool:
    return hmac.compare_digest(one.encode(), other.encode())


async def signed_in(request: Request) -> None:
    session = request.app.state.sessions.get(request.cookies.get(COOKIE))
    if session is None or session.ends < time.time():
        back = f"?next={quote(request.url.path)}" if request.method == "GET" else ""
        raise HTTPException(303, "Sign in first.", {"Location": f"{request.scope['root_path']}/sign-in{back}"})
    request.state.session = session
    if request.method == "POST" and not _same((await _form(request)).get("token", ""), session.token):
        raise HTTPException(403, "This form is out of date. Go back, reload the page, and try again.")


def routes(admin_secret: str) -> APIRouter:
    router, one_at_a_time = APIRouter(), asyncio.Lock()

    @router.get("/sign-in")
    def sign_in_page(request: Request, next: str = "/") -> Response:
        return render(request, "sign_in", next=next)

    @router.post("/sign-in")
    async def sign_in(request: Request, form: Form) -> Response:
        async with one_at_a_time:  # parallel guesses would otherwise get round the pause after a wrong one
            if not _same(form.get("secret", "").strip(), admin_secret):
                await asyncio.sleep(0.5)
                return render(request, "sign_in", 401, next=form.get("next", "/"), wrong=True)
        sessions, key = request.app.state.sessions, secrets.token_urlsafe(32)
        sessions[key] = Session()
        if len(sessions) > MOST_SESSIONS:
            del sessions[next(iter(sessions))]  # the oldest
        response = see(request, form["next"] if _OUR_PAGE.fullmatch(form.get("next", "")) else "/")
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
