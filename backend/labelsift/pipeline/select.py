"""Select: rank the pool for each target, and merge those rankings into one."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from labelsift import selectors
from labelsift.checks.base import Flag
from labelsift.core import Array
from labelsift.core.ranking_csv import Line
from labelsift.models.base import Model
from labelsift.options import RankOptions
from labelsift.outputs import Outputs, Scores, everywhere
from labelsift.pipeline.dataset import Target
from labelsift.pipeline.screen import Screened
from labelsift.pipeline.seeking import ranking_targets
from labelsift.selectors.base import Selector, within_reach


class Placed(NamedTuple):
    """A task on its way into a ranking. The flag of one that no check stopped has a reason, but no name."""

    id: int
    flag: Flag
    score: float | None = None


@dataclass(frozen=True)
class Ranked:
    """Positions in the pool without the flagged ones, most urgent first, and their scores."""

    order: Array
    scores: Array
    reason: Callable[[int], str]
    """By place in `order`."""
    selector: str
    notes: list[str]
    not_asked: int = 0
    """So many at the end are unlikely to get a label for the target."""

    def placed(self, ids: Array) -> Iterator[Placed]:
        """`ids` name the tasks of the pool."""
        for n, (task, score) in enumerate(zip(ids[self.order].tolist(), self.scores.tolist(), strict=True)):
            yield Placed(task, Flag("", self.reason(n)), score)


def select(outputs: Mapping[Target, Outputs], screened: Screened, shares: Sequence[float] | None = None) -> Ranked:
    """`shares` say how many turns each target gets, against the others. Without them, all get as many."""
    share = dict(zip(outputs, shares or [1] * len(outputs), strict=True))
    rankings = {one: select_for(outputs[one], screened, options) for one, options in ranking_targets(outputs).items()}
    return _in_turns(rankings, [share[one] for one in rankings])


def select_for(outputs: Outputs, screened: Screened, options: RankOptions) -> Ranked:
    kept, probes = screened.kept(len(outputs.pool)), list(screened.probes)
    chosen = options.chosen(own_model=outputs.own_model or "prelabels" in outputs.offers)
    selector, notes = selectors.usable(chosen, outputs)
    keeps_to_asked = (
        _uses_model(selector, outputs) and not selector.wants
    )  # a rare class may be where it is not expected
    asked = (outputs.asked if keeps_to_asked else everywhere)(outputs.pool.rows[kept])
    kept, hidden = kept[asked], kept[~asked]
    scores = _scores(selector, outputs.within(kept), options)
    notes += scores.notes
    order = np.argsort(-scores.values, kind="stable")
    top, bottom = (scores.values.max(), scores.values.min()) if len(kept) else (0.0, 0.0)

    def reason(place: int) -> str:
        if place < len(probes):
            return (
                f"one of {screened.probes[probes[place]]} alike tasks that match no label: label it, or skip it if junk"
            )
        return scores.reason(order.item(n)) if (n := place - len(probes)) < len(order) else "it is likely to be hidden"

    first = top + max(abs(top), 1) * 1e-3 * np.arange(len(probes), 0, -1)
    values = np.concatenate([first, scores.values[order], np.full(len(hidden), bottom - 1)])
    ranking = np.concatenate([probes, kept[order], hidden]).astype(int)
    return Ranked(ranking, values, reason, selector.name, notes, len(hidden))


def _uses_model(selector: Selector, outputs: Outputs) -> bool:
    """One that needs no model, or tests pre-labels, ranks the whole pool, whatever our models make of it."""
    tests_theirs = selector.tests_prelabels and "prelabels" in outputs.offers
    return bool(selector.needs or selector.learns) and not tests_theirs


def _scores(selector: Selector, outputs: Outputs, options: RankOptions) -> Scores:
    score = partial(selectors.run, selector, options=options.of(selector.name, selector.options))
    return within_reach(score, outputs) if _uses_model(selector, outputs) else score(outputs)


def _in_turns(by_target: Mapping[Target, Ranked], shares: Sequence[float]) -> Ranked:
    """Each target's first task, then each one's second, and so on. A task keeps only its earliest place."""
    targets, rankings = list(by_target), list(by_target.values())
    if len(rankings) == 1:
        return rankings[0]
    tasks = np.column_stack([one.order for one in rankings])
    due = np.divide.outer(np.arange(1, len(tasks) + 1), shares)
    for n, one in enumerate(rankings):
        due[len(tasks) - one.not_asked :, n] = np.inf
    turns = np.argsort(due, axis=None, kind="stable")
    turns = turns[np.sort(np.unique(tasks.ravel()[turns], return_index=True)[1])]
    places, whose = np.divmod(turns, len(rankings))
    return Ranked(
        tasks[places, whose],
        1 - np.arange(len(turns)) / max(len(turns), 1),
        lambda n: f"for {targets[whose[n]].title}: {rankings[whose[n]].reason(places[n])}",
        ", ".join(dict.fromkeys(one.selector for one in rankings)),
        list(dict.fromkeys(note for one in rankings for note in one.notes)),
    )


def answers_by_id(model: Model, rows: Array, ids: Array) -> dict[int, tuple[str, float]]:
    """The answer and the confidence for each of the rows, which `ids` name; nothing before there is a model."""
    if "model" not in model.offers or not len(rows):
        return {}
    answers, confidences = model.answers(rows)
    return dict(zip(ids.tolist(), zip(map(model.shown, answers), confidences.tolist(), strict=True), strict=True))


def as_lines(
    queue: Iterable[Placed], answers: Mapping[int, tuple[str, float | None]], names: Sequence[int | str] | None = None
) -> list[Line]:
    """`names` stand in for the ids."""
    lines = []
    for rank, (task, flag, score) in enumerate(queue, 1):
        answer, confidence = answers.get(task, (None, None))
        name = task if names is None else names[task]
        lines.append(Line(rank, name, score or 0.0, answer, confidence, flag.name, flag.reason))
    return lines
