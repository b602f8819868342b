"""<Number> and <Rating>."""

from dataclasses import dataclass
from decimal import Decimal
from typing import Any

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.controls.base import Control, Tag
from labelsift_connectors.labels import of_number


@dataclass(frozen=True, kw_only=True)
class Number(Control):
    low: float | None
    high: float | None
    step: float | None

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        found = {number(value.get(self.type)) for value in values}
        return of_number(only) if len(found) == 1 and (only := found.pop()) is not None else None

    def is_unchanged(self, answer: str, label: str) -> bool:
        return label in (answer, self.label_of(self.values_of(answer), None))

    def sample_answers(self) -> list[str]:
        return ["1"]

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        """The nearest number that the editor accepts: within the bounds, and a whole count of steps from the lower."""
        found = float(answer) if self.low is None else max(float(answer), self.low)
        found = found if self.high is None else min(found, self.high)
        if self.type == "rating":
            found = round(found)
        elif self.step:
            start, step = Decimal(str(self.low or 0)), Decimal(str(self.step))
            nearest = start + round((Decimal(str(found)) - start) / step) * step
            found = float(nearest - step if self.high is not None and float(nearest) > self.high else nearest)
        return [{self.type: found}]


def parse(tag: Tag) -> Control | str:
    own = tag.node.attributes
    bounds = ("1", own.get("maxrating", "5")) if tag.node.type == "rating" else (own.get("min"), own.get("max"))
    low, high = map(number, bounds)
    return Number(**tag.control("numbers"), low=low, high=high, step=abs(number(own.get("step")) or 0) or None)
