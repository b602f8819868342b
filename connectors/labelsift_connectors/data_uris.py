"""Files that are written into their address."""

import base64
from urllib.parse import unquote_to_bytes

from labelsift_connectors.errors import UnreadableError


def is_data_uri(value: str) -> bool:
    return value[:5].lower() == "data:"


def bytes_in(uri: str) -> bytes:
    """As in a browser, base64 may lack its padding. urllib would refuse that."""
    header, _, data = uri.partition(",")
    try:
        raw = unquote_to_bytes(data)
        return base64.b64decode(raw + b"==") if header.lower().endswith(";base64") else raw
    except ValueError:
        raise UnreadableError("its data: URI is damaged") from None
