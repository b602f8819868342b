"""Switch encoders without a pause: the coming one encodes the tasks in slices, while the present one serves."""

import time
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, suppress
from functools import partial
from itertools import tee

import numpy as np
from sqlalchemy import select

from labelsift.compute.threads import ahead, in_threads
from labelsift.compute.vectors import at_most
from labelsift.core import Array, Content, UnreadableError
from labelsift.cycle.intake import timed_chunks
from labelsift.media import Feed
from labelsift.pipeline.encoders import unavailable
from labelsift.project import ProjectContext, Snapshot
from labelsift.project.encoders import Encoders
from labelsift.store.tables import Task, among

SLICE_SECONDS = DOWNLOAD_SECONDS = 60
LOST = 0.05  # with a larger share of unreadable tasks, their storage is taken to be down, and the switch waits
_downloader, _downloads = ThreadPoolExecutor(1), dict[str, Future[str]]()


def review_encoders(data: Snapshot) -> Encoders:
    encoders = Encoders(data.context, partial(_sample, data))
    encoders.save()
    return encoders


def advance_switch(data: Snapshot, encoders: Encoders) -> bool:
    """Encode one slice, and switch after the last. True if another cycle should follow, for more or to use them."""
    try:
        encoders.fetch(dear=True, download=_download)
    except TimeoutError:
        encoders.save("it is being downloaded")
        return True
    if not encoders.are_due:
        encoders.save()
        return False
    (done, lost), total = _encode_slice(data, encoders.coming()), len(data.corpus.keys)
    if lost > LOST * total:
        encoders.save(f"it waits for {lost:,} or more tasks that cannot be read; check their storage")
        return False
    if done + lost == total:
        encoders.switch(dear=True)
    encoders.save(f"{done:,} of {total:,} tasks are encoded")
    return True


def _download(name: str) -> str:
    """As `unavailable`. A long download raises `TimeoutError`, and goes on while other cycles run."""
    if name not in _downloads:
        _downloads[name] = _downloader.submit(unavailable, name)
    _downloads[name].exception(DOWNLOAD_SECONDS)
    return _downloads.pop(name).result()


def _readable(data: Snapshot, rows: Array, feed: Feed | None = None) -> dict[int, Content]:
    """As the corpus loads them, but a task whose file is gone is not flagged: its cached arrays still serve."""
    context, row_of = data.context, {data.ids.item(row): row for row in rows[rows < len(data.ids)].tolist()}
    tasks = context.store.rows(select(Task.id, Task.inputs).where(among(context.project.id, list(row_of))))
    found = zip(tasks, context.reader.read_each(tasks, feed), strict=True)
    contents = {row_of[task[0]]: content for task, (key, content) in found if isinstance(key, str)}

    def attempt(row: int) -> None:
        with suppress(UnreadableError):
            contents[row] = data.corpus.load(row)

    in_threads(attempt, rows[rows >= len(data.ids)].tolist())
    return dict(sorted(contents.items()))


def _sample(data: Snapshot, count: int) -> list[Content]:
    return list(_readable(data, at_most(len(data.ids), count, 0)).values())


def _encode_slice(data: Snapshot, coming: ProjectContext) -> tuple[int, int]:
    """Returns how many rows are ready, and how many could not be read."""
    corpus, lost, start = coming.corpus(data.corpus.keys, data.corpus.load), 0, time.monotonic()
    needed = [*((one, one.source.encoder) for one in coming.targets), (None, corpus.encoder)]
    needed += [(None, corpus.screen_encoder)] * coming.options.screen
    ready = np.all([(one.view(corpus) if one else corpus).holds(encoder) for one, encoder in needed], axis=0)
    waiting = np.flatnonzero(~ready).tolist()
    (parts, coming_parts), feed = tee(timed_chunks(corpus.handling, waiting)), coming.feed(needed, len(waiting))
    with closing(feed), closing(ahead(lambda rows: _readable(data, np.array(rows), feed), coming_parts)) as chunks:
        for rows in parts:
            coming.progress("encode", int(ready.sum()), len(ready))
            read = np.fromiter(contents := next(chunks), int)
            if contents:
                feed.store(corpus.keys_of(read), list(contents.values()))
            ready[read], lost = True, lost + len(rows) - len(read)
            if lost > LOST * len(ready) or (contents and time.monotonic() - start > SLICE_SECONDS):
                break
    return int(ready.sum()), lost
