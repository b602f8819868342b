"""Read a project's tasks page by page, also past one that Label Studio cannot send."""

import json
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from labelsift_connectors.label_studio.client import Client, RefusedError

PAGE = 1000
IDS_PER_REQUEST = 150  # keeps the address under the 4 kB that common proxies allow
UNSENT = "unsent"
"""The key under which a task has `CANNOT_SEND`, in place of its data and annotations."""
CANNOT_SEND = "Label Studio fails to send the task, as it does if a text in it holds half an emoji"
MOST_UNSENT = 100  # of a page. With more, the fault is the server's
_WRITTEN = {"data", "meta", "annotations"}  # by people
# Without `review`, a project that is set to fetch predictions by itself has its backend predict each task that we read.
_PLAIN_READ = {"fields": "all", "resolve_uri": "false", "review": "true"}

Task = dict[str, Any]
Filter = dict[str, Any]


def where(column: str, operator: str, kind: str, value: Any) -> Filter:
    """One Data Manager filter."""
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": value}


def scan(client: Client, project_id: int, fields: str, *filters: Filter, size: int = 0) -> Iterator[list[Task]]:
    """Pages of matching tasks. Paging by id skips none when tasks change meanwhile."""

    def ask(get: Callable[..., Any], include: str, *items: Filter) -> Any:
        client.traffic.await_lull()
        query = json.dumps({"filters": {"conjunction": "and", "items": [*items, *filters]}, "ordering": ["tasks:id"]})
        return get(
            "api/tasks/", project=project_id, include=include, page_size=size or PAGE, query=query, **_PLAIN_READ
        )

    def whole(part: list[Task]) -> list[Task]:
        ends = (
            where("id", "greater_or_equal", "Number", part[0]["id"]),
            where("id", "less_or_equal", "Number", part[-1]["id"]),
        )
        return list(ask(client.get_once, fields, *ends)["tasks"])

    last, plain = 0, ",".join(name for name in fields.split(",") if name not in _WRITTEN)
    while True:
        try:
            body = ask(client.get, fields, after := where("id", "greater", "Number", last))
        except RefusedError as error:
            if error.status != 500 or plain == fields:
                raise
            body = ask(client.get_once, plain, after)
            body["tasks"], listed = _filled_in(body["tasks"], whole), body["tasks"]
        else:
            listed = body["tasks"]
        if body["tasks"]:
            yield body["tasks"]
        if not listed or len(listed) >= body["total"]:  # a short page alone is not the end: servers cap its size
            return
        last = max(task["id"] for task in listed)


def _filled_in(page: list[Task], whole: Callable[[list[Task]], list[Task]]) -> list[Task]:
    """Read the page's tasks whole, in ever smaller parts until each one that fails stands alone."""
    found, parts, unsent = list[Task](), [page] if page else [], 0
    while parts:
        try:
            found += whole(part := parts.pop())
        except RefusedError as error:
            if error.status != 500 or (unsent := unsent + (len(part) == 1)) > MOST_UNSENT:
                raise
            if len(part) == 1:
                found.append(part[0] | {UNSENT: CANNOT_SEND})
            else:
                parts += [part[len(part) // 2 :], part[: len(part) // 2]]
    return found


def scan_ids(client: Client, project_id: int, fields: str, ids: Sequence[int]) -> Iterator[list[Task]]:
    for start in range(0, len(ids), IDS_PER_REQUEST):
        part = list(ids[start : start + IDS_PER_REQUEST])
        yield from scan(client, project_id, fields, where("id", "in_list", "List", part))
