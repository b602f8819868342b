"""What requests pass through: a secret, a limit on the body, and headers that keep browsers safe."""

import base64
import hmac
from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY, MAX_PROTOCOL_BODY = 2**20, 64 * 2**20  # Label Studio sends whole tasks
_PROTOCOL = ("/setup", "/predict", "/webhook", "/train")
_POLICY = (
    "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_DRAWING_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # matplotlib's SVG has its styles inline


def presented(header: str) -> bytes:
    """The secret in an Authorization header: a bearer token, or the password of basic auth under any name."""
    scheme, _, value = header.partition(" ")
    try:
        if scheme.lower() == "basic":
            return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""
    return value.strip().encode() if scheme.lower() == "bearer" else b""


def require(secret: str, name: str) -> Callable[[Request], Awaitable[None]]:
    async def check(request: Request) -> None:
        if not hmac.compare_digest(presented(request.headers.get("authorization", "")), secret.encode()):
            raise HTTPException(401, f"Send the {name} secret as a bearer token, or as the password of basic auth.")

    return check


class Guards:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, size = MAX_PROTOCOL_BODY if scope.get("path", "").endswith(_PROTOCOL) else MAX_BODY, 0

        async def limited() -> Message:
            nonlocal size
            message = await receive()
            if (size := size + len(message.get("body", b""))) > limit:
                raise HTTPException(413, f"The body is larger than {limit >> 20} MB.")
            return message

        async def guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                drawing = headers.get("content-type", "").startswith("image/svg")
                headers["Content-Security-Policy"] = _DRAWING_POLICY if drawing else _POLICY
                headers.update({"X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin"})
                headers.setdefault("Cache-Control", "no-cache" if "etag" in headers else "no-store")
            await send(message)

        await self.app(scope, limited, guarded)
