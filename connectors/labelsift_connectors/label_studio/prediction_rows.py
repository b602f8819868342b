"""Our prediction rows: one version, at most one row a task, and no deletes while people label."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile
from typing import Any, NamedTuple, TypeAlias

from labelsift_connectors.label_studio.client import Client, RefusedError
from labelsift_connectors.label_studio.controls.base import Control
from labelsift_connectors.label_studio.costs import WriteCosts
from labelsift_connectors.label_studio.pages import UNSENT, scan, scan_ids, where
from labelsift_connectors.label_studio.prelabels import filled
from labelsift_connectors.label_studio.projects import VERSION
from labelsift_connectors.label_studio.scores import LAST, plan_scores
from labelsift_connectors.label_studio.votes import is_our_item

HAS_OUR_ROW = where("predictions_model_versions", "contains", "List", [VERSION])
_HAS_A_ROW = where("total_predictions", "greater", "Number", 0)  # several times as quick for Label Studio to find
_FIELDS = "id,predictions"
DELETE_PAUSE = 0.05
CAUGHT_UP = 50  # of the rows behind the window that lack their pre-label, this many get it in one write


@dataclass(frozen=True)
class Row:
    id: int
    score: float
    result: Any


Change: TypeAlias = tuple[Row, dict[str, Any]]


@dataclass(frozen=True)
class Writer:
    """Writes rows the cheaper way; `costs` learns from each write."""

    client: Client
    project_id: int
    costs: WriteCosts
    recounted: int
    shared: bool
    """The project has many predictions that are not ours."""

    def add(self, rows: list[dict[str, Any]]) -> None:
        if rows and self.costs.favour_import(len(rows), self.recounted):
            self._import(rows)
        elif rows:
            post = partial(self.client.send, "POST", "api/predictions/")
            writes = [partial(post, row | {"project": self.project_id}) for row in rows]
            self.costs.single = self.costs.give_way(writes, self.client.traffic.await_lull)

    def add_singly(self, rows: list[dict[str, Any]]) -> None:
        """For rows that an import has dropped. Label Studio checks one that comes alone less strictly, if at all."""
        post = partial(self.client.send, "POST", "api/predictions/")
        writes = [partial(_or_bare, post, row | {"project": self.project_id}) for row in rows]
        if writes:
            self.costs.give_way(writes, self.client.traffic.await_lull)

    def change(self, changes: list[Change]) -> None:
        if changes:
            patch = partial(_unless_gone, self.client, "PATCH")
            writes = [partial(_or_bare, partial(patch, row), body) for row, body in changes]
            self.costs.patch = self.costs.give_way(writes, self.client.traffic.await_lull)

    def _import(self, rows: list[dict[str, Any]]) -> None:
        self.client.traffic.await_lull()
        start = time.monotonic()
        created = self.client.send("POST", f"api/projects/{self.project_id}/import/predictions", rows).json()["created"]
        if created != len(rows):
            hint = "If the label config has just changed, the next cycle mends this."
            raise RefusedError(f"Label Studio kept {created} of our {len(rows)} rows. {hint}", 400)
        self.costs.imported, self.costs.recounted = time.monotonic() - start, self.recounted
        self.costs.imported_at = time.time()


class Written(NamedTuple):
    added: int
    scores: dict[int, float]
    """Of our rows on open tasks."""
    read_all: bool


def write_window(
    writer: Writer,
    controls: Sequence[Control],
    window: Mapping[int, Mapping[str, str]],
    *,
    demoted: Collection[int] = (),
    prefill: bool = False,
    known: Mapping[int, float] | None = None,
    prelabels: Callable[[Collection[int]], Mapping[int, Any]] = lambda tasks: {},
) -> Written:
    """Make Label Studio serve `window` first. It gives each task's answers to pre-fill, by target.

    `prelabels` gives those of the tasks' pre-labels that are to be copied into our rows.

    It starts from the rows that Label Studio holds, so repeating it after any failure is safe. Given the scores that
    the last write left, it reads only the rows that it may change, unless one of them is not as `known` says.
    """
    client, project_id = writer.client, writer.project_id
    again = partial(write_window, writer, controls, demoted=demoted, prefill=prefill, prelabels=prelabels)
    if known is None:
        rows, unread = _open_rows(writer), {}
        rows |= _rows_of(writer, [task for task in window if task not in rows])
    else:
        asked = dict.fromkeys([*window, *(task for task in demoted if known.get(task, LAST) < LAST)])
        rows, unread = _rows_of(writer, list(asked)), {task: known[task] for task in known if task not in asked}
    order = [task for task in window if task in rows]
    held = {task: min(row.score for row in found) for task, found in rows.items() if found}
    scores = plan_scores(unread | held, order, demoted)
    if known is not None and (scores.keys() - rows.keys() or any(known.get(task) != held.get(task) for task in rows)):
        return again(window)

    copies = prelabels(rows.keys())

    def result_of(task: int) -> list[dict[str, Any]]:
        return filled(copies.get(task), controls, window.get(task, {}))

    leading, caught_up = set(takewhile(rows.__getitem__, order)), 0
    first, later = list[Change](), list[Change]()
    for task in dict.fromkeys([*order, *sorted(held, key=held.__getitem__)]):
        for row in rows[task]:
            change: dict[str, Any] = {"score": scores[task]} if task in scores else {}
            result, behind = result_of(task), task not in window
            if task in copies:
                stays = _holds(row, result, more=behind and prefill)
                stays |= behind and not row.result and caught_up >= CAUGHT_UP
                caught_up += behind and not stays
            else:
                stays = behind and prefill and _is_ours(row.result) and _fits(row, controls)
                stays |= _says(row, result, controls)
            if not stays:
                change |= {"result": result, "task": task}  # where Label Studio validates results, it needs the task
            if change:
                (first if task in leading else later).append((row, change))
    writer.change(first)  # or annotators would get the new rows ahead of those that lead the window

    new: list[dict[str, Any]] = [
        {"task": task, "model_version": VERSION, "score": scores[task], "result": result_of(task)}
        for task in order
        if not rows[task]
    ]
    try:
        writer.add(new)
    except RefusedError as error:
        there = {task["id"] for page in scan_ids(client, project_id, "id", order) for task in page}
        if error.status in (400, 404) and len(there) < len(order):
            return again({task: window[task] for task in order if task in there})  # some were deleted a moment ago
        if error.status != 400 or not any(row["task"] in copies for row in new):
            raise
        lacking = {task for task, found in _rows_of(writer, [row["task"] for row in new]).items() if not found}
        writer.add_singly([row for row in new if row["task"] in lacking])
    writer.change(later)
    return Written(len(new), unread | held | scores, known is None)


def _or_bare(send: Callable[[dict[str, Any]], object], body: dict[str, Any]) -> None:
    """A pre-label that Label Studio finds invalid must not cost its task its place."""
    try:
        send(body)
    except RefusedError as error:
        if error.status != 400 or _is_ours(body.get("result")):
            raise
        send(body | {"result": []})


def _is_ours(result: Any) -> bool:
    """Whether nothing in it is from a pre-label."""
    return all(isinstance(item, dict) and is_our_item(item) for item in result or ())


def _holds(row: Row, result: list[dict[str, Any]], *, more: bool) -> bool:
    """Whether the row has this very result, and nothing else unless `more` answers of our own may follow it."""
    held = row.result if isinstance(row.result, list) else []
    rest = held[len(result) :]
    return held[: len(result)] == result and (_is_ours(rest) if more else not rest)


def _says(row: Row, result: list[dict[str, Any]], controls: Sequence[Control]) -> bool:
    """Whether the row already holds the answers in `result`."""
    same = all(one.read(row.result) == one.read(result) for one in controls)
    return same and bool(row.result) == bool(result) and _fits(row, controls)


def _fits(row: Row, controls: Sequence[Control]) -> bool:
    """Whether we would write its answers in the same way today: no class or control in it has gone."""
    again = [item for one in controls for item in one.write(one.read(row.result))] if row.result else []
    return _values(row.result or []) == _values(again)


def _values(result: Any) -> list[Any]:
    return [(item.get("from_name"), item.get("value")) if isinstance(item, dict) else item for item in result]


def _open_rows(writer: Writer) -> dict[int, list[Row]]:
    filters = HAS_OUR_ROW if writer.shared else _HAS_A_ROW, where("total_annotations", "equal", "Number", 0)
    found = _rows(scan(writer.client, writer.project_id, _FIELDS, *filters))
    return {task: rows for task, rows in found.items() if rows}


def _rows_of(writer: Writer, ids: list[int]) -> dict[int, list[Row]]:
    """Our rows on these tasks. Leaves out deleted tasks, which would fail an import, and labelled ones with a row."""
    pages = list(scan_ids(writer.client, writer.project_id, f"{_FIELDS},total_annotations", ids))
    labelled = {task["id"] for page in pages for task in page if task["total_annotations"]}
    return {task: rows for task, rows in _rows(pages).items() if not (rows and task in labelled)}


def remove_rows(
    client: Client, project_id: int, progress: Callable[[str, int, int], None], spared: Collection[int]
) -> int:
    """Delete our rows one by one, but for those of `spared` tasks. Deleting them at once locks the database."""
    found = _rows(scan(client, project_id, _FIELDS, HAS_OUR_ROW))
    rows = [row for task in found if task not in spared for row in found[task]]
    for done, row in enumerate(rows, 1):
        _unless_gone(client, "DELETE", row)
        progress("remove rows", done, len(rows))
        time.sleep(DELETE_PAUSE)
    return len(rows)


def _rows(pages: Iterable[list[dict[str, Any]]]) -> dict[int, list[Row]]:
    return {
        task["id"]: [
            Row(row["id"], LAST if row["score"] is None else row["score"], row["result"])
            for row in task["predictions"]
            if row.get("model_version") == VERSION
        ]
        for page in pages
        for task in page
        if UNSENT not in task
    }


def _unless_gone(client: Client, method: str, row: Row, body: dict[str, Any] | None = None) -> None:
    try:
        client.send(method, f"api/predictions/{row.id}/", body)
    except RefusedError as error:
        if error.status != 404:
            raise
