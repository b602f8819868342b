"""The layouts of other tools, as plain records: nested JSON, Prodigy's verdicts, and tokens with their tags."""

import logging
import re
from pathlib import Path
from typing import Any, cast

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files.columns import LABEL, TAGS, TEXT, Columns, pick
from labelsift_connectors.files.printed import labels_in
from labelsift_connectors.files.rows import Records
from labelsift_connectors.tags import Tag, are_tags, spans_of, tags_in

log = logging.getLogger("labelsift.files")
_VERDICTS = ("accept", "reject", "ignore")
_LOOKED_AT = 5000  # rows
_SEVERAL_TAGS = re.compile(r"(^|[ ,])O[ ,]+\S|\S[ ,]+O$")
_WRAPPERS = ("data", "rows", "records", "examples", "items")


def unnested(records: Records, columns: Columns) -> Records:
    """The records of a file that is one JSON object: a table, or SQuAD's own file."""
    return (_questions(records[0]) or _rows(records[0], columns) or records) if len(records) == 1 else records


def _questions(whole: dict[str, Any]) -> Records | None:
    """SQuAD has articles, which hold passages, which hold questions."""
    try:
        passages = [passage for article in whole["data"] for passage in article["paragraphs"]]
        asked = ((passage["context"], question) for passage in passages for question in passage["qas"])
        return [
            {"context": text} | {name: one.get(name) for name in ("id", "question", "answers")} for text, one in asked
        ]
    except (KeyError, TypeError, AttributeError):
        return None


def _rows(whole: dict[str, Any], columns: Columns) -> Records | None:
    """In any of the ways in which pandas writes a table, or as a list for each column."""
    values, known = list(whole.values()), columns.roles().keys()
    if any(plain(name) in known and isinstance(cell, str) for name, cell in whole.items()):  # it is one task
        return None
    if isinstance(names := whole.get("columns"), list) and _are_all(rows := whole.get("data"), list):
        return [dict(zip(map(str, names), row, strict=False)) for row in cast(list[Any], rows)]
    if wrapped := next((whole[name] for name in _WRAPPERS if _are_all(whole.get(name), dict)), None):
        return cast(Records, wrapped)
    is_series = ":series" in (columns.content or "") or any(one.medium == "series" for one in columns.wanted)
    has_tokens = {"tokens", "words"} & set(map(plain, whole)) or any(are_tags([one]) for one in values)
    is_one_task = is_series or has_tokens or all(_are_all(one, dict) for one in values)
    if _are_all(values, list) and len(set(map(len, values))) == 1 and not is_one_task:
        return [dict(zip(whole, row, strict=True)) for row in zip(*values, strict=True)]
    if _are_all(values, dict) and all(one.keys() == values[0].keys() for one in values):
        if known & set(map(plain, whole)) or all(map(str.isdecimal, values[0])):
            return [{name: cells[row] for name, cells in whole.items()} for row in values[0]]
        if known & set(map(plain, values[0])) or all(map(str.isdecimal, whole)):
            return values
    return None


def _are_all(items: Any, sort: type) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(item, sort) for item in items)


def accepted(records: Records, columns: Columns, path: Path) -> Records:
    """Prodigy's `answer` says whether a task's label stands. Its label may be called `spans` or `accept`."""
    if not all(record.get("answer") in _VERDICTS for record in records):
        return records
    others = list({name for record in records for name in record} - {"answer"})
    label = pick(others, columns.label, (*LABEL, "spans", "accept"))
    if not label or {"_input_hash", "_task_hash", "spans", "accept"}.isdisjoint(others):  # its own fields
        return records
    if not columns.pool and (refused := sum(record["answer"] != "accept" for record in records)):
        log.warning("In %s, the tasks whose `answer` is not accept (%d) are taken as unlabelled.", path, refused)
    name = label if columns.label or label in LABEL else "label"
    return [
        {key: cell for key, cell in record.items() if key not in ("answer", label)}
        | {name: record.get(label, [] if label == "spans" else None) if record["answer"] == "accept" else None}
        for record in records
    ]


def refuse_token_rows(records: Records, columns: Columns, path: Path) -> None:
    """A row for each token, as in CoNLL, would be read as tasks of one word with their tags for classes."""
    if columns.kind not in (None, "entities"):
        return
    name = pick(names := list(records[0]), columns.label, (*LABEL, "tag")) or next(reversed(names), "")
    cells = [cell for record in records[:_LOOKED_AT] if isinstance(cell := record.get(name), str) and cell.strip()]
    tags = {cell.split()[-1] for cell in cells}
    are_sentences = any(len(words) > 1 and {words[0], words[-2]} <= tags for words in map(str.split, cells))
    if "O" in tags and any(len(tag) > 1 for tag in tags) and are_tags([list(tags)]) and not are_sentences:
        raise InputError(
            f"{path} has a row for each token, with tags such as {min(tags)}. Give a row for each sentence: JSON"
            " Lines with `tokens` and `tags`. If the tags are the classes of tasks, add --set kind=classes."
        )


def untokenised(records: Records, columns: Columns, path: Path, *, exported: bool) -> Records | None:
    """Tokens and their IOB tags as a text and its spans; None for other records.

    Beside a text and without tags, `tokens` is just a column. Beside a class, so are tags without `tokens`.
    """
    if columns.kind not in (None, "entities"):
        return None
    names = list(first := _first_with_labels(records, columns))

    def lists(name: str | None) -> list[Any]:
        cells, usual = [record.get(name or "") for record in records], first.get(name or "")
        return labels_in(cells, "multi-label") if isinstance(usual, str) and usual.startswith("[") else cells

    name, label = pick(names, columns.label, (*TAGS, "labels")), pick(names, columns.label, LABEL)
    tokens, own_tags = lists(pick(names, None, ("tokens", "words"))), first.get(pick(names, columns.label, TAGS) or "")
    has_tokens = isinstance(tokens[0], list) and not any(isinstance(token, dict) for token in tokens[0])
    others = [one for one in names if one not in (label, "id")]
    usual = (*TEXT, "tokens", "words", *(others if len(others) == 1 else ()))
    text = "text" if "text" in first else pick(names, columns.content, usual)
    if has_tokens and isinstance(first.get("tokens"), list) and ("text" not in first or isinstance(own_tags, list)):
        tags = lists(name)
    elif not exported and are_tags(tags := _parted(lists(label))) and (has_tokens or text):
        tokens = tokens if has_tokens else [str(record.get(text or "") or "").split() for record in records]
    elif (
        exported
        or not has_tokens
        or "tokens" not in first
        or label not in (None, *TAGS)
        or pick(names, columns.content, TEXT)
    ):
        return None
    found, meanings = [], tags_in(tags)
    for record, own, said in zip(records, tokens, tags, strict=True):
        words = list(map(str, own)) if isinstance(own, list) else str(record.get("text") or "").split()
        is_labelled = not columns.pool and said not in (None, "")
        spans = _spans(words, said, meanings, path) if is_labelled else None
        joined = dict.fromkeys(("text", text if text and not has_tokens else "text"), " ".join(words))
        found.append(record | joined | {plain(columns.label or "label"): spans})
    return found


def _parted(cells: list[Any]) -> list[Any]:
    """A sentence's tags may be joined in one cell."""
    if not any(isinstance(cell, str) and _SEVERAL_TAGS.search(cell) for cell in cells[:_LOOKED_AT]):
        return cells
    parted = [cell.replace(",", " ").split() or None if isinstance(cell, str) else cell for cell in cells]
    return parted if any(len(tag) > 1 for tag in tags_in(parted)) else cells  # letters alone may be any codes


def _first_with_labels(records: Records, columns: Columns) -> dict[str, Any]:
    """The first record. It may have no label yet, so its cells for labels are the first that are filled."""
    first, present = dict(records[0]), set[str]().union(*records)
    for name in present & {*LABEL, plain(columns.label or "label")}:
        first[name] = next((record[name] for record in records if record.get(name) not in (None, "")), None)
    return first


def _spans(tokens: list[str], tags: Any, meanings: dict[str, Tag], path: Path) -> list[tuple[int, int, str]]:
    if isinstance(tags, list) and tags and all(str(tag).isdecimal() for tag in tags):
        raise InputError(f"The tags in {path} are numbers. Save their names, such as B-PER, or give it as Parquet.")
    if not (isinstance(tags, list) and len(tags) == len(tokens) and all(isinstance(tag, str) for tag in tags)):
        raise InputError(f"{path} needs one tag such as B-PER for each token, at: {' '.join(tokens)[:60]}")
    return spans_of(tokens, tags, meanings)
