"""Text from a task's bytes, and text that can be stored."""

import json


def text_in(raw: bytes) -> str:
    """UTF-8, UTF-16 or UTF-32, as the first bytes show. Keys rest on this reading."""
    return raw.decode(json.detect_encoding(raw), "replace")


def without_surrogates(text: str) -> str:
    """JSON can carry lone surrogates, which tokenisers, SQLite and files refuse."""
    return text.encode("utf-8", "replace").decode()
