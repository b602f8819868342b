"""The encoder that suits an input best, and whether a machine should take it on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from labelsift.compute.machine import Machine
from labelsift.core.settings import EncoderChoice

LONGEST = 2 * 3600  # seconds that a dear encoder may need for a pool on a CPU
LEAST_MEMORY = 3.5  # gigabytes


class Pick(NamedTuple):
    name: str
    why: str
    """It follows "since"."""


@dataclass(frozen=True)
class Choice:
    slot: str
    """The field of the medium's profile that names the encoder in use."""
    usual: str
    """The small one, which is in use while that field is empty."""
    best: str
    why: str
    """What it is about the data. It follows "since"."""
    brings: str = ""
    """What the best does better. It follows "would"."""
    pace: tuple[float, float] | None = None
    """For a dear one: about how many tasks a core encodes in a second, without and with bfloat16."""
    needs_gpu: bool = False
    """On a CPU it is too many times dearer than the usual one."""
    brings_over: Mapping[str, str] = field(default_factory=dict)
    """In place of `brings`, by the encoder in use."""
    caveats: Mapping[str, str] = field(default_factory=dict)
    """By encoder, where it falls short on these tasks, in whole sentences."""
    cheap: "Choice | None" = None
    """The choice among small encoders, whose best stands in for a dear one. Without it, the usual one does."""
    only_alone: bool = False
    """The best is no better than its stand-in beside another input."""
    languages: int = 0
    """How many the best reads, if several."""

    @property
    def stand_in(self) -> str:
        return self.cheap.best if self.cheap else self.usual

    @property
    def beside_others(self) -> "Choice":
        return self.cheap if self.cheap and self.only_alone else self

    @property
    def precedence(self) -> tuple[bool, bool, int, float, str]:
        """Of inputs that share an encoder, the highest decides: the one that asks most of it."""
        seconds = 1 / self.pace[0] if self.pace else 0
        return self.best != self.usual, not self.needs_gpu, self.languages, seconds, self.caveat_with(self.best)

    def is_like(self, other: "Choice") -> bool:
        """Both are among the same encoders."""
        return (self.slot, self.usual) == (other.slot, other.usual)

    def obstacle(self, machine: Machine, tasks: int) -> str:
        """Why this machine should not take on the best unasked, if there is a reason."""
        if self.pace is None:
            return ""
        if machine.memory < LEAST_MEMORY:
            return f"this machine has only {machine.memory:.1f} GB of memory"
        if machine.has_gpu:
            return ""
        if (seconds := tasks / self.pace[machine.has_bfloat16] / machine.cores) > LONGEST:
            return f"a larger one would need about {seconds / 3600:,.0f} hours for {tasks:,} tasks without a GPU"
        return f"{self.why} and there is no GPU" if self.needs_gpu else ""

    def pick(self, asked: EncoderChoice, obstacle: str) -> Pick:
        if asked == "small":
            return Pick(self.usual, "the choice of encoders is `small`")
        if not obstacle or asked != "auto":
            return Pick(self.best, self.why)
        return Pick(self.stand_in, obstacle if self.stand_in == self.usual else f"{self.why} and {obstacle}")

    def caveat_with(self, name: str) -> str:
        return self.caveats.get(name, "")

    def offer(self, in_use: str) -> str:
        return f"A switch to {self.best} would {self.brings_over.get(in_use, self.brings)}"
