"""Decode and key a chunk of tasks, in threads and in the feed's processes where that pays."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from labelsift.compute.threads import in_threads, while_wanted
from labelsift.core import Content, UnreadableError
from labelsift.media.base import Medium
from labelsift.media.feed import Shrinking

T = TypeVar("T")
Keyed = tuple[str | UnreadableError, Content]
"""A task's key and content, or why it has none."""
GROUP = 8  # small files in one call to a process. With a call for each, our threads mostly wait for Python's lock


def read_each(
    medium: Medium, reads: Any, decode: Callable[[Medium, T], Content], tasks: Sequence[T], threads: int = 0
) -> list[Keyed]:
    """`decode` fetches a task's inputs and has the medium decode them. With `threads`, at least so many do so."""

    def read(by: Medium, task: T) -> Keyed:
        try:
            return by.key(content := decode(by, task), reads), content
        except UnreadableError as error:
            error.__context__ = error.__cause__ = None  # tracebacks hold the file, and the feed's shared memory
            return error.with_traceback(None), None

    if not (isinstance(medium, Shrinking) and medium.children):
        alone = partial(read, medium)
        return in_threads(alone, tasks, at_least=threads) if threads else list(map(alone, tasks))
    leaving = replace(medium, leaves_small_files=True)
    step = min(len(tasks) // (2 * medium.children.most) or 1, GROUP)

    def read_group(start: int) -> list[Keyed]:
        found = while_wanted(partial(read, leaving), group := tasks[start : start + step])
        left = {n: content for n, (_, content) in enumerate(found) if isinstance(content, bytes)}
        done = dict(zip(left, medium.in_a_process(list(left.values())), strict=True))

        def finished(n: int) -> Keyed:
            if n not in done:
                return found[n]
            return (shrunk.key, shrunk) if (shrunk := done[n]) else read(replace(medium, children=None), group[n])

        return while_wanted(finished, range(len(group)))

    return [one for group in in_threads(read_group, range(0, len(tasks), step), at_least=threads) for one in group]
