"""Every route but `/health` needs a secret."""

import base64
import hmac
from collections.abc import Awaitable, Callable

from fastapi import HTTPException, Request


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
