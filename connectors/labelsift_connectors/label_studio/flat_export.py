"""Label Studio's CSV, TSV and JSON-MIN exports, rebuilt as the tasks of its full JSON.

They have a row for each annotation, and do not mark which columns are controls and which are the tasks' data.
"""

import json
from collections import defaultdict
from contextlib import suppress
from typing import Any

from labelsift_connectors.fields import LONGEST_CATEGORY, number, plain
from labelsift_connectors.label_studio.export import Task, drawing_tools, holds_label
from labelsift_connectors.label_studio.regions import box_of

Row = dict[str, Any]
BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")
USUAL_CONTROLS = ("label", "labels", "choice", "sentiment", "intent")  # as in Label Studio's templates
_SHADOWED = "_data_"  # a CSV puts this before a field that is named like a control
_JSON_MIN_END = "annotator annotation_id created_at updated_at lead_time"
_FEW = 12  # more values than this, all different, are not classes


def is_flat_export(names: list[str]) -> bool:
    return "annotation_id" in map(plain, names)


class FlatExport:
    def __init__(self, rows: list[Row], content: str | None) -> None:
        """`content` is the column of the text or the image, if the user has named it."""
        own = ("id", *BOOKKEEPING)
        self._rows = [{plain(name) if plain(name) in own else name: cell for name, cell in row.items()} for row in rows]
        self._names = [name for name in dict.fromkeys(name for row in self._rows for name in row) if name not in own]
        self._values = {name: {_text(row.get(name)) for row in self._rows} - {""} for name in self._names}
        self._content = self._likeliest_content(content)
        tasks = defaultdict(list)
        for n, row in enumerate(self._rows):  # in a CSV, a field `id` replaces the task's, and need not be unique
            tasks[_text(row.get("id")) or n, _text(row.get(self._content))].append(row)
        self._tasks = list(tasks.values())

    def annotated_columns(self) -> list[str]:
        """Those that annotators may have filled."""
        bare = [row for row in self._rows if not _is_annotated(row)]
        names = [name for name in self._names if name != self._content and not name.startswith(_SHADOWED)]
        # In JSON-MIN, a control takes the place of a field of the same name, and then passes neither test.
        empty = [name for name in names if self._values[name] and not any(_text(row.get(name)) for row in bare)]
        late = self._after_id()
        return [] if len(bare) == len(self._rows) else [name for name in empty if name in late] or empty or names

    def controls(self) -> tuple[list[str], list[str]]:
        """The columns that are controls whose labels we read, and those that may as well be data."""
        names = [name for name in self.annotated_columns() if self._has_results(name) or self._has_classes(name)]
        tools = drawing_tools([(name, one) for name in names for cell in self._values[name] for one in _regions(cell)])
        names = [name for name in names if name not in tools]
        differing = [name for name in names if self._differs_within_a_task(name)]
        late = self._after_id() if next(iter(self._rows[0])) != "id" else set()  # an `id` that is first is a field
        marked = {*differing, *late, *(name for name in names if _SHADOWED + name in self._names)}
        sure = [name for name in names if name in marked or self._has_results(name)]
        rest = [] if differing else [name for name in names if name not in sure]
        return sure, [name for name in rest if len(self._values[name]) > 1 or plain(name) in USUAL_CONTROLS] or rest

    def tasks(self, controls: list[str]) -> list[Task]:
        """With these columns as controls, and the others as data."""
        people: dict[str, int] = {}
        nested = set(filter(self._has_paths, controls))

        def annotation(row: Row) -> dict[str, Any]:
            person = _text(row.get("annotator"))  # an id, or an e-mail address
            return {
                "id": number(row["annotation_id"]),
                "completed_by": people.setdefault(person, len(people) + 1) if person else None,
                "lead_time": number(row.get("lead_time")),
                "updated_at": row.get("updated_at"),
                "result": [
                    {"from_name": name, "value": one}
                    for name in controls
                    for one in _results(row.get(name), is_path=name in nested)
                ],
            }

        fields = [name for name in self._names if name not in controls]
        return [
            {
                "id": rows[0].get("id"),
                "data": {name.removeprefix(_SHADOWED): rows[0][name] for name in fields if name in rows[0]},
                "annotations": [annotation(row) for row in rows if _is_annotated(row)],
            }
            for rows in self._tasks
        ]

    def _likeliest_content(self, given: str | None) -> str:
        """The column that tells tasks apart: as given, else a varied `text` or `image`, else the one with most text."""
        count = len({_text(row.get("id")) for row in self._rows})

        def merit(name: str) -> tuple[bool, bool, int]:
            field, values = plain(name.removeprefix(_SHADOWED)), self._values[name]
            usual = field in ("text", "image") and 2 * len(values) > count
            return field == plain(given or ""), usual, sum(map(len, values))

        names = [name for name in self._names if _SHADOWED + name not in self._names and not self._has_results(name)]
        return max(names, key=merit, default="")

    def _after_id(self) -> set[str]:
        """JSON-MIN has a task's data, then `id` unless that is among it, then the controls, then `annotator`."""
        orders = {tuple(row) for row in self._rows if "id" in row}
        orders = {order for order in orders if _JSON_MIN_END in " ".join(order)}
        return {name for order in orders for name in order[order.index("id") + 1 : order.index("annotator")]}

    def _differs_within_a_task(self, name: str) -> bool:
        return any(len({_text(row.get(name)) for row in rows}) > 1 for rows in self._tasks)

    def _has_results(self, name: str) -> bool:
        structures = (_parsed(cell) for cell in self._values[name])
        return any(holds_label(one[0] if isinstance(one, list) and one else one) for one in structures)

    def _has_paths(self, name: str) -> bool:
        """One nested choice is written as its bare path. Choices on regions look alike, but one of them is no list."""
        cells = [_parsed(cell) for cell in self._values[name]]
        cells = [next(iter(one.get("choices") or ()), None) if isinstance(one, dict) else one for one in cells]
        return bool(cells) and all(isinstance(one, list) and all(isinstance(s, str) for s in one) for one in cells)

    def _has_classes(self, name: str) -> bool:
        """A single choice is written as a bare string. So is free text, but that does not repeat."""
        if self._has_paths(name):  # so may any list in the data
            return plain(name) in USUAL_CONTROLS or name in self._after_id()
        values, cells = self._values[name], [row[name] for row in self._rows if _text(row.get(name))]
        prose = sum(len(value.split()) for value in values) > LONGEST_CATEGORY * len(values)
        free = len(values) == len(cells) and (prose or len(values) > _FEW)
        other = any(isinstance(_parsed(cell) if isinstance(cell, str) else cell, list | dict | int) for cell in cells)
        return bool(values) and not free and not other


def _is_annotated(row: Row) -> bool:
    return bool(_text(row.get("annotation_id")))


def _text(cell: Any) -> str:
    whole = isinstance(cell, float) and cell.is_integer()  # a workbook has no integers
    return cell if isinstance(cell, str) else "" if cell is None else json.dumps(int(cell) if whole else cell)


def _parsed(cell: str) -> Any:
    if cell.lstrip().startswith(("[{", '["', "[]", '{"')):
        with suppress(ValueError, RecursionError):
            return json.loads(cell)
    return cell


def _regions(cell: str) -> list[Any]:
    return [one for one in _results(cell, is_path=False) if box_of(one)]


def _results(cell: Any, *, is_path: bool) -> list[Any]:
    """The values of a control's results. An empty cell is a Submit without any."""
    found = _parsed(_text(cell))
    items = found if isinstance(found, list) and not is_path else [found] if found else []
    return [item if isinstance(item, dict) else {"choices": [item]} for item in items]
