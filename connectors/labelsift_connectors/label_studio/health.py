"""Tell quickly whether Label Studio answers, for someone who waits at a page. Other requests wait two minutes."""

import httpx

from labelsift_connectors.label_studio.client import Client, certificates

SECONDS = 4


def require_answer(client: Client) -> None:
    """Any reply will do, since the request that follows names what else is wrong."""
    try:
        httpx.get(client.url + "health/", timeout=SECONDS, verify=certificates())
    except httpx.TransportError as error:
        raise client.unreachable(error) from None
