"""The projects that the demo can show."""

from collections.abc import Callable
from typing import NamedTuple

from labelsift.demo import digits, inbox


class Sample(NamedTuple):
    title: str
    label_config: str
    field: str
    tasks: Callable[[], list[tuple[str, str | None]]]
    """Each task's value for `field`, and its label. Junk has none."""


SAMPLES = {
    "inbox": Sample("A shop's inbox (made up)", inbox.LABEL_CONFIG, "message", inbox.sample_messages),
    "digits": Sample("Digits", digits.LABEL_CONFIG, "image", digits.sample_images),
}
