"""A learned test oracle for numbers: Monsefi et al., "Performing Software Test Oracle Based on Deep Neural Network
with Fuzzy Inference System". Suspect outputs come first, then tasks without an output, then outputs that pass."""

import numpy as np
from pydantic import Field

from labelsift.core import Options
from labelsift.outputs import Outputs, Scores, declare
from labelsift.selectors.base import Selector


class OracleOptions(Options):
    threshold: float | None = Field(
        None,
        gt=0,
        description="An output further than this from the oracle's is suspect; else it is set for each task.",
    )


@declare(Selector, OracleOptions, needs=("model", "numbers"))
def oracle(outputs: Outputs, options: OracleOptions) -> Scores:
    """Numbers: outputs that disagree with what the labels predict, or else the least certain tasks."""
    expected, tolerance, given = outputs.pool.expectations.T
    if outputs.predictions is not None:  # a pre-label is the output under test, where no field holds one
        given = np.where(np.isnan(given), outputs.predictions.answers[outputs.pool.rows].astype(float), given)
    limit = tolerance if options.threshold is None else np.full(len(expected), options.threshold)
    gaps, doubt = abs(given - expected) / limit, outputs.pool.doubt
    values = np.where(np.isnan(given), doubt, np.where(gaps > 1, 1 + np.log1p(gaps), gaps - 1))

    def reason(row: int) -> str:
        oracle = f"the oracle expects {expected[row]:.6g} ± {limit[row]:.3g}"
        if np.isnan(given[row]):
            return oracle
        return f"{'suspect' if gaps[row] > 1 else 'passes'}: the output is {given[row]:.6g}, and {oracle}"

    return Scores(values, reason)
