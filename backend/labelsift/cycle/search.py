"""Search a project's pool by words or by an example. This may run an encoder, so the server leaves it to the worker."""

import json
import re
from collections.abc import Iterator

import numpy as np
from sqlalchemy import select, update

from labelsift.compute.vectors import blocks, unit
from labelsift.core import MISSING, Array, InputError, explain
from labelsift.media import Corpus, distinct
from labelsift.networks.scripts import UNSPACED
from labelsift.project import Installation, ProjectContext, Snapshot, take_snapshot
from labelsift.store.tables import Search, Task

MOST_HITS = 200
BLOCK = 20_000
ALL_ALIKE = 1e-4  # of closeness, as of an input that is the same in every task


def answer_searches(installation: Installation) -> None:
    """Store the hits of each search that waits, or why it has none."""
    store = installation.store
    for asked in store.all(select(Search).where(Search.hits.is_(None)).order_by(Search.id)):
        try:
            hits, error = find(installation, asked.project_id, asked.words, asked.like_id), None
        except Exception as failure:
            hits, error = [], explain(failure)
        store.write(update(Search).where(Search.id == asked.id).values(hits=hits, error=error))


def find(installation: Installation, project_id: int, words: str | None, like: int | None) -> list[tuple[int, str]]:
    """Tasks of the pool, best first, each with why it was found. Further copies are left out."""
    data = take_snapshot(ProjectContext(installation, installation.store.project(project_id)))
    example = [] if like is None else [_example(data, like)]
    seen = np.concatenate([example, data.labelled]).astype(int)
    rows = np.intersect1d(distinct(data.corpus.keys, np.concatenate([seen, data.pool])), np.setdiff1d(data.pool, seen))
    if not len(rows):
        return []
    if words is None:
        centre = data.corpus.centre(data.centring_rows, data.corpus.encoder)
        closeness = _closeness(data.corpus, rows, centre, unit(data.corpus.embeddings(seen[:1]), centre))
        return [(int(data.ids[row]), f"is like task {like}") for row in rows[_best(closeness)]]

    has_words = _has_words(data, rows, words)
    if in_meaning := list(_in_meaning(data, rows, words)):
        best = _best(np.mean(in_meaning, axis=0) + (0 if has_words is None else 2 * has_words))
    elif has_words is not None:
        best = np.flatnonzero(has_words)[:MOST_HITS]
    else:
        raise InputError("These tasks have no text, and their encoder knows no words. Search by an example task.")
    reasons = "is close in meaning", "has the words"
    return [(int(data.ids[rows[n]]), reasons[has_words is not None and bool(has_words[n])]) for n in best]


def _example(data: Snapshot, task_id: int) -> int:
    """Its row. Labels on the neighbours of an audit task would flatter the model, so that is no example."""
    if not len(rows := np.flatnonzero(data.ids == task_id)):
        raise InputError(f"There is no task {task_id} that has been read. Use an id that the queue shows.")
    if data.audit[rows[0]]:
        raise InputError(f"Task {task_id} is an audit task, which may not steer what is labelled. Choose another.")
    return int(rows[0])


def _in_meaning(data: Snapshot, rows: Array, words: str) -> Iterator[Array]:
    """For each input whose encoder knows words: how close each row is to them, or 0 where the input is empty.

    Closeness is squared, so that one input which fits well outweighs several that fit a little.
    """
    for n, medium in enumerate(data.context.reader.medium.parts):
        corpus = data.corpus.part(n)
        if (vector := corpus.words([words])) is not None:
            closeness = _closeness(corpus, rows, corpus.centre(data.centring_rows, corpus.encoder), unit(vector))
            empty = np.isin(corpus.keys_of(rows), [MISSING, medium.key(medium.nothing())])
            if len(rows) == 1 or np.ptp(closeness) > ALL_ALIKE:
                yield np.where(empty, 0, closeness * abs(closeness))


def _closeness(corpus: Corpus, rows: Array, centre: Array, query: Array) -> Array:
    return np.concatenate([unit(corpus.embeddings(part), centre) @ query[0] for part in blocks(rows, BLOCK)])


def _best(values: Array) -> Array:
    return np.argsort(-values, kind="stable")[:MOST_HITS]


def _has_words(data: Snapshot, rows: Array, words: str) -> Array | None:
    """For each row, whether each of the words begins a word of its text. None if the tasks' data hold no text."""
    reader = data.context.reader
    inputs = enumerate(zip(reader.inputs, reader.medium.parts, strict=True))
    if not (texts := [n for n, (one, medium) in inputs if not (one.by_url or medium.pictured)]):
        return None
    patterns = list(map(_beginning_with, words.casefold().split()))
    query = select(Task.id, Task.inputs).where(Task.project_id == data.context.project.id, ~Task.answered)
    found = []
    for task, stored in data.context.store.rows(query):
        text = _text_in([value for n, value in enumerate(json.loads(stored)) if n in texts]).casefold()
        if all(pattern.search(text) for pattern in patterns):
            found.append(task)
    return np.isin(data.ids[rows], found)


def _beginning_with(word: str) -> re.Pattern[str]:
    return re.compile(("" if UNSPACED.match(word) else r"(?<![^\W_])") + re.escape(word))


def _text_in(value: object) -> str:
    """Dialogues and records are stored as JSON, in which line breaks and accents may be escaped."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            return str(value)
    if isinstance(value, dict):
        value = list(value.values())
    return " ".join(map(_text_in, value)) if isinstance(value, list) else "" if value is None else str(value)
