"""Screen: run the noise checks in front of any selector."""

import math
from collections.abc import Collection
from dataclasses import dataclass, field, replace

import numpy as np

from labelsift.checks import CALIBRATED, NOTHING, RULES
from labelsift.checks.base import CalibratedCheck, Flag, Rule
from labelsift.checks.budget import allowed_alarms, over_budget
from labelsift.checks.groups import judge_groups
from labelsift.checks.odd_pictures import odd_pictures
from labelsift.checks.strays import strays
from labelsift.compute.vectors import at_most, unit
from labelsift.core import NO_ROWS, Array
from labelsift.options import RankOptions
from labelsift.outputs import ENOUGH, ENOUGH_PICTURES, Outputs

MOST = 0.6  # a check that flags more of a pool than this has misjudged what the project is about
FEW = 20  # in a smaller pool, a share says nothing


@dataclass
class Screened:
    """By position in the pool."""

    flags: dict[int, Flag] = field(default_factory=dict)
    probes: dict[int, int] = field(default_factory=dict)
    """Flagged tasks that go first, each for a group of this size that may be a new class."""
    notes: list[str] = field(default_factory=list)

    def kept(self, count: int) -> Array:
        mask = np.ones(count, bool)
        mask[[*self.flags, *self.probes]] = False
        return np.flatnonzero(mask)


def screen(outputs: Outputs, options: RankOptions, released: Collection[int] = ()) -> Screened:
    """`released` are rows that an admin has let through."""
    found = Screened()
    if not options.screen or not len(outputs.pool):
        return found
    spent = _apply_rules(outputs, options, found, [rule for rule in RULES if _runs(rule, outputs, options)])
    gauges = _ready([gauge for gauge in CALIBRATED if _runs(gauge, outputs, options)], outputs, found)
    if gauges and len(kept := found.kept(len(outputs.pool))):
        _apply_gauges(outputs.as_checked().within(kept), options, found, kept, gauges, options.false_alarms - spent)
        _spare_wanted(outputs, options, found, {gauge.name for gauge in gauges if gauge.novelty})
    for position in np.flatnonzero(np.isin(outputs.pool.rows, list(released))).tolist():
        found.flags.pop(position, None)
        found.probes.pop(position, None)
    return found


def screen_audit(outputs: Outputs, options: RankOptions) -> dict[int, Flag]:
    """Only what cannot bias an estimate: tasks with nothing in them, and further exact copies."""
    found = Screened()
    rules = [
        rule
        for rule in RULES
        if rule.name == "duplicate" or (rule.name in NOTHING and options.screen and _runs(rule, outputs, options))
    ]
    _apply_rules(outputs, options, found, rules, calibrated=False)
    return found.flags


def with_neighbours(outputs: Outputs, flags: dict[int, Flag]) -> dict[int, Flag]:
    """The flags, each pointing to a task to show beside it."""
    from labelsift.compute.neighbours import nearest

    lacking = np.array([position for position, flag in flags.items() if flag.like is None], int)
    if not len(lacking) or not len(outputs.labelled) or "embeddings" not in outputs.offers:
        return flags
    known = outputs.labelled.take(at_most(len(outputs.labelled), 5000, outputs.seed))
    _, rows = nearest(unit(outputs.pool.take(lacking).embeddings), unit(known.embeddings), 1, device=outputs.device)
    pairs = zip(lacking.tolist(), known.rows[rows[:, 0]].tolist(), strict=True)
    return flags | {position: flags[position]._replace(like=row) for position, row in pairs}


def _spare_wanted(outputs: Outputs, options: RankOptions, found: Screened, novel: set[str]) -> None:
    """A rare class is unlike the labelled tasks too. So what the selector looks for loses a flag of the `novel` checks.

    No probes go ahead of those tasks either, since the admin has said what to look for.
    """
    selector = options.chosen()
    if selector.wants is None:
        return
    found.probes = {}
    if odd := [position for position, flag in found.flags.items() if flag.name in novel]:
        reached = np.flatnonzero(outputs.reach(outputs.pool.rows))
        wanted = selector.wants(outputs.within(reached), options.of(selector.name, selector.options))
        for position in np.intersect1d(odd, reached[wanted]).tolist():
            del found.flags[position]


def _runs(check: Rule | CalibratedCheck, outputs: Outputs, options: RankOptions) -> bool:
    served = any(set(check.needs) <= one.offers for one in (outputs, *outputs.inputs.values()))
    return served and options.of(check.name, check.options).enabled


def _ready(gauges: list[CalibratedCheck], outputs: Outputs, found: Screened) -> list[CalibratedCheck]:
    """Those that have enough labels. A note says what the others wait for."""
    count, pictures = len(outputs.known), "images" in outputs.offers
    needed = {gauge.name: ENOUGH_PICTURES if gauge.early and pictures else ENOUGH for gauge in gauges}
    for labels in sorted({labels for labels in needed.values() if count < labels}):
        names = ", ".join(name for name in needed if needed[name] == labels)
        found.notes.append(f"The checks {names} wait for {labels} training labels; there are {count}.")
    return [gauge for gauge in gauges if count >= needed[gauge.name]]


def _apply_rules(
    outputs: Outputs, options: RankOptions, found: Screened, rules: list[Rule], *, calibrated: bool = True
) -> float:
    """Returns the share of held-out labelled tasks that they flag, which comes out of the budget."""
    held = outputs.basis.held if calibrated and len(outputs.known) >= ENOUGH else None
    alarms: set[int] = set()
    for rule in rules:
        if not len(kept := found.kept(len(outputs.pool))):
            break
        flags = rule.find(outputs.within(kept))
        wrong = rule.find(replace(outputs, pool=held)) if rule.alone and held else {}
        if held and len(wrong) > max(options.false_alarms * len(held), 2):
            found.notes.append(f"The check {rule.name} is off: people have labelled many tasks that it would flag.")
        elif len(flags) > max(MOST * len(outputs.pool), FEW) and _may_misjudge(rule, outputs, len(kept) - len(flags)):
            found.notes.append(f"The check {rule.name} is off: it would flag most of the pool.")
        else:
            found.flags |= {int(kept[position]): flag for position, flag in flags.items()}
            alarms |= set(wrong)
    return len(alarms) / len(held) if held else 0.0


def _may_misjudge(rule: Rule, outputs: Outputs, left: int) -> bool:
    """Where nearly all texts differ only in their numbers, as lines of a log do, the numbers are what they say."""
    if rule.name == "near-duplicate" and "texts" in outputs.offers and left <= FEW:
        known, nobody = outputs.known, outputs.known.take(NO_ROWS)
        copies = rule.find(replace(outputs, pool=known, labelled=nobody, reference=nobody, skipped=None))
        return left + len(known) - len(copies) <= FEW
    return rule.alone and rule.name not in NOTHING


def _apply_gauges(
    outputs: Outputs,
    options: RankOptions,
    found: Screened,
    kept: Array,
    gauges: list[CalibratedCheck],
    false_alarms: float,
) -> None:
    outputs = replace(outputs, strays=frozenset(strays(outputs, false_alarms).tolist()))
    judged = outputs.with_changed_copies() if false_alarms > 0 else outputs
    readings = {gauge.name: gauge.read(judged, options.of(gauge.name, gauge.options)) for gauge in gauges}
    if "images" in outputs.offers:
        junk = sum(flag.like is None for flag in found.flags.values())  # copies point to their originals
        flags = odd_pictures(judged, readings, size=len(kept), false_alarms=false_alarms, junk=junk)
    else:
        flags = over_budget(readings, held=len(outputs.basis.held), false_alarms=false_alarms)
        if options.false_alarms and not allowed_alarms(len(outputs.basis.held), false_alarms):
            needed = math.ceil(3 / max(false_alarms, options.false_alarms / 2))
            found.notes.append(
                f"Checks against the labels wait for about {needed:,} labels, to keep within false_alarms."
            )
    if len(flags) > max(MOST * len(kept), FEW) and all(reading.limit is None for reading in readings.values()):
        found.notes.append(
            f"{len(flags) / len(kept):.0%} of the pool is unlike the labelled tasks, so that is not taken for noise."
        )
        return
    novel = {gauge.name for gauge in gauges if gauge.novelty}
    if "embeddings" in outputs.offers:
        verdicts = judge_groups(outputs, np.array([row for row, flag in flags.items() if flag.name in novel], int))
        for position in (*verdicts.released, *verdicts.probes):
            del flags[position]
        found.probes = {int(kept[position]): size for position, size in verdicts.probes.items()}
    found.flags |= {int(kept[position]): flag for position, flag in flags.items()}
