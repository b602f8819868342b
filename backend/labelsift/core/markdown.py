"""Users' text in the Markdown that we write."""

import html
import re


def as_text(words: str) -> str:
    """On one line, and so that Markdown shows it as written."""
    printable = "".join(letter if letter.isprintable() else " " for letter in words)
    return re.sub(r"[\\`*_\[\]~#|$]", r"\\\g<0>", html.escape(printable, quote=False))
