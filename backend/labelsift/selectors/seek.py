"""Put first the tasks that are likeliest to be of some classes, varied among themselves."""

from dataclasses import replace
from functools import partial

import numpy as np
from pydantic import Field, field_validator

from labelsift.compute.vectors import unit
from labelsift.core import Array, Options, listed
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors import coverage
from labelsift.selectors.base import Selector
from labelsift.selectors.class_chances import centre_of, class_chances
from labelsift.selectors.class_names import named_classes

CANDIDATES = 1000
REPEAT, REPEAT_SHARPNESS = 0.75, 8.0  # a copy of an earlier pick loses this share of its value, and a like task less
PLAUSIBLE = 0.05  # a lower chance than this is what any task has


class SeekOptions(Options):
    classes: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        max_length=5000,
        description="The classes to find, with commas between; else the one with the fewest labels.",
    )

    @field_validator("classes", mode="before")
    @classmethod
    def _as_one_text(cls, names: object) -> object:
        return ",".join(map(str, names)) if isinstance(names, list | tuple) else names


def _chances(outputs: Outputs, options: SeekOptions, centre: Array, *, by_model: bool = True) -> dict[str, Array]:
    of = partial(class_chances, outputs, centre=centre, by_model=by_model)
    if names := named_classes(options.classes, outputs.classes):
        return of(names)
    counts = outputs.members(outputs.known.labels).sum(0)
    scarcest = np.argsort(counts, kind="stable").tolist() if len(outputs.classes) > 1 else []
    return next(filter(None, (of([outputs.classes[n]]) for n in scarcest)), {})


def _may_be_sought(outputs: Outputs, options: SeekOptions) -> Array:
    """Models can be sure of junk, so this goes by the examples and the name alone."""
    chances = _chances(outputs, options, centre_of(outputs), by_model=False).values()
    return np.asarray(np.max([np.zeros(len(outputs.pool)), *chances], axis=0) >= PLAUSIBLE)


@declare(Selector, SeekOptions, needs=("embeddings", "class_names"), learns=True, wants=_may_be_sought)
def seek(outputs: Outputs, options: SeekOptions) -> Scores:
    """More of a rare class: the tasks likeliest to be of the `classes` that you name."""
    centre, names = centre_of(outputs), named_classes(options.classes, outputs.classes)
    chances = _chances(outputs, options, centre)
    notes = _notes(outputs, names, list(chances))
    rankings = [_varied(outputs, values, centre) for values in chances.values()]
    if not chances or len(chances) < len(names):
        spread = coverage.coverage.score(outputs, coverage.CoverageOptions())
        if not chances:
            return replace(spread, notes=notes)
        rankings.append(np.argsort(-spread.values, kind="stable"))

    # The classes take turns, and a task keeps its earliest place.
    turns = np.argsort(rankings, axis=1) * len(rankings) + np.arange(len(rankings))[:, None]
    whose, sought = turns.argmin(0), list(chances)

    def reason(row: int) -> str:
        if whose[row] == len(sought):
            return spread.reason(row)
        name = sought[whose[row]]
        return f"may be {name[:100]}" if chances[name][row] >= PLAUSIBLE else f"unlikely to be {name[:100]}"

    return Scores(1 - turns.min(0) / turns.size, reason, notes)


def _varied(outputs: Outputs, values: Array, centre: Array) -> Array:
    """Positions in the pool by value, where a task loses some of its value for being like one ahead of it."""
    order = np.argsort(-values, kind="stable")
    head = order[: min(CANDIDATES, int((values > 0).sum()))]
    vectors = unit(outputs.pool.take(head).embeddings, centre)
    kept = 1 - REPEAT * np.exp(REPEAT_SHARPNESS * (vectors @ vectors.T - 1))
    worth, picks = values[head], []
    for _ in head:
        picks.append(pick := int(worth.argmax()))
        worth = np.minimum(worth, values[head] * kept[pick])
        worth[pick] = -np.inf
    return np.concatenate([head[picks], order[len(head) :]])


def _notes(outputs: Outputs, names: list[str], sought: list[str]) -> tuple[str, ...]:
    notes = []
    if not names and sought:
        notes.append(f"No classes are named, so seek looks for {sought[0]}, which has few labels.")
    elif not names:
        notes.append("No classes are named, and there are no labels to choose one by, so seek covers the pool.")
    if outputs.classes and (new := [name for name in sought if name not in outputs.classes]):
        notes.append(f"Only the name tells what to seek for {listed(new)}. The classes are: {listed(outputs.classes)}.")
    if unknown := [name for name in names if name not in sought]:
        notes.append(
            f"Nothing tells what {listed(unknown)} looks like: no label has it, and the name says nothing to the "
            "encoder. Label one example. Until then, seek covers the pool to come upon one."
        )
    return tuple(notes)
