"""Dialogues, chats and lists, read as one text with a line for each turn."""

import json
from typing import Any

from labelsift.core import UnreadableError
from labelsift.media.text.medium import MAX_SIZE, Texts

MAX_TURNS = 20_000
_USUAL_KEYS = (("author", "text"), ("role", "content"), ("title", "body"))


class Dialogues(Texts):
    name, tag = "dialogue", "paragraphs"

    def decode(self, raw: bytes | str) -> str:
        """From a JSON list, whose turns are [author, text] or objects."""
        if len(raw) > MAX_SIZE:
            raise UnreadableError(f"its dialogue has more than {MAX_SIZE:,} characters; split it into several tasks")
        try:
            turns = json.loads(super().decode(raw))
        except (ValueError, RecursionError):
            turns = None
        if not isinstance(turns, list):
            raise UnreadableError('its dialogue is not a JSON list, such as [{"author": "Ann", "text": "Hello"}]')
        if len(turns) > MAX_TURNS:
            raise UnreadableError(f"its dialogue has more than {MAX_TURNS:,} turns; split it into several tasks")
        said = (list(map(_words, _author_and_text(turn))) for turn in turns)
        return super().decode("\n".join(": ".join(filter(None, turn)) for turn in said if any(turn)))


def _author_and_text(turn: Any) -> tuple[Any, Any]:
    """Of an object without a usual pair of keys, all strings are read."""
    if isinstance(turn, dict):
        known = ((turn[author], turn[text]) for author, text in _USUAL_KEYS if author in turn and text in turn)
        texts = {text for _, text in _USUAL_KEYS}
        strings = (_words(value) for key, value in turn.items() if isinstance(value, str) or key in texts)
        return next(known, (None, " ".join(strings)))
    return (turn[0], turn[1]) if isinstance(turn, list) and len(turn) == 2 else (None, turn)


def _words(value: Any) -> str:
    text = value if isinstance(value, str) else "" if value is None else json.dumps(value, ensure_ascii=False)
    return " ".join(text.split())
