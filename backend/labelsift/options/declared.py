"""Every option of a ranking or a project, with its default and its meaning."""

import difflib
from collections.abc import Mapping, Sequence
from typing import Any, Self, TypeVar

from pydantic import Field, PrivateAttr, ValidationError, field_validator

from labelsift import selectors
from labelsift.core import InputError, Options
from labelsift.core.settings import EncoderChoice
from labelsift.kinds import Kind, learned_kinds
from labelsift.options.schedule import periods
from labelsift.selectors.base import Selector
from labelsift.selectors.seek import SeekOptions
from labelsift_connectors.files import Columns
from labelsift_connectors.labels import Vote

Declared = TypeVar("Declared", bound=Options)
_PLAIN_CAUSES = {
    "int_parsing": "give a whole number",
    "int_from_float": "give a whole number",
    "float_parsing": "give a plain number, with a point and no unit, such as 0.9",
    "bool_parsing": "give true or false",
    "string_pattern_mismatch": "write it as the option's description says",
}
"""In place of pydantic's words, which are for programmers."""


class RankOptions(Options):
    """Stored as a flat mapping of what was set; the options of a selector or check are there as `nns.k`."""

    selector: str | None = Field(
        None, description="How tasks are ranked: for most kinds `coverage`, or `errors` for your model or pre-labels."
    )
    screen: bool = Field(True, title="Screen for noise", description="Send junk and copies to the end of the queue.")
    false_alarms: float = Field(
        0.02, ge=0, le=0.2, description="The share of good tasks that all checks together may flag."
    )
    encoder: str | None = Field(
        None, description="A Hugging Face name, a folder or `gradients`, in place of the default."
    )
    encoder_choice: EncoderChoice = Field(
        "auto",
        title="Choice of encoders",
        description="`best` switches to those that suit the data best, whatever they cost; `small`, to the quickest.",
    )
    image_size: int | None = Field(
        None, ge=28, le=1024, description="The encoder's input side; else chosen by the images."
    )
    model: str | None = Field(
        None, description="Your classifier: a Hugging Face or timm name, a folder, or `file.py:factory`."
    )
    layers: str | None = Field(None, description="Its modules whose outputs are the activations, with commas between.")
    class_map: str | None = Field(None, description="Its outputs as your classes: `OUTPUT:CLASS,OUTPUT:CLASS`.")
    content_column: str | None = Field(
        None,
        description="The columns that annotators see, with commas between. `NAME:MEDIUM` says what one holds.",
    )
    label_column: str | None = Field(
        None, description="The column that holds the label, or `A,B,C` if each class has a column of ticks."
    )
    id_column: str | None = Field(None, description="The column that holds the id.")
    kind: str | None = Field(None, description="The kind of task in files, if their labels do not show it.")
    fields: str | None = Field(
        None, description="For numbers: the fields or columns that are the inputs, with commas between."
    )
    output_field: str | None = Field(
        None, description="For numbers: the one that holds the output of the program under test."
    )
    seed: int = Field(0, ge=0, lt=2**31, description="For every random choice but the audit draw.")

    _parts: dict[str, dict[str, Any]] = PrivateAttr(default_factory=dict)

    @field_validator("content_column", mode="before")
    @classmethod
    def _as_one_text(cls, columns: object) -> object:
        return ",".join(columns) if isinstance(columns, list | tuple) else columns

    @field_validator("kind")
    @classmethod
    def _is_a_kind(cls, kind: str | None) -> str | None:
        if kind not in (None, *learned_kinds()):
            raise ValueError(f"choose one of {', '.join(learned_kinds())}")
        return kind

    def chosen(self, *, own_model: bool = False) -> Selector:
        """`own_model` is for a model that comes as arrays, and so is not among the options."""
        return selectors.find(self.selector or ("errors" if self.model or own_model else "coverage"))

    def of(self, name: str, declared: type[Declared]) -> Declared:
        """The options of one selector or check."""
        return validated(declared, self._parts.get(name, {}), f"{name}.")

    def for_kind(self, kind: type[Kind]) -> Self:
        """With that kind's defaults for what is not set."""
        unset = {key: value for key, value in kind.defaults if getattr(self, key) is None}
        return self.model_copy(update={"kind": kind.name} | unset)

    @property
    def sought(self) -> str | None:
        """The classes to find, as they were typed, while `seek` is the selector."""
        return self.of("seek", SeekOptions).classes if self.selector == "seek" else None

    def seeking(self, classes: Sequence[str]) -> Self:
        """The same, with only these classes to find."""
        narrowed = self.model_copy()
        narrowed._parts = self._parts | {"seek": {"classes": classes}}
        return narrowed

    @property
    def field_names(self) -> tuple[str, ...]:
        return tuple(filter(None, map(str.strip, (self.fields or "").split(","))))

    @property
    def layer_names(self) -> tuple[str, ...]:
        return tuple((self.layers or "").replace(",", " ").split())

    @property
    def columns(self) -> Columns:
        return Columns(
            self.content_column, self.label_column, self.id_column, self.field_names, self.output_field, self.kind
        )


class ProjectOptions(RankOptions):
    reference: str | None = Field(None, description="A data file or folder: what the model was trained on.")
    test: str | None = Field(None, description="A labelled data file or folder to measure on, in place of audit tasks.")
    control: str | None = Field(None, description="Serve only this control of the label config.")
    ignore_fields: str | None = Field(
        None, description="Fields that annotators see but the answer does not depend on, with commas between."
    )
    schedule: str = Field("10m", description="An interval (`90s`, `10m`, `2h`), a cron line in local time, or `off`.")
    after_labels: int = Field(
        25,
        ge=0,
        title="Also after this many labels",
        description="Also run a cycle after this many new labels; 0 for never.",
    )
    audit_share: float = Field(0.1, ge=0, le=0.5, description="The share of new tasks set aside to measure the model.")
    window: int = Field(200, ge=10, le=5000, description="How many tasks are published at a time.")
    prefill: bool = Field(
        False, title="Pre-fill answers", description="Show annotators the model's answer, except on audit tasks."
    )
    prelabels: bool = Field(
        True, title="Keep pre-labels", description="Show the project's own pre-labels, and look for their errors."
    )
    prelabel_version: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        title="Pre-label version",
        description="The one model version to take them from; else the project's own, and any later one.",
    )

    target: float | None = Field(
        None, gt=0, description="Say when the model is surely this good: 0.9 for 90%. For numbers, the mean error."
    )
    finetune: str = Field(
        "off", title="Fine-tune", description="When to fine-tune your model or our encoder; written as `schedule` is."
    )
    finetune_epochs: int = Field(
        10, ge=1, le=200, title="Most epochs", description="The most epochs; it stops early when none helps."
    )
    finetune_rate: float | None = Field(
        None, gt=0, le=1, description="The learning rate; else chosen by the network's size."
    )
    exclude_annotators: str | None = Field(
        None,
        coerce_numbers_to_str=True,
        description="Ignore labels by these Label Studio user ids: `4,7`.",
    )
    exclude_periods: str | None = Field(
        None, description="Ignore labels last saved in these periods: `2027-03-01/2027-03-04,…`."
    )

    def for_target(self, kind: type[Kind], *, first: bool) -> Self:
        """A project's targets share its options. Those about one model and its data are for the first alone."""
        unset = [] if first and kind.learned else ["model", "layers", "class_map", "reference", "test", "target"]
        if self.selector and not kind.suits(selectors.find(self.selector).needs):
            unset.append("selector")
        return self.model_copy(update=dict.fromkeys(unset)).for_kind(kind)

    @property
    def excluded_annotators(self) -> set[int]:
        return set(map(int, (self.exclude_annotators or "").replace(",", " ").split()))

    def counted(self, tasks: list[list[Vote]]) -> list[list[Vote]]:
        """Each task's votes, less those that are excluded."""
        people, times = self.excluded_annotators, periods(self.exclude_periods)

        def counts(vote: Vote) -> bool:
            return vote["annotator"] not in people and not any(start <= vote["at"] < end for start, end in times)

        return [list(filter(counts, votes)) for votes in tasks] if people or times else tasks

    @field_validator("exclude_annotators")
    @classmethod
    def _are_ids(cls, text: str | None) -> str | None:
        if not all(map(str.isdecimal, (text or "").replace(",", " ").split())):
            raise ValueError("give Label Studio's user ids, which are numbers, with commas between, such as 4,7")
        return text

    @field_validator("exclude_periods")
    @classmethod
    def _are_periods(cls, text: str | None) -> str | None:
        periods(text)
        return text


def validated(declared: type[Declared], values: Mapping[str, Any], prefix: str = "") -> Declared:
    try:
        return declared.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
    key = str(first["loc"][0]) if first["loc"] else ""
    if first["type"] == "extra_forbidden":
        known = difflib.get_close_matches(key, declared.model_fields) or list(declared.model_fields)
        hint = f"Did you mean {', '.join(prefix + name for name in known)}?" if known else "It has none."
        raise InputError(f"There is no option {prefix}{key}. {hint}")
    cause = _PLAIN_CAUSES.get(first["type"], first["msg"].removeprefix("Value error, "))
    raise InputError(f"{prefix}{key}={first['input']} is not valid: {cause[0].lower()}{cause[1:]}.")
