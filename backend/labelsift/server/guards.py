"""What every request and reply passes through: a limit on the body, and headers that keep browsers safe."""

from fastapi import HTTPException
from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY, MAX_PROTOCOL_BODY = 2**20, 64 * 2**20  # Label Studio sends whole tasks
_PROTOCOL = ("/setup", "/predict", "/webhook", "/train")
_POLICY = (
    "default-src 'none'; img-src 'self'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_DRAWING_POLICY = "default-src 'none'; style-src 'unsafe-inline'"  # matplotlib's SVG has its styles inline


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
