"""Rank tasks without Label Studio."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from labelsift import options as declared
from labelsift.core.ranking_csv import Line
from labelsift.core.settings import load_settings
from labelsift.core.types import Array, Progress, no_progress
from labelsift.kinds import require_suited
from labelsift.offline.file_run import kind_of, prepare_run
from labelsift.pipeline import ranking
from labelsift.pipeline.screen import screen
from labelsift_connectors.files import Data


@dataclass(frozen=True, eq=False)
class Ranking:
    """Iterate over it for the lines of the ranking CSV, most urgent first."""

    order: Array
    """Positions in the pool, most urgent first."""
    lines: list[Line]
    selector: str
    notes: list[str]
    """What had to wait or stand in, for want of labels."""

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
    file_run = prepare_run(
        {"pool": pool, "labeled": labeled, "reference": reference}, chosen, load_settings(), progress, pool_labels=False
    )
    part, rows = file_run.parts["pool"], file_run.rows["pool"]
    progress("train", 0, 0)
    model = file_run.train(file_run.rows["labeled"])
    outputs = file_run.outputs(model, rows, file_run.rows["labeled"], chosen.seed)
    progress("screen", 0, 0)
    screened = screen(outputs, chosen)
    progress("select", 0, 0)
    ranked = ranking.select(outputs, screened, chosen)

    said: dict[int, tuple[str, float]] = {}
    if "model" in model.offers:
        answers, confidences = model.answers(rows)
        said = dict(zip(part.positions.tolist(), zip(answers, confidences.tolist(), strict=True), strict=True))
    last = float(ranked.scores[-1]) - 1 if len(ranked.order) else 0.0
    entries = [
        (int(part.positions[row]), float(ranked.scores[n]), "", ranked.reason(n)) for n, row in enumerate(ranked.order)
    ]
    entries += [(int(part.positions[row]), last, flag.name, flag.reason) for row, flag in screened.flags.items()]
    entries += [(position, last, "unreadable", cause) for position, cause in part.unreadable.items()]
    ids = range(len(pool)) if pool.ids is None else pool.ids
    lines = []
    for place, (position, score, flag, reason) in enumerate(entries, 1):
        predicted, confidence = said.get(position, (None, None))
        lines.append(Line(place, ids[position], score, predicted, confidence, flag, reason))
    left_out = [
        f"{len(other.unreadable)} tasks of {other.data.name} cannot be read, and are left out."
        for other in file_run.parts.values()
        if other is not part and other.unreadable
    ]
    return Ranking(
        np.array([entry[0] for entry in entries]), lines, ranked.selector, [*left_out, *screened.notes, *ranked.notes]
    )
