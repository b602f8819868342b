"""What a stage may ask of a kind of task. A label, and a model's answer, is a string in the kind's own format."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import ClassVar, TypeVar

import numpy as np

from labelsift.core import NO_ROWS, Array, InputError, Reads, Weights, listed
from labelsift.evaluation.label_issues import LabelIssue
from labelsift.evaluation.metrics import AnyMetric, membership, same
from labelsift.kinds.class_map import output_names
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks import Encoder, UserNetwork
from labelsift.outputs import Need
from labelsift_connectors.files import Data
from labelsift_connectors.labels import Vote

T = TypeVar("T")
ANY_MEDIUM: frozenset[Need] = frozenset({"images", "sounds", "videos", "documents"})
"""What a kind also offers if its labels are not tied to a text."""


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """Labelled rows to learn from."""

    rows: Array
    codes: Array
    centring_rows: Array
    """Rows like those that the model will see."""
    unseen: Array | None = None
    """Marks the rows that a fine-tuned encoder has not trained on."""
    start: Mapping[str, Array] | None = None
    """The weights of an earlier model with the same settings."""
    quick: bool = False
    """Only answers are wanted, so calibration can be left out."""
    pool: Array = field(default_factory=NO_ROWS.copy)
    """Rows whose content may be learned from, labelled or not. None is an audit task."""


class Kind:
    """One is made for each target. It gives each label that it meets a code, so that labels fit in arrays."""

    name: ClassVar[str]
    learned: ClassVar[bool] = True
    """Otherwise it has no model, no figures and no audit tasks."""
    reads: ClassVar[Reads] = "whole"
    offers: ClassVar[frozenset[Need]] = frozenset(
        {"model", "reference", "embeddings", "layers", "content", "texts", "class_names"}
    )
    """All that selectors and checks can ever have of it."""
    has_head: ClassVar[bool] = True
    """Otherwise only fine-tuning learns from labels."""
    has_boxes: ClassVar[bool] = False
    """Its labels are boxes on a picture, which can be drawn and counted."""
    slow_to_fit: ClassVar[bool] = False
    """A head takes seconds, so heads that serve only a comparison are not fitted in every cycle."""
    right_or_wrong: ClassVar[bool] = False
    """An answer is one or the other, so a share of errors can be certified."""
    defaults: ClassVar[tuple[tuple[str, str], ...]] = ()
    """Options that it sets unless the user does."""
    hub_purpose: ClassVar[str] = ""
    """A phrase in the config of a Hugging Face model that was made for this kind."""

    def __init__(self, classes: tuple[str, ...]) -> None:
        self.classes = classes
        self.hints: tuple[str, ...] = ()
        """For each class, what else annotators are told of it."""
        self.aliases: dict[str, str] = {}
        """Each class by the name that Label Studio stores for it."""
        self.most_classes = 0
        """That one label may hold, or 0 for any number."""
        self._codes: dict[str, int] = {}

    @classmethod
    def suits(cls, needs: Iterable[Need]) -> bool:
        return cls.offers.issuperset(needs)

    @classmethod
    def readable(cls, label: str) -> str:
        """A label or an answer in words."""
        return label

    @classmethod
    def labels_in(cls, data: Data) -> list[str | None]:
        """The labels of a file or a program, as this kind's strings."""
        return data.label_names(cls.name)

    @classmethod
    def classes_in(cls, labels: Iterable[str]) -> list[str]:
        """The classes that these labels name."""
        return []

    @classmethod
    def of_class(cls, name: str) -> str | None:
        """The label that gives a whole task just this class, if there is one."""
        return None

    @classmethod
    def outputs_of(cls, corpus: Corpus, network: UserNetwork) -> list[str]:
        """The classes of a user's model. A single output stands for two: its own, and before that the opposite."""
        names, count = network.network.names, corpus.column(network, "logits", np.zeros(1, int)).shape[1]
        if names and len(names) == 1 and names != ["LABEL_0"]:
            names = [f"not {names[0]}", *names]
        return output_names(names, count, network.class_order)

    @classmethod
    def notes_on(cls, network: UserNetwork) -> list[str]:
        """What holds that model back on these tasks, and how to mend it."""
        return []

    @property
    def metrics(self) -> tuple[AnyMetric, ...]:
        """The first is the headline."""
        raise NotImplementedError

    def class_metrics(self, name: str) -> tuple[AnyMetric, ...]:
        """What is reported of one class beside its recall."""
        return ()

    def renamed(self, label: str, names: Mapping[str, str]) -> str:
        """The label or answer, with other names for these classes."""
        return label

    def agree(self, votes: Sequence[Vote]) -> str | None:
        """One label from all annotators' votes, or none."""
        raise NotImplementedError

    def label(self, votes: Sequence[Vote], *, answered: bool) -> str | None:
        """A task's label. `answered` says whether anyone has submitted it, with a vote for this target or without."""
        return self.agree(votes) if votes else None

    def codes(self, labels: Sequence[str | None]) -> Array:
        """A code for each label, the same for equal ones; −1 for none."""
        return np.array(
            [-1 if label is None else self._codes.setdefault(label, len(self._codes)) for label in labels], int
        )

    def codes_of(self, data: Data) -> Array:
        """As `codes`, for a file, whose classes must be ours."""
        labels = self.unaliased(self.labels_in(data))
        if strays := sorted(set(self.classes_in(filter(None, labels))) - set(self.classes)):
            raise mismatch(data.name, strays, self.classes)
        return self.codes(labels)

    def unaliased(self, labels: list[str | None]) -> list[str | None]:
        """With the classes' own names, if all other names in them are aliases."""
        strays = set(self.classes_in(filter(None, labels))) - set(self.classes)
        if not strays or not strays <= self.aliases.keys():
            return labels
        return [label and self.renamed(label, self.aliases) for label in labels]

    def names(self, codes: Array) -> list[str]:
        """The labels behind such codes."""
        labels = list(self._codes)
        return [labels[code] for code in codes]

    def fit(self, corpus: Corpus, encoder: Encoder, training: TrainingSet) -> Model | None:
        """A model of these labels, if they are enough."""
        return None

    def restore(self, corpus: Corpus, weights: Weights, classes: Sequence[str], encoder: Encoder) -> Model:
        """The model whose `weights` were stored when the project had `classes`."""
        raise NotImplementedError

    def user_model(self, corpus: Corpus, network: UserNetwork) -> Model:
        raise InputError(
            f"Tasks of the kind `{self.name}` take no `model`. Put its outputs in a field, and set output_field."
        )

    def given_model(self, corpus: Corpus, probs: Array, activations: Array | None) -> Model:
        """A model made of the outputs that the user's gave elsewhere."""
        raise InputError(f"Tasks of the kind `{self.name}` take no `probs`. Leave them out, and give --model.")

    def credit(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        """How right each answer is: 1 if wholly, and less the further off it is."""
        return same(answers, labels)

    def is_right(self, answer: str, label: str) -> bool:
        return answer == label or bool(self.credit([answer], [label])[0] >= 1)

    def members(self, labels: Sequence[str]) -> Array:
        """Tasks × classes: whether a label holds that class."""
        return membership((self.classes_in([label]) for label in labels), self.classes)

    def classes_held(self, labels: Sequence[str]) -> set[str]:
        """Those that any of the labels holds."""
        return {self.classes[column] for column in np.flatnonzero(self.members(labels).any(0))}

    def recalled(self, answers: Sequence[str], labels: Sequence[str]) -> tuple[Array, Array]:
        """Each tasks × classes: how many of a class's units the answer has right, and how many the label has."""
        wanted = self.members(labels)
        return (self.members(answers) & wanted).astype(float), wanted.astype(float)

    def confused(self, answer: str, label: str) -> set[tuple[str, str]]:
        """Pairs of a class in the label and another that the answer has in its place."""
        return {(label, answer)} if label != answer and label in self.classes and answer in self.classes else set()

    def class_counts(self, answers: Sequence[str], labels: Sequence[str]) -> Array:
        """The tally for `macro_f1`."""
        answered, labelled = self.members(answers), self.members(labels)
        counts = np.stack([answered & labelled, answered.astype(int) + labelled], axis=2)
        return counts.reshape(len(answered), -1).astype(np.float32)

    def label_issues(self, model: Model, rows: Array, codes: Array) -> list[LabelIssue]:
        """The labels that look wrong."""
        raise NotImplementedError


def mismatch(source: str, strays: Sequence[str], classes: Sequence[str]) -> InputError:
    return InputError(
        f"{source} has labels ({listed(strays)}) that are not among the classes ({listed(classes)}). "
        "Rename them, or map a model's classes with --set class_map=OUTPUT:CLASS,…"
    )


def last_votes(votes: Sequence[Vote]) -> list[str]:
    """Ground truth if there is any, and of each annotator only the last vote."""
    return [vote["label"] for vote in by_voter([vote for vote in votes if vote["ground_truth"]] or votes).values()]


def by_voter(votes: Sequence[Vote]) -> dict[int, Vote]:
    """Each annotator's last vote, by user id. An unknown voter gets a negative number.

    Imported votes that are all put down to one person are several people's, so each of them counts.
    """
    imported = [vote["annotator"] for vote in votes if vote.get("imported")]
    unknown = [vote.get("imported") and imported.count(vote["annotator"]) > 1 for vote in votes]
    return {-n - 1 if unknown[n] else vote["annotator"] or -n - 1: vote for n, vote in enumerate(votes)}


def by_majority(
    votes: Sequence[Vote], units: Callable[[str], Iterable[T]], whole: Callable[[Iterable[T]], str]
) -> str | None:
    """The answer units that most annotators gave. A tie on any is no label, and nor is an empty one that few gave."""
    said = last_votes(votes)
    counts = Counter(unit for label in said for unit in units(label))
    if not said or any(2 * count == len(said) for count in counts.values()):
        return None
    kept = [unit for unit, count in counts.items() if 2 * count > len(said)]
    return whole(kept) if kept or 2 * said.count(whole([])) >= len(said) else None
