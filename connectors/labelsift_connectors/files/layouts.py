"""The layouts of other tools, as plain records: SQuAD's nesting, Prodigy's verdicts, and tokens with their tags."""

import logging
from pathlib import Path
from typing import Any

from labelsift_connectors.errors import InputError
from labelsift_connectors.fields import plain
from labelsift_connectors.files import shapes
from labelsift_connectors.files.columns import LABEL, TAGS, TEXT, Columns, pick
from labelsift_connectors.files.printed import labels_in
from labelsift_connectors.files.rows import Records

log = logging.getLogger("labelsift.files")
_VERDICTS = ("accept", "reject", "ignore")


def unnested(records: Records) -> Records:
    """SQuAD's own file holds articles, which hold passages, which hold questions."""
    try:
        [whole] = records
        passages = [passage for article in whole["data"] for passage in article["paragraphs"]]
        asked = ((passage["context"], question) for passage in passages for question in passage["qas"])
        return [
            {"context": text} | {name: one.get(name) for name in ("id", "question", "answers")} for text, one in asked
        ]
    except (ValueError, KeyError, TypeError, AttributeError):
        return records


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


def untokenised(records: Records, columns: Columns, path: Path, *, exported: bool) -> Records | None:
    """Tokens and their IOB tags as a text and its spans; None for other records.

    Beside a text and without tags, `tokens` is just a column. Beside a class, so are tags without `tokens`.
    """
    first, names = records[0], list(records[0])
    if columns.kind not in (None, "entities"):
        return None

    def lists(name: str | None) -> list[Any]:
        cells = [record.get(name or "") for record in records]
        return labels_in(cells, "multi-label") if isinstance(cells[0], str) and cells[0].startswith("[") else cells

    name, label = pick(names, columns.label, (*TAGS, "labels")), pick(names, columns.label, LABEL)
    tokens, own_tags = lists(pick(names, None, ("tokens", "words"))), first.get(pick(names, columns.label, TAGS) or "")
    has_tokens = isinstance(tokens[0], list) and not any(isinstance(token, dict) for token in tokens[0])
    if has_tokens and isinstance(first.get("tokens"), list) and ("text" not in first or isinstance(own_tags, list)):
        tags = lists(name)
    elif not exported and shapes.are_tags(tags := lists(label)) and (has_tokens or "text" in first):
        tokens = tokens if has_tokens else [str(record.get("text") or "").split() for record in records]
    elif (
        exported
        or not has_tokens
        or "tokens" not in first
        or label not in (None, *TAGS)
        or pick(names, columns.content, TEXT)
    ):
        return None
    found = []
    for record, own, said in zip(records, tokens, tags, strict=True):
        words = list(map(str, own)) if isinstance(own, list) else []
        is_labelled = not columns.pool and said not in (None, "")
        spans = _spans(words, said, path) if is_labelled else None
        found.append(record | {"text": " ".join(words), plain(columns.label or "label"): spans})
    return found


def _spans(tokens: list[str], tags: Any, path: Path) -> list[tuple[int, int, str]]:
    if isinstance(tags, list) and tags and all(str(tag).isdecimal() for tag in tags):
        raise InputError(f"The tags in {path} are numbers. Save their names, such as B-PER, or give it as Parquet.")
    if not (isinstance(tags, list) and len(tags) == len(tokens) and all(isinstance(tag, str) for tag in tags)):
        raise InputError(f"{path} needs one tag such as B-PER for each token, at: {' '.join(tokens)[:60]}")
    return shapes.from_tags(tokens, tags)
