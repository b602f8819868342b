"""Find junk that an annotator has labelled and should have skipped. Among the labels, it would excuse its like."""

import numpy as np

from labelsift import compute
from labelsift.checks.groups import LEAD
from labelsift.checks.surroundings import SAMPLE, crowd_size
from labelsift.compute.vectors import at_most, unit
from labelsift.core import NO_ROWS, Array
from labelsift.outputs import Outputs

MATES = 3  # a picture is compared with so many others of its class. One of a rarer class may well look like no other
UNLIKE = 0.65  # of the usual likeness to those. A mere new style of a class has more


def strays(outputs: Outputs, false_alarms: float) -> Array:
    """The rows of labelled pictures that are unlike their class, and lie in a crowd that too few labels vouch for."""
    if not ("probs" in outputs.offers and outputs.basis.leaves_one_out and false_alarms > 0):
        return NO_ROWS
    known, pool = outputs.basis.fit, outputs.pool.take(at_most(len(outputs.pool), SAMPLE, outputs.seed))
    vectors, crowd = unit(known.embeddings), int(crowd_size(len(pool), len(known), false_alarms))
    cosines, same = vectors @ vectors.T, known.labels[:, None] == known.labels
    if crowd > len(pool) or not len(judged := np.flatnonzero(same.sum(1) > MATES)):
        return NO_ROWS
    likeness = np.sort(np.where(same, cosines, -1)[judged], axis=1)[:, -MATES - 1 : -1].mean(1)
    if not len(odd := judged[likeness < UNLIKE * np.median(likeness)]):
        return NO_ROWS
    rim = compute.nearest(vectors[odd], unit(pool.embeddings), crowd, device=outputs.device)[0][:, -1:]
    lead = (cosines[odd] >= rim).sum(1)
    if skipped := outputs.skipped:
        lead -= (vectors[odd] @ unit(skipped.take(np.arange(len(skipped))[-SAMPLE:]).embeddings).T >= rim).sum(1)
    return np.asarray(known.rows[odd[lead < LEAD]])
