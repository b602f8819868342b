"""Lists and objects in a task's data, reduced to what the editor shows of them."""

import json
from contextlib import suppress
from typing import Any

from lxml import html


def addresses(found: Any) -> list[str] | None:
    """The pictures of a `valueList`."""
    items = opened(found)
    return items if items and isinstance(items, list) and all(isinstance(one, str) for one in items) else None


def turns(found: Any, author: str, *texts: str) -> list[list[str]] | None:
    """[author, text] for each turn of a dialogue, or each item of a list. None if no item has any of these keys."""
    items = opened(found)
    if not isinstance(items, list):
        return None
    rows = [one if isinstance(one, dict) else {texts[0]: one} for one in items]
    if rows and not any(key in row for row in rows for key in (author, *texts)):
        return None
    return [[_words(row, author), _words(row, *texts)] for row in rows]


def options(found: Any) -> str:
    """A line for each choice or label that a task brings along, and for those inside it."""
    items = opened(found)
    rows = [one if isinstance(one, dict) else {"value": one} for one in (items if isinstance(items, list) else [items])]
    lines = (line for row in rows for line in (_words(row, "value", "html"), options(row.get("children") or [])))
    return "\n".join(filter(None, lines))


def table(found: Any) -> str:
    """A line for each cell of an object, or each row of a list."""
    found = opened(found)
    if isinstance(found, dict):
        return "\n".join(f"{name}: {_plain(found[name])}" for name in sorted(found))
    if isinstance(found, list):
        return "\n".join(table(row).replace("\n", "; ") for row in found)
    return _plain(found)


def parse_html(markup: str) -> Any:
    """As an lxml element around it. Nothing is run or fetched."""
    parser = html.HTMLParser(encoding="utf-8")
    return html.document_fromstring(f"<div>{markup}</div>".encode("utf-8", "replace"), parser)


def _words(row: dict[str, Any], *keys: str) -> str:
    """Of HTML, its text and the addresses of what it embeds, so that different pictures make different texts."""
    parts = [_plain(row.get(key)) for key in keys if key != "html"]
    if "html" in keys and row.get("html"):
        parts += parse_html(_plain(row["html"])).xpath("//text()[not(parent::style | parent::script)] | //@src")
    return " ".join(filter(None, map(str.strip, parts)))


def _plain(found: Any) -> str:
    return "" if found is None else found if isinstance(found, str) else json.dumps(found, ensure_ascii=False)


def opened(found: Any) -> Any:
    """A list or an object comes as a string of JSON if the tasks were imported from a CSV file."""
    if isinstance(found, str) and found.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return json.loads(found)
    return found
