"""Read a project's tasks page by page, also past one that Label Studio cannot send."""

import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from labelsift_connectors.label_studio.client import Client, RefusedError

PAGE = 1000
IDS_PER_REQUEST = 150  # keeps the address under the 4 kB that common proxies allow
UNSENT = "unsent"
"""The key under which a task has `CANNOT_SEND`, in place of its data, annotations and predictions."""
CANNOT_SEND = "Label Studio fails to send the task, as it does if a text in it holds half an emoji"
MOST_UNSENT = 100  # of a page. With more, the fault is the server's
OTHERS = 10  # tasks that are tried, where none of a page can be sent
_WITH_TEXTS = {"data", "meta", "annotations", "predictions"}
# Without `review`, a project that is set to fetch predictions by itself has its backend predict each task that we read.
_PLAIN_READ = {"fields": "all", "resolve_uri": "false", "review": "true"}

Task = dict[str, Any]
Filter = dict[str, Any]


def where(column: str, operator: str, kind: str, value: Any) -> Filter:
    """One Data Manager filter."""
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def scan(client: Client, project_id: int, fields: str, *filters: Filter, size: int = 0) -> Iterator[list[Task]]:
    """Pages of matching tasks. Paging by id skips none when tasks change meanwhile."""
    last = 0
    while True:
        query = _Query(client, project_id, fields, (where("id", "greater", "Number", last), *filters), size or PAGE)
        try:
            body = query.sent(client.get)
            page = body["tasks"]
        except RefusedError as error:
            if error.status != 500 or query.without_texts == query:
                raise
            body = query.without_texts.sent(client.get_once)
            page = _filled_in(body["tasks"], query)
        if page:
            yield page
        if not body["tasks"] or len(body["tasks"]) >= body["total"]:  # a short page is not the end: servers cap sizes
            return
        last = max(task["id"] for task in body["tasks"])


def scan_ids(client: Client, project_id: int, fields: str, ids: Sequence[int]) -> Iterator[list[Task]]:
    for start in range(0, len(ids), IDS_PER_REQUEST):
        part = list(ids[start : start + IDS_PER_REQUEST])
        yield from scan(client, project_id, fields, where("id", "in_list", "List", part))


@dataclass(frozen=True)
class _Query:
    client: Client
    project_id: int
    fields: str
    filters: tuple[Filter, ...]
    size: int

    @property
    def without_texts(self) -> "_Query":
        return replace(self, fields=",".join(name for name in self.fields.split(",") if name not in _WITH_TEXTS))

    def sent(self, get: Callable[..., Any]) -> Any:
        self.client.traffic.await_lull()
        query = json.dumps({"filters": {"conjunction": "and", "items": self.filters}, "ordering": ["tasks:id"]})
        asked = {"project": self.project_id, "include": self.fields, "page_size": self.size, "query": query}
        return get("api/tasks/", **asked, **_PLAIN_READ)

    def tasks(self, *filters: Filter, size: int = 0) -> list[Task]:
        """Those that also match `filters`, without a second try."""
        narrowed = replace(self, filters=(*self.filters, *filters), size=size or self.size)
        return list(narrowed.sent(self.client.get_once)["tasks"])


def _filled_in(page: list[Task], query: _Query) -> list[Task]:
    """Read the page's tasks whole, in ever smaller parts until each one that fails stands alone.

    Raises `RefusedError` if the fault seems to be the server's: it can send no other task either.
    """
    found, unsent, parts = list[Task](), list[Task](), [page] if page else []
    while parts:
        first, last = (part := parts.pop())[0]["id"], part[-1]["id"]
        try:
            found += query.tasks(where("id", "greater", "Number", first - 1), where("id", "less", "Number", last + 1))
        except RefusedError as error:
            if error.status != 500 or len(unsent) >= MOST_UNSENT:
                raise
            if first != last:
                parts += [part[len(part) // 2 :], part[: len(part) // 2]]
                continue
            unsent.append(part[0] | {UNSENT: CANNOT_SEND})
            if not (parts or found or _sends_another(query, page)):
                raise
    return sorted(found + unsent, key=lambda task: task["id"])


def _sends_another(query: _Query, page: list[Task]) -> bool:
    every, failed = replace(query, filters=()), {task["id"] for task in page}
    others = [task["id"] for task in every.without_texts.tasks(size=len(page) + OTHERS) if task["id"] not in failed]
    for task in others[:OTHERS]:
        with suppress(RefusedError):
            return bool(every.tasks(where("id", "equal", "Number", task)))
    return False
