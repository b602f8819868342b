"""HTML, read as the text that it shows. It is only parsed: nothing in it is run, and nothing is fetched."""

import re
from collections.abc import Mapping

from labelsift.core import Reads, UnreadableError
from labelsift.core.digests import key_of
from labelsift.media.text.check_features import WithFiles
from labelsift.media.text.medium import Texts

MAX_SIZE, MAX_DEPTH = 10_000_000, 1000
_UNSEEN = re.compile("script|style|template|title|noscript|noframes|noembed|datalist|desc|metadata")
_INLINE = re.compile(
    "a|abbr|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|ins|kbd|mark|nobr|q|s|samp|small|span|strike|strong|su[bp]"
    "|time|tspan|tt|u|var|wbr"
)
_VOID = re.compile(r"<(embed|source|track|wbr)\b[^<>]*>", re.IGNORECASE)  # the parser would wait for their end tags
_HIDING = re.compile(r"(^|;)\s*(display\s*:\s*none|visibility\s*:\s*(hidden|collapse))", re.IGNORECASE)
_EMBEDDING = ("src", "srcset", "srcdoc", "poster", "data", "background")
_IN_STYLE = re.compile(r"url\([^)]*", re.IGNORECASE)


class _Reader:
    """Gets the parser's events, so that no tree is built."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.files: list[str] = []
        self.open = [(False, False)]
        """For each open element: whether it is hidden, and whether it is within a drawing."""

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if len(self.open) > MAX_DEPTH:
            raise UnreadableError(f"its HTML is nested more than {MAX_DEPTH:,} deep; close its tags")
        hidden, drawn = self.open[-1][0] or _is_hidden(tag, attributes), self.open[-1][1] or tag == "svg"
        self.open.append((hidden, drawn))
        if hidden:
            return
        self._part(tag)
        if said := attributes.get("alt") or (tag == "input" and attributes.get("value")):
            self.words.append(f" {said} ")
        self.files += [value.strip() for name, value in attributes.items() if drawn or name in _EMBEDDING]
        self.files += _IN_STYLE.findall(attributes.get("style", ""))
        if tag == "iframe":  # what stands within it is for browsers that have no frames
            self.open[-1] = True, drawn

    def end(self, tag: str) -> None:
        if not self.open.pop()[0]:
            self._part(tag)

    def data(self, text: str) -> None:
        if not self.open[-1][0]:
            self.words.append(text)

    def close(self) -> WithFiles:
        files = list(filter(None, self.files))
        return WithFiles(" ".join("".join(self.words).split()), _digest(repr(files)) if files else "")

    def _part(self, tag: str) -> None:
        if not _INLINE.fullmatch(tag):
            self.words.append(" ")


def _is_hidden(tag: str, attributes: Mapping[str, str]) -> bool:
    closed = (tag == "dialog" and "open" not in attributes) or attributes.get("type", "").lower() == "hidden"
    return (
        closed or "hidden" in attributes or bool(_UNSEEN.fullmatch(tag) or _HIDING.search(attributes.get("style", "")))
    )


def _digest(text: str) -> str:
    return key_of(text.encode())


class Pages(Texts):
    name, tag = "html", "hypertext"

    def decode(self, raw: bytes | str) -> WithFiles:
        from lxml import etree

        if len(raw) > MAX_SIZE:
            raise UnreadableError(f"its HTML has more than {MAX_SIZE:,} characters; split it into several tasks")
        # Without `huge_tree`, the parser would drop in silence all that lies deeper than 256.
        parser = etree.HTMLParser(target=_Reader(), encoding="utf-8", no_network=True, huge_tree=True)
        # The editor shows it within a page of its own, where nothing after a stray end tag is lost.
        body = re.sub(r"</(body|html)\s*>|\x00", "", super().decode(raw), flags=re.IGNORECASE)
        body = _VOID.sub(r"\g<0></\1>", body)
        page: WithFiles = etree.fromstring(f"<html><body>{body}".encode(), parser)
        return page

    def key(self, content: str, reads: Reads = "whole") -> str:
        """Pages that show the same words are copies, unless they embed other files."""
        words, files = super().key(content, reads), getattr(content, "files", "")
        return _digest(words + files) if files else words

    def preview(self, content: str) -> str:
        return str(content) or ("(embedded files, and no text)" if getattr(content, "files", "") else "")
