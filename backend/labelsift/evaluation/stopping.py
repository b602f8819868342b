"""When to stop labelling. Audit sets are small, so the share of predictions that still change counts too."""

import numpy as np

from labelsift.core import Array
from labelsift.evaluation.intervals import share
from labelsift.evaluation.report import Figure, Stopping

SETTLED = 0.04  # a model cannot have gained more than the share of its answers that changed
FLAT = 0.01
FEWEST = 30


def stretch(labels: int) -> int:
    """How many of the latest labels count as recent. Gains shrink as labels grow, so the stretch grows with them."""
    return max(100, labels // 4)


def advise(
    quality: Figure | None, target: float | None, recent: Figure | None, changed: Array | None, labels: int
) -> Stopping:
    """`recent` is the gain from the last `labels` labels, and `changed` marks the answers that they changed."""
    moved = None if changed is None else Figure.of("changed", share(changed.astype(float), np.ones(len(changed))))
    per_100 = recent.scaled(100 / labels) if recent and labels else None
    facts = f" The last {labels:,} labels changed {moved.level()} of predictions" if moved else ""
    facts += f", for a gain of {per_100.change()} per 100 labels." if per_100 else facts and "."
    result = Stopping(verdict="can't tell yet", message="", gain_per_100=per_100, changed=moved, labels=labels)
    reached = quality and target is not None and (quality.low >= target if quality.is_share else quality.high <= target)
    flat = recent and recent.is_share and recent.high < FLAT and recent.low > -SETTLED
    if reached and quality and quality.n >= FEWEST:
        result.verdict, head = "target reached", f"The target is reached: {quality.title} is {quality.level()}."
    elif recent and recent.low > 0:
        result.verdict, head = "improving", "Labels are still improving the model."
    elif flat or (moved and moved.high < SETTLED):
        result.verdict, head = "flattened", "The gain has flattened; more labels will buy little."
    else:
        head = "Can't tell yet whether more labels will help."
    result.message = head + facts
    return result
