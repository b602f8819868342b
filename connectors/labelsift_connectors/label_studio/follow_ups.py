"""Follow-ups: controls that `visibleWhen` shows only after certain choices in other controls."""

from collections.abc import Collection, Mapping, Sequence, Sized

from labelsift_connectors.label_studio.controls.base import Control

_CHOOSING = ("choices", "taxonomy")


class FollowUps:
    """Tells which of some controls the editor asks, from the answers to them.

    A condition that these answers cannot decide, such as one on a control that is not among them, is taken to hold.
    """

    def __init__(self, controls: Sequence[Control], unanswered: Collection[str] = ()) -> None:
        """`unanswered` are targets that will have no answers."""
        self.controls = controls
        names = {one.name for one in controls if one.type in _CHOOSING and one.target not in unanswered}
        self._conditions = {
            one.target: [own for own in one.conditions if own.when != "region-selected" and own.control in names]
            for one in controls
        }
        if all(self._conditions.values()):  # each waits for another
            self._conditions = {target: [] for target in self._conditions}
        deciding = {own.control for conditions in self._conditions.values() for own in conditions}
        self.deciding = [one for one in controls if one.name in deciding]
        self.always_asked = tuple(target for target, own in self._conditions.items() if not own)
        self.undecided = [one for one in controls if len(one.conditions) > len(self._conditions[one.target])]
        """Those that the editor may hide where they count as asked."""
        self._asked: dict[tuple[str | None, ...], tuple[str, ...]] = {}

    def in_order(self) -> list[str]:
        """The targets, each after those that decide whether it is asked, unless they wait for each other."""
        waiting, found = {one.name: one.target for one in self.controls}, list[str]()
        while waiting:
            free = (
                name for name, one in waiting.items() if all(c.control not in waiting for c in self._conditions[one])
            )
            found.append(waiting.pop(next(free, next(iter(waiting)))))
        return found

    def outvoted(self, votes: Mapping[str, Sized], labels: Mapping[str, str | None]) -> set[str]:
        """The targets that a task's agreed `labels` hide, where several voted on that. A tie decides nothing."""
        voted = {one.target: count for one in self.deciding if (count := len(votes.get(one.target, ())))}
        agreed = {target: label for target in voted if (label := labels.get(target)) is not None}
        if max(voted.values(), default=0) < 2 or len(agreed) < len(voted):
            return set()
        return self._conditions.keys() - self.asked(agreed)

    def asked(self, answers: Mapping[str, str]) -> tuple[str, ...]:
        """The targets that an annotator is asked who gives these answers. One to a hidden control has no effect."""
        if (key := tuple(answers.get(one.target) for one in self.deciding)) not in self._asked:
            asked = self.always_asked
            for _ in self.deciding:  # each round settles one more level
                shown = (one for one in self.deciding if one.target in asked)
                items = [item for one in shown for item in one.result_of(answers.get(one.target))]
                asked = tuple(name for name, own in self._conditions.items() if all(one.holds(items) for one in own))
            self._asked[key] = asked
        return self._asked[key]
