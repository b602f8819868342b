"""Read chunks of a project's tasks, and cache the arrays that its cycles will need of them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

from sqlalchemy import select

from labelsift.compute.cluster import cluster
from labelsift.core import Content, UnreadableError
from labelsift.media import Feed, Handling
from labelsift.networks import Extractor
from labelsift.project import ProjectContext, ProjectTarget, versions
from labelsift.project.encoders import Encoders
from labelsift.store.tables import Task, among

T = TypeVar("T")
GROWTH = 4  # of a chunk. Cached tasks are quick too, and a much larger chunk after them could overrun a stage's time


class Read(NamedTuple):
    task_id: int
    inputs: str
    """As the database holds them."""
    content: Content | UnreadableError
    key: str


@dataclass
class Intake:
    """The feed starts with the first readable chunk, since new inputs get their profile and encoders from that."""

    context: ProjectContext
    tasks: int
    """About how many are to come."""
    _feed: Feed | None = None

    def read(self, task_ids: Sequence[int]) -> list[Read]:
        context = self.context
        tasks = context.store.rows(select(Task.id, Task.inputs).where(among(context.project.id, task_ids)))
        found = zip(tasks, context.reader.read_each(tasks, self._feed), strict=True)
        return [
            Read(task_id, inputs, content, key) if isinstance(key, str) else Read(task_id, inputs, key, "")
            for (task_id, inputs), (key, content) in found
        ]

    def cache(self, chunk: Sequence[Read]) -> None:
        if not (contents := [one.content for one in chunk if one.key]):
            return
        context = self.context
        if not context.is_profiled:
            _profile(context, contents)
        if not self._feed:
            for_checks = [(None, context.medium.handling.check_features), (None, context.screen_encoder)]
            self._feed = context.feed([*for_checks, *((one, extractor_of(one)) for one in context.targets)], self.tasks)
        self._feed.store([one.key for one in chunk if one.key], contents)

    def close(self) -> None:
        if self._feed:
            self._feed.close()


def timed_chunks(handling: Handling, tasks: Sequence[T]) -> Iterator[Sequence[T]]:
    """For a stage that works for a limited time. Each is enough to keep a cluster's workers busy."""
    return handling.chunks(tasks, 2 * executor.size if (executor := cluster()) else 1, growth=GROWTH)


def extractor_of(target: ProjectTarget) -> Extractor:
    """A head's fine-tuned encoder is not needed for every task at once, but the user's fine-tuned network is."""
    usable = [] if target.source.learns or not target.state.tuned_id else versions.all_versions(target)
    tuned = next((one.id for one in usable if one.id == target.state.tuned_id), None)
    return target.source.extractor(target.tuned_folder(tuned))


def _profile(context: ProjectContext, contents: list[Content]) -> None:
    """New inputs get their encoders. A dear one follows later, so that it does not hold up the first queue."""
    new = [one.name for one in context.reader.inputs if one.name not in context.profiles]
    context.profile(contents)
    encoders = Encoders(context, lambda count: contents[:count], new)
    if len(new) == len(context.reader.inputs):  # else a switch may be under way, whose arrays are not ready
        encoders.fetch(dear=False)
        encoders.switch(dear=False)
    encoders.save()
