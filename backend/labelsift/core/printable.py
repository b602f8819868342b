"""Users' text, made safe for a terminal, which would obey the control characters in it."""

import re

# Control characters, line and paragraph separators, and the marks that turn the direction of what follows.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def printable(text: str, keep: str = "") -> str:
    """With each such character, but those in `keep`, spelled out as Python would write it."""
    return _UNSAFE.sub(lambda found: found[0] if found[0] in keep else ascii(found[0])[1:-1], text)
