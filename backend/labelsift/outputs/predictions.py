"""What another model said of a project's tasks. It is then the model under test."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from labelsift.core import Array


@dataclass(frozen=True, eq=False)
class Predictions:
    """The arrays have an entry for each row of the corpus, so index them with the `rows` of some `Tasks`."""

    given: Array
    """Whether the task has one."""
    answers: Array
    """Strings, in the form of labels; None where there is none."""
    strays: Array
    """Whether it chooses what is none of the project's classes, and so is surely wrong."""
    scores: Array
    """On any scale, and higher if surer; NaN where there is none."""
    members: Callable[[Sequence[str]], Array]
    """Tasks × classes: whether an answer or a label holds that class."""
    credit: Callable[[Sequence[str], Sequence[str]], Array]
    """How far two lists of answers or labels agree: 1 if wholly."""
    names: Callable[[Array], list[str]]
    """Turns the codes of labels into labels."""

    @property
    def have_answers(self) -> bool:
        """Those of an ordered control have only scores."""
        return bool(self.answered.any())

    @cached_property
    def answered(self) -> Array:
        return np.array([answer is not None for answer in self.answers], bool)

    def tell_apart(self, rows: Array) -> bool:
        """Whether their scores differ among these rows."""
        scores = self.scores[rows]
        return len(np.unique(scores[~np.isnan(scores)])) > 1

    def doubt(self, rows: Array) -> Array:
        """From 0 to 1, by the order of the scores among these rows. A task without a score is in the middle."""
        from scipy.stats import rankdata

        scores, doubt = self.scores[rows], np.full(len(rows), 0.5)
        scored = ~np.isnan(scores)
        doubt[scored] = (rankdata(-scores[scored]) - 0.5) / max(scored.sum(), 1)
        return doubt

    def by_id(self, rows: Array, ids: Array) -> dict[int, tuple[str, float | None]]:
        """The answers that there are, for rows which `ids` name. Scores are confidences only if all lie in 0 to 1."""
        shares = not ((self.scores < 0) | (self.scores > 1)).any()
        found = zip(ids.tolist(), self.answers[rows].tolist(), self.scores[rows].tolist(), strict=True)
        return {
            task: (answer, score if shares and not np.isnan(score) else None)
            for task, answer, score in found
            if answer is not None
        }

    def says(self, row: int, readable: Callable[[str], str]) -> str:
        answer, score = self.answers[row], self.scores.item(row)
        if not self.given[row]:
            return "it has no pre-label"
        if self.strays[row]:
            return "the pre-label is none of the project's classes"
        scored = "no score" if np.isnan(score) else f"the score {score:.3g}"
        return f"the pre-label {'has' if answer is None else f'says {readable(answer)[:100]}, with'} {scored}"

    @property
    def identity(self) -> tuple[object, ...]:
        """Changes when any prediction does."""
        return self.given.tobytes(), self.answers.tolist(), self.scores.tobytes()
