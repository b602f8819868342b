"""The part of a stand-alone model that depends on the kind: our heads, written again with torch."""

from typing import Any, ClassVar

import numpy as np
import torch

from labelsift.compute import ensemble
from labelsift.compute.shares import weighed_shares
from labelsift.core import Array
from labelsift.kinds.classes.model import HeadModel
from labelsift.kinds.multi_label.model import SetHead
from labelsift.kinds.numbers.model import Oracle
from labelsift.models.base import Model
from labelsift.models.landmarks import FLOOR, OVERLAP


class Top:
    """Turns embeddings into the output of the ONNX file."""

    output: ClassVar[str]
    code: ClassVar[str]
    """The file in `card_code` that defines `predict`."""
    in_words: ClassVar[str]

    def __init__(self, model: Any) -> None:
        self.model = model

    @property
    def settings(self) -> dict[str, Any]:
        """What `predict` needs."""
        return {"classes": self.model.classes}

    def __call__(self, embeddings: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError

    def gap(self, outputs: Array) -> float:
        """How far these are from the model's own for the rows of its corpus, as a share of their range."""
        raise NotImplementedError

    def _logits(self, embeddings: torch.Tensor) -> torch.Tensor:
        head = self.model.head
        return _centred(embeddings, head.centre) @ _tensor(head.weight.T) + _tensor(head.bias)

    def _shares(self, embeddings: torch.Tensor) -> torch.Tensor:
        features, landmarks = _centred(embeddings, self.model.head.centre), self.model.landmarks
        return weighed_shares(features, _tensor(landmarks.places), _tensor(landmarks.shares))


class OneClass(Top):
    output, code = "probabilities", "one_class.txt"
    in_words = "tasks × classes, in the order of `classes` in `preprocessing.json`. Each row adds up to one."

    def __call__(self, embeddings: torch.Tensor) -> torch.Tensor:
        logits = self._logits(embeddings)
        if landmarks := self.model.landmarks:
            shares = self._shares(embeddings)
            logits = (1 - OVERLAP * landmarks.weight) * logits + landmarks.weight * (shares + FLOOR).log()
        return logits.softmax(1)

    def gap(self, outputs: Array) -> float:
        return float(abs(outputs - self.model.probs(np.arange(len(outputs)))).max())


class AnyClasses(Top):
    output, code = "probabilities", "any_classes.txt"
    in_words = (
        "tasks × classes, in the order of `classes` in `preprocessing.json`. A class applies above the `threshold` "
        "that is given there, if it is among the `most` likeliest."
    )

    @property
    def settings(self) -> dict[str, Any]:
        most = int(self.model.most) or len(self.model.classes)
        return super().settings | {"threshold": self.model.threshold, "most": most, "single": self.model.single}

    def __call__(self, embeddings: torch.Tensor) -> torch.Tensor:
        """As `Units.chances`, and then `SetHead.chances`."""
        logits, (none, one) = self._logits(embeddings), np.expm1(self.model.head.sizes).tolist()
        total = torch.nn.functional.softplus(logits).sum(1, keepdim=True)
        alone = (logits - total).exp()
        own = (logits.sigmoid() + one * alone) / (1 + none * (-total).exp() + one * alone.sum(1, keepdim=True))
        if landmarks := self.model.landmarks:
            own = own + _tensor(landmarks.weight) * (self._shares(embeddings) - own)
        return torch.clamp(own, 0, 1)

    def gap(self, outputs: Array) -> float:
        return float(abs(outputs - self.model.chances(np.arange(len(outputs)))).max())


class Number(Top):
    output, code = "estimates", "number.txt"
    in_words = (
        "tasks × 2: the number, and the error to expect in it. An answer is rounded to the second digit of that error, "
        "so its last digit may differ from labelsift's."
    )

    @property
    def settings(self) -> dict[str, Any]:
        return {"usual_error": float(self.model.stored["usual"][0])}

    def __call__(self, embeddings: torch.Tensor) -> torch.Tensor:
        stored = self.model.stored
        state = 4 * _centred(embeddings, stored["centre"])
        for layer in range(ensemble.DEPTH + 1):
            state = state @ _tensor(stored[f"weight{layer}"]) + _tensor(stored[f"bias{layer}"])
            state = torch.nn.functional.leaky_relu(state) if layer < ensemble.DEPTH else state
        values, errors, half = state[..., 0], state[..., 1], ensemble.MEMBERS // 2
        middle = values.sort(0).values[ensemble.MEMBERS - half - 1 : half + 1].mean(0).clamp(0, 1)
        reach = errors.mean(0).clamp(-12, 0).exp() + (values - values.mean(0)).square().mean(0).sqrt()
        spread = (self._decoded(middle + reach) - self._decoded(middle - reach)) / 2
        least = 1e-9 * max(float(abs(self._knots).max()), 1e-9)
        return torch.stack([float(self._knots[0]) + self._decoded(middle), spread + least], 1)

    def gap(self, outputs: Array) -> float:
        own = self.model.expectations(np.arange(len(outputs)))[:, :2] / [1, self.model.stored["factor"][0]]
        return float(abs(outputs - own).max() / np.ptp(self._knots))

    @property
    def _knots(self) -> Array:
        return np.asarray((knots := self.model.stored["output"])[~np.isnan(knots)])

    def _decoded(self, encoded: torch.Tensor) -> torch.Tensor:
        """`defuzzify` as a sum of ramps, counted from the first knot."""
        steps = np.diff(self._knots)
        return (encoded[:, None] * len(steps) - _tensor(np.arange(len(steps)))).clamp(0, 1) @ _tensor(steps)


def _tensor(values: Array) -> torch.Tensor:
    return torch.tensor(values, dtype=torch.float32)


def _centred(embeddings: torch.Tensor, centre: Array) -> torch.Tensor:
    return torch.nn.functional.normalize(embeddings - _tensor(centre))


TOPS: dict[type[Model], type[Top]] = {HeadModel: OneClass, SetHead: AnyClasses, Oracle: Number}
