"""Say what was taken from a set of tasks, so that its owner sees a wrong column or a misspelt class."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import get_close_matches
from itertools import islice
from numbers import Integral

from labelsift.core.errors import listed
from labelsift.kinds import Kind
from labelsift.pipeline.readable import ReadableData
from labelsift_connectors.files import Data

LISTED = 30  # classes
SLIPS = 5


def summary(file: ReadableData, kind: type[Kind] | None) -> list[str]:
    """`kind` is None if the set's labels are not used."""
    data, unread = file.data, f" ({len(file.unreadable):,} unreadable)" if file.unreadable else ""
    taken = data.origin.taken if data.origin else {}
    parts = [f"{len(data):,} tasks{unread}"]
    parts += [f"{role} {', '.join(f'`{name}`' for name in names)}" for role, names in taken.items()]
    if kind is None:
        return [f"{data.name}: {'; '.join(parts)}.", *data.notes]
    labels = [label for label in kind.labels_in(data) if label is not None]
    counts = Counter[str]()
    for label, count in Counter(labels).items():
        counts.update(dict.fromkeys(kind.classes_in([label]), count))
    parts.append(f"{len(labels):,} labels of the kind `{kind.name}`")
    if counts:
        parts.append("classes " + listed([f"{name} ({count:,})" for name, count in counts.most_common()], LISTED))
    slips = (
        f"In {data.name}, the class {rare!r} may be a slip for {usual!r}. It is taken as a class of its own."
        for rare, usual in islice(_slips(counts), SLIPS)
    )
    return [f"{data.name}: {'; '.join(parts)}.", *slips, *_negatives(data, kind), *data.notes]


def _negatives(data: Data, kind: type[Kind]) -> Iterator[str]:
    """A scale such as −1, 0, 1 would lose its lower end."""
    numbers = {label for label in ([] if data.labels is None else data.labels) if isinstance(label, Integral)}
    if kind.of_class("") is not None and numbers and min(map(int, numbers)) == -max(map(int, numbers)) < 0:
        yield f"In {data.name}, a negative number is no label. If it is a class, give the labels as strings."


def _slips(counts: Counter[str]) -> Iterator[tuple[str, str]]:
    """Rare classes that are spelt nearly as a much commoner one is, and differ in more than a number."""
    for rare, count in counts.most_common()[: -LISTED - 1 : -1]:
        commoner = [name for name, often in counts.items() if often >= 3 * count and count <= max(often / 10, 1)]
        spelt = {name.casefold(): name for name in commoner}
        for usual in map(spelt.__getitem__, get_close_matches(rare.casefold(), spelt, 1, 0.75)):
            if re.sub(r"\d", "", rare) != re.sub(r"\d", "", usual) and len(rare) > 1:
                yield rare, usual
