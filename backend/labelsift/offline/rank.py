"""Rank tasks without Label Studio."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from labelsift import options as declared
from labelsift.checks.base import Flag
from labelsift.core import Array, Progress, no_progress
from labelsift.core.progress import phase
from labelsift.core.ranking_csv import Line
from labelsift.core.settings import load_settings
from labelsift.kinds import require_suited
from labelsift.offline.file_run import arrays_in, kind_of, prepare_run
from labelsift.outputs import everywhere
from labelsift.pipeline.screen import screen
from labelsift.pipeline.select import Placed, answers_by_id, as_lines, select
from labelsift.selectors.class_names import require_classes
from labelsift_connectors.files import Data


@dataclass(frozen=True, eq=False)
class Ranking:
    """Iterate over it for the lines of the ranking CSV, most urgent first."""

    order: Array
    """Positions in the pool, most urgent first."""
    lines: list[Line]
    selector: str
    notes: list[str]
    """What had to wait or stand in, and what else you should know of the result."""
    taken: list[str] = field(default_factory=list)
    """Which columns and classes were taken from each set."""
    encoders: list[str] = field(default_factory=list)
    """Which were chosen, and why."""

    def __iter__(self) -> Iterator[Line]:
        return iter(self.lines)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def scores(self) -> Array:
        """In the pool's own order; higher is more urgent."""
        return np.array([line.score for line in self.lines])[np.argsort(self.order)]


def rank(
    pool: Data,
    *,
    labeled: Data | None = None,
    reference: Data | None = None,
    selector: str | None = None,
    options: Mapping[str, Any] | None = None,
    progress: Progress = no_progress,
) -> Ranking:
    """Order `pool`, whose labels are ignored. `options` are those of `--set`.

    `reference` is what the model was trained on; `labeled` is labelled data of the pool's kind.
    """
    chosen = declared.for_ranking(options or {}, selector)
    chosen = chosen.for_kind(kind := kind_of((labeled, reference, pool), chosen))
    require_suited(chosen.chosen(), kind.name)
    sets = {"pool": pool, "labeled": labeled, "reference": reference}
    run = prepare_run(sets, chosen, load_settings(), progress, pool_labels=False, quick=True)
    if run.fixed is not None:
        require_classes(chosen.sought, run.target.kind.classes, complete=True)
    with phase(progress, "train"):
        outputs = replace(run.outputs(model := run.train()), reach=everywhere)  # each task is answered, and only once
        if "model" in model.offers and not arrays_in(pool):
            run.corpus.prepare(run.target.source.extractor(), run.pool)  # at once, so that its progress is the whole's
        # Before the selector asks, so that a detector reads each picture once.
        answers = answers_by_id(model, run.pool, run.files["pool"].positions)
    with phase(progress, "screen"):
        screened = screen(outputs, chosen)
    with phase(progress, "select"):
        ranked = select({run.target: outputs}, screened)

    own, last = run.files["pool"], float(ranked.scores[-1]) - 1 if len(ranked.order) else 0.0
    queue = list(ranked.placed(own.positions))
    queue += [Placed(int(own.positions[row]), flag, last) for row, flag in screened.flags.items()]
    queue += [Placed(position, Flag("unreadable", cause), last) for position, cause in own.unreadable.items()]
    lines = as_lines(queue, answers, pool.ids)
    left_out = [
        f"{len(other.unreadable)} tasks of {other.data.name} cannot be read, and are left out."
        for other in run.files.values()
        if other is not own and other.unreadable
    ]
    if labeled is None and pool.origin and (count := pool.origin.unread_labels):
        left_out.append(
            f"In {pool.name}, {count:,} tasks have labels, which are ignored in a pool. To learn from them and put "
            "those tasks last, give the file as --labeled too."
        )
    notes = [*left_out, *run.target.source.notes, *screened.notes, *ranked.notes]
    return Ranking(np.array([one.id for one in queue]), lines, ranked.selector, notes, run.taken, run.encoders)
