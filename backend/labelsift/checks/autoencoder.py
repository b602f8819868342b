"""Assertions on a model's layers, as in SaneDL (Lu et al., "Data Sanity Check for Deep Learning Systems via Learnt
Assertions"). An autoencoder for each layer learns what activations look like; the model itself is only read."""

from typing import Literal

import numpy as np
from pydantic import Field

from labelsift import compute
from labelsift.checks.base import CalibratedCheck, CheckOptions, Reading
from labelsift.compute.vectors import at_most, unit
from labelsift.core import Array
from labelsift.outputs import Outputs, Tasks, declare
from labelsift.outputs.with_copies import original_rows

TRAINED_ON = 10_000
FOLDS = 3


class AutoencoderOptions(CheckOptions):
    assertion: Literal["strict", "summed"] = Field(
        "summed", description="Judge a task by its worst layer, or by all layers together."
    )
    threshold: Literal["budget", "paper"] = Field(
        "budget", description="`paper` flags above `delta` times the mean training loss, whatever that costs."
    )
    delta: float = Field(3.0, gt=1, le=100, description="For the paper's threshold.")
    directions: bool = Field(
        True, description="Scale activations to length one. The paper does not, and so misses junk that excites little."
    )
    encoder: bool = Field(True, description="Beside your model's layers, also watch the encoder's embeddings.")


def loss_ratios(outputs: Outputs, options: AutoencoderOptions) -> Array:
    """`outputs.judged` × layers: each loss over that layer's mean training loss."""
    beside = options.encoder and outputs.own_model

    def watched(tasks: Tasks) -> list[Array]:
        layers = tasks.layers
        if beside and not np.array_equal(layers[-1], tasks.embeddings):
            layers = [*layers, tasks.embeddings]
        return [unit(layer) for layer in layers] if options.directions else layers

    def measure(tasks: Tasks) -> Array:
        """Where no task is held out, those of each fold are judged by autoencoders that learned from the others."""
        fit = outputs.basis.fit
        if not outputs.basis.leaves_one_out:
            return learn_and_judge(fit, tasks)
        folds = np.arange(len(fit)) % FOLDS
        fold_of = dict(zip(fit.rows.tolist(), folds.tolist(), strict=True))
        own = np.array([fold_of.get(row, 0) for row in original_rows(tasks.rows).tolist()])
        parts = [learn_and_judge(fit.take(folds != fold), tasks.take(own == fold)) for fold in np.unique(own)]
        return np.asarray(np.concatenate(parts)[np.argsort(np.argsort(own, kind="stable"))])

    def learn_and_judge(fit: Tasks, tasks: Tasks) -> Array:
        layers = watched(fit.take(at_most(len(fit), TRAINED_ON, outputs.seed)))
        coders = [compute.autoencoder.fit(layer, seed=outputs.seed, device=outputs.device) for layer in layers]
        ratios = []
        for block in tasks.blocks():
            pairs = zip(coders, watched(block), strict=True)
            ratios.append(np.column_stack([compute.autoencoder.losses(*pair, outputs.device) for pair in pairs]))
        return np.asarray(np.concatenate(ratios).clip(1e-6, 1e30))

    sources: list[Literal["layers", "embeddings"]] = ["layers", "embeddings"] if beside else ["layers"]
    return outputs.recall("autoencoder", (options.directions, beside), measure, of=sources)


@declare(CalibratedCheck, ("layers",), AutoencoderOptions)
def autoencoder(outputs: Outputs, options: AutoencoderOptions) -> Reading:
    """A task that the model's inner layers find far less familiar than labelled tasks."""
    layers = loss_ratios(outputs, options)
    ratios = layers.max(1) if options.assertion == "strict" else layers.mean(1)
    return Reading(
        np.log(ratios),
        lambda row: f"the model finds it {ratios[row]:.1f} times as unfamiliar as a labelled task",
        float(np.log(options.delta)) if options.threshold == "paper" else None,
    )
