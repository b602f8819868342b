"""Find the content, the label and the id in plain records."""

import json
import logging
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from labelsift_connectors import fields
from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import sets, shapes
from labelsift_connectors.files.addresses import Fetch
from labelsift_connectors.files.columns import CODES, Columns, decimal_marks, pick, with_numbers
from labelsift_connectors.files.contents import part_for
from labelsift_connectors.files.data import Data, Origin, holding
from labelsift_connectors.files.exports import as_export
from labelsift_connectors.files.input_columns import InputColumns
from labelsift_connectors.files.layouts import accepted, refuse_token_rows, unnested, untokenised
from labelsift_connectors.files.printed import labels_in
from labelsift_connectors.files.rows import Records, Table, cell_text, flat
from labelsift_connectors.files.spellings import box_names, class_names, class_sets, respelt, warn_of_merged_classes
from labelsift_connectors.files.tick_columns import folded
from labelsift_connectors.label_studio.flat_export import BOOKKEEPING
from labelsift_connectors.labels import Vote

log = logging.getLogger("labelsift.files")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+")
_ROW_NUMBERS = re.compile(r"unnamed:_0(\.\d+)*")  # of pandas, read in and saved again


def from_table(table: Table, path: Path, columns: Columns, fetch: Fetch | None) -> Data:
    export = as_export(table.records, path, columns)
    whole = [plain(one.field) for one in columns.wanted if one.medium != "record" or columns.wanted[1:]]
    whole += [plain(name.removesuffix(":series")) for name in (columns.content or "").split(",") if ":series" in name]
    records = [flat(record, whole) for record in (export.records if export else unnested(table.records, columns))]
    if not records:
        return Data(texts=[], name=str(path))
    records, columns = (records, columns) if export else folded(accepted(records, columns, path), columns, path)
    tokenised = None if export and export.control else untokenised(records, columns, path, exported=bool(export))
    if not (export or tokenised):
        refuse_token_rows(records, columns, path)
    records = tokenised or records
    names = everything = list(dict.fromkeys(name for record in records for name in record))
    lacking = [name for name in (columns.id, columns.output) if name and plain(name) not in names]
    if columns.pool and lacking:
        raise InputError(f"{path} has no column {lacking[0]}, only: {', '.join(names)[:200]}. Correct that option.")
    id_name, output = pick(names, columns.id, ("id",)), pick(names, columns.output, fields.OUTPUTS)
    names = [name for name in names if name not in (id_name, *BOOKKEEPING)]

    def column(name: str | None) -> list[Any]:
        return [record.get(name or "") for record in records]

    @cache
    def marks() -> str:
        return decimal_marks(map(column, names), semicolons=table.semicolons)

    def numbers(cells: list[Any], name: str | None) -> list[Any]:
        return with_numbers([shapes.unpacked(cell) for cell in cells], f"the column {name} of {path}", marks)

    control, votes = (export.control, export.votes) if export else (None, [])
    label = None if control else pick(names, columns.label, () if export and not tokenised else columns.usual_labels)
    cells = [json.loads(vote["label"]) for own in votes for vote in own] if control else column(label)
    given = sets.by_name(list(map(shapes.unpacked, cells)) if control else labels_in(cells, columns.kind), None)
    shown = shapes.kind_shown(given)
    named = [] if columns.wanted[:1] and columns.wanted[0].question else list(map(plain, columns.content_names))
    asks = "question" in names and columns.kind in (None, "answers") and "question" not in named
    passages = "context" in names and not _are_verdicts(given, column("context"), by_control=bool(control))
    asks = asks and (columns.kind == "answers" or passages or shown == "entities")
    kind = columns.kind or ("answers" if asks else "entities" if tokenised else shown)
    measured = label == "rating" or any(map(shapes.is_measure, cells))
    free = [name for name in names if name != label and not (asks and name == "question")]
    if label == "answer" and not columns.label and not asks and (columns.pool or label in named):
        free, label = [*free, label], None  # in a pool, a label would be of no use
    spans = kind in ("answers", "entities")
    choice = InputColumns(records, free, columns, path, [] if control else cells, exported=bool(export), spans=spans)
    content = choice.plain()
    others = [name for name in free if not content and name != output and not _ROW_NUMBERS.fullmatch(name)]
    inputs = [plain(name) for name in columns.inputs] or others

    ids = _ids(column(id_name))
    never_numbers = export and not columns.inputs and kind != "numbers" and (kind or (control and not measured))
    may_be_numbers = inputs and not columns.content and set(inputs) <= set(names) and not never_numbers
    found: dict[str, Any]
    if may_be_numbers and fields.are_inputs(values := [respelt(numbers(column(name), name)) for name in inputs]):
        found = {"records": [dict(zip(inputs, row, strict=True)) for row in zip(*values, strict=True)]}
    else:
        if not (content := content or choice.likeliest()) or (columns.inputs and not content[1:]):
            prose = " If it is a table of numbers, leave out any prose with --set fields=A,B." if may_be_numbers else ""
            raise InputError(
                f"{path} has no column {', '.join(columns.inputs) or 'text or image'}, only: {', '.join(names)[:200]}."
                f" Name it in the header, or add --set content_column=NAME, or A,B for several inputs.{prose}"
            )
        parts = [part_for(one, records, ids, path, columns.root, fetch, alone=not content[1:]) for one in content]
        found, inputs = holding(parts) | {"notes": choice.notes_on(content)}, [part.name for part in parts]
        found["questions"] = [cell_text(value) for value in column("question")] if asks and "texts" in found else None

    if kind is None and (label or control) and (measured or "records" in found):
        kind = "numbers" if all(isinstance(value, float | None) for value in numbers(cells, label)) else None
        if kind and not measured and not output and len(set(map(cell_text, cells)) - {""}) <= CODES:
            found["notes"] = [
                f"The labels of {path} are taken for numbers. If they are classes, add --set kind=classes."
            ]
    labels: list[Any] | None = given
    if columns.pool:
        labels = None
    elif kind == "numbers":
        if not control and (several := [one for one in given if isinstance(one, list) and one[1:]]):
            raise InputError(f"{path} has the label {cell_text(several[0])[:60]}. Give one number for each task.")
        labels = numbers([one[0] if isinstance(one, list) and one else one for one in given], label or control)
    elif kind == "multi-label":
        labels = class_sets(given)
    elif kind == "answers" and "answer_start" in names:
        starts = map(fields.number, column("answer_start"))
        labels = [_placed(answer, start) for answer, start in zip(given, starts, strict=True)] if not control else given
    elif kind == "boxes":
        labels = box_names(given)
    elif kind in (None, "classes"):
        labels = class_names(given, path, typed=not control)
        found["notes"] = [*found.get("notes", ()), *([] if kind else _doubts(given, labels, path))]
    if labels is not None and control:
        warn_of_merged_classes(given, kind, path)
        labels, found["disputed"] = _by_task(votes, iter(labels))
    if labels and "texts" in found:
        _warn_of_misquotes(ids, found["texts"], labels, path)
    if output and kind in (None, "numbers"):
        found["outputs"] = [fields.number(value) for value in numbers(column(output), output)]
    taken: dict[str, Sequence[str | None]] = {
        "sheet": [table.sheet],
        "input": inputs,
        "question": ["question" if asks else None],
        "output": [output if "outputs" in found else None],
        "label": [None if columns.pool else control or label],
        "id": [id_name],
    }
    by_role = {role: list(filter(None, own)) for role, own in taken.items() if any(own)}
    labelled = sum(map(bool, votes)) if control else sum(map(_says_something, column(label)))
    origin = Origin(everything, by_role, choice.main_of(content), labelled if columns.pool else 0)
    found["notes"] = [
        *found.get("notes", ()),
        *_repeated(ids, path),
        *([] if columns.pool else _by_model(records, path)),
    ]
    return Data(**found, labels=labels, ids=ids, kind=kind, name=str(path), origin=origin)


def _ids(cells: list[Any]) -> list[str]:
    """A blank one is its row's number, which must not pass for the id of another row."""
    given = [cell_text(cell).strip() for cell in cells]
    taken = set(given)
    return [one or (f"row {row}" if str(row) in taken else str(row)) for row, one in enumerate(given)]


def _says_something(cell: Any) -> bool:
    """Files without labels often hold an empty list or −1 in their place."""
    if isinstance(cell, dict):
        return any(map(_says_something, cell.values()))
    return not fields.is_blank(cell) and cell_text(cell) not in ("[]", "-1")


def _repeated(ids: list[str], path: Path) -> Iterator[str]:
    if len(set(ids)) < len(ids):
        [(task, count)] = Counter(ids).most_common(1)
        rounded = " A spreadsheet may have rounded them; keep that column as text." * bool(_ROUNDED.fullmatch(task))
        yield f"In {path}, ids repeat: {count:,} tasks have {task[:40]!r}.{rounded}"


def _by_model(records: Records, path: Path) -> Iterator[str]:
    """For a file that `labelsift labels` wrote."""
    if "label_text" in records[0] and (count := sum(record.get("source") == "model" for record in records)):
        yield f"In {path}, some labels are a model's ({count:,}). For people's alone, keep the `source` human."


def _are_verdicts(labels: list[Any], passages: list[Any], *, by_control: bool) -> bool:
    """Whether the labels are a few classes, such as yes and no, rather than answers that quote their passages."""
    if by_control:
        return any(labels)
    said = [(cell_text(one), cell_text(text)) for one, text in zip(labels, passages, strict=True) if one != []]
    return len({one for one, _ in said}) <= CODES and not all(one in text for one, text in said if one[:1] != "[")


def _placed(answer: Any, start: float | None) -> Any:
    """An answer's words may stand in its passage more than once."""
    return (
        [{"text": answer, "start": int(start)}] if isinstance(answer, str) and answer and start is not None else answer
    )


def _doubts(cells: list[Any], classes: list[str | None], path: Path) -> Iterator[str]:
    """Where labels that were read as classes may have been meant otherwise."""
    if sign := sets.sign_of_sets(cells):
        yield f"In {path}, {sign}. If a task may have several classes or none, add --set kind=multi-label."
    if any(re.fullmatch(r"-?\d+[.,]\d*[1-9]0+", name or "") for name in set(classes)):
        yield f"The labels of {path} are taken for classes. If they are numbers, add --set kind=numbers."
    if {"-1", "2"} <= set(classes) and "-2" not in classes:
        yield f"In {path}, -1 is taken for a class. If it means no label, leave those cells blank."


def _warn_of_misquotes(ids: list[str], texts: list[Any], labels: list[Any], path: Path) -> None:
    tasks = zip(ids, texts, labels, strict=True)
    if odd := [task for task, text, label in tasks if isinstance(text, str) and shapes.misquotes(label, text)]:
        log.warning(
            "Spans in %s quote words that their text lacks, first in task %s (%d in all). Their offsets are used.",
            path,
            odd[0],
            len(odd),
        )


def _by_task(votes: list[list[Vote]], cells: Iterator[Any]) -> tuple[list[Any], dict[int, list[Vote]]]:
    """From a cell for each vote: the labels of tasks whose votes are all the same, and the votes of the others."""
    labels, disputed = [], {}
    for position, own in enumerate(votes):
        said = [next(cells) for _ in own]
        if any(cell != said[0] for cell in said):
            disputed[position] = [vote | {"label": json.dumps(cell)} for vote, cell in zip(own, said, strict=True)]
        labels.append(said[0] if said and position not in disputed else None)
    return labels, disputed
