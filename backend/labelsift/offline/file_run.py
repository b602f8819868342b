"""What `rank` and `simulate` work on in place of a project: sets of tasks, joined into one corpus."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from labelsift.core.errors import InputError
from labelsift.core.settings import Settings
from labelsift.core.types import Array, Content, Progress, Reads
from labelsift.kinds import KINDS
from labelsift.kinds.base import Kind, TrainingSet
from labelsift.kinds.classes.model import GivenOutputs
from labelsift.media.corpus import Corpus, distinct
from labelsift.models.base import Model
from labelsift.networks import user_network
from labelsift.networks.encoders import choose_encoder
from labelsift.networks.user_network import listed
from labelsift.options import RankOptions
from labelsift.outputs import Outputs
from labelsift.pipeline import ranking
from labelsift.pipeline.readable import ReadableData, modality_of, read_part
from labelsift.store.check_cache import CheckCache
from labelsift_connectors.fields import plain
from labelsift_connectors.files import Data

NONE = np.zeros(0, int)


@dataclass(frozen=True, eq=False)
class FileRun:
    corpus: Corpus
    kind: Kind
    parts: dict[str, ReadableData]
    rows: dict[str, Array]
    """The corpus rows of `pool`, `labeled`, `reference` and `test`."""
    labels: Array
    fixed: Model | None
    """The user's model, or its outputs."""

    def train(self, labelled: Array, *, quick: bool = False) -> Model:
        if self.fixed is not None:
            return self.fixed
        rows = self.with_labels(np.concatenate([labelled, self.rows["reference"]]))
        around = np.concatenate([self.rows[name] for name in ("pool", "labeled", "reference")])
        training = TrainingSet(
            rows, self.labels[rows], around, self.corpus.encoder, quick=quick and len(set(self.labels[rows])) > 1
        )
        return self.kind.fit(self.corpus, training) or Model(self.corpus, self.kind.classes)

    def outputs(
        self, model: Model, pool: Array, labelled: Array, seed: int, *, skipped: Array = NONE, recent: int = 0
    ) -> Outputs:
        return ranking.gather(
            model,
            self.kind,
            self.labels,
            pool=pool,
            labelled=self.with_labels(labelled),
            reference=self.rows["reference"],
            seed=seed,
            memory=CheckCache(self.corpus.cache / "checks" / "files"),
            skipped=skipped,
            recent=recent,
        )

    def with_labels(self, rows: Array) -> Array:
        return distinct(self.corpus.keys, rows[self.labels[rows] >= 0])


def kind_of(sets: Iterable[Data | None], options: RankOptions) -> type[Kind]:
    """As set; else as the first set that shows one does, or as the model or the selector suggests."""
    shown = next((data.kind for data in sets if data is not None and data.kind), None)
    suggested = (
        user_network.made_for(options.model) if options.model else "numbers" if options.selector == "oracle" else None
    )
    return KINDS[options.kind or shown or suggested or "classes"]


def require_complete(data: Data, kind: type[Kind], fields: Iterable[str]) -> None:
    """What is missing here would otherwise pass for blank."""
    if kind.reads == "answers" and data.questions is None:
        raise InputError(f"{data.name} has no questions. Give a `question` for each text.")
    if lacking := sorted(set(fields) - field_names(data)):
        raise InputError(
            f"{data.name} lacks the fields {listed(lacking)}. Add them, or name the inputs with --set fields=A,B."
        )


def field_names(data: Data) -> set[str]:
    return {plain(name) for record in data.records or () for name in record}


def prepare_run(
    sets: Mapping[str, Data | None], options: RankOptions, settings: Settings, progress: Progress, *, pool_labels: bool
) -> FileRun:
    """`pool_labels` is false where the pool's labels, if it has any, must not be looked at."""
    given = {name: data for name, data in sets.items() if data is not None and (len(data) or name == "pool")}
    pool = given["pool"]
    kind = kind_of(given.values(), options)
    options, taught = options.for_kind(kind), [field_names(data) for name, data in given.items() if name != "pool"]
    for data in given.values():
        require_complete(data, kind, set.intersection(*taught) if taught else ())
    parts = {name: read_part(data, kind.reads, progress) for name, data in given.items()}
    if not len(parts["pool"]):
        cause = next(iter(parts["pool"].unreadable.values()), "it is empty")
        raise InputError(f"No task of {pool.name} can be read ({cause}). Check its files.")
    ends = np.cumsum([len(part) for part in parts.values()])
    rows: dict[str, Array] = dict.fromkeys(("labeled", "reference", "test"), NONE)
    rows |= {name: np.arange(end - len(part), end) for (name, part), end in zip(parts.items(), ends, strict=True)}
    corpus, arrays = _corpus(parts, options, settings, progress, kind.reads)
    corpus.outputs = np.concatenate([part.outputs for part in parts.values()])

    labelled = {name: part for name, part in parts.items() if pool_labels or name != "pool"}
    namers = [given[name] for name in ("reference", "labeled", "test") if name in given]
    namers.insert(0 if pool.probs is not None else len(namers), pool)
    ordered = next((list(data.class_names) for data in namers if data.class_names is not None), None)
    named = kind.classes_in(name for part in labelled.values() for name in part.data.label_names(kind.name) if name)
    made, fixed = _fixed_model(kind, corpus, arrays, options, ordered, named)

    labels = np.full(len(corpus.keys), -1)
    for name, part in labelled.items():
        labels[rows[name]] = part.targets(made)
        if not (labels[rows[name]] >= 0).any() and (name != "reference" or fixed is None):
            raise InputError(
                f"{part.data.name} has no labels. Give a folder for each class, or a `label` column "
                "(for another name: --set label_column=NAME)."
            )
    return FileRun(corpus, made, parts, rows, labels, fixed)


def _corpus(
    parts: dict[str, ReadableData], options: RankOptions, settings: Settings, progress: Progress, reads: Reads
) -> tuple[Corpus, dict[str, Array]]:
    pool = parts["pool"].data
    arrays = {
        name: _joined(parts, name) for name in ("probs", "activations", "embeddings") if getattr(pool, name) is not None
    }
    odd = [part.data for part in parts.values() if modality_of(part.data) != modality_of(pool)]
    if odd and not arrays:
        raise InputError(
            f"{pool.name} holds {modality_of(pool)}s and {odd[0].name} does not. Give the same kind of data in both."
        )
    modality = None if odd else modality_of(pool)
    if options.model and (modality is None or "probs" in arrays):
        raise InputError(
            f"A model needs images or texts, and no `probs`, in {pool.name}. Leave out --model to use its arrays."
        )
    origin = [(part, row) for part in parts.values() for row in range(len(part))]

    def load(row: int) -> Content:
        return origin[row][0].load(origin[row][1])

    look = parts["pool"].look()
    encoder = choose_encoder(
        options.encoder,
        modality or "text",
        look=look,
        size=options.image_size,
        device=settings.device,
        beside_model=bool(options.model) or "probs" in arrays,
        reads=reads,
    )
    vectors = arrays.get("embeddings", None if options.encoder and modality else arrays.get("activations"))
    keys = [key for part in parts.values() for key in part.keys]
    return Corpus(modality, keys, load, encoder, settings.cache, look, settings.device, progress, vectors), arrays


def _joined(parts: dict[str, ReadableData], name: str) -> Array:
    pool = parts["pool"].data
    for part in parts.values():
        array = getattr(part.data, name)
        if array is None or array.shape[1] != getattr(pool, name).shape[1]:
            raise InputError(f"{part.data.name} needs `{name}` of the same width as {pool.name} has. Add them.")
    return np.concatenate([getattr(part.data, name)[part.positions] for part in parts.values()])


def _fixed_model(
    kind: type[Kind],
    corpus: Corpus,
    arrays: dict[str, Array],
    options: RankOptions,
    ordered: Sequence[str] | None,
    named: list[str],
) -> tuple[Kind, Model | None]:
    """The kind with its classes, which are the model's or else the data's; and the user's model if there is one."""

    def with_outputs(outputs: list[str]) -> Kind:
        return kind(tuple(dict.fromkeys(filter(None, user_network.parse_map(outputs, options.class_map)))))

    if options.model:
        assert corpus.modality is not None
        network = user_network.UserNetwork(
            options.model, corpus.modality, options.layer_names, corpus.look, corpus.device, kind.reads
        )
        made = with_outputs(kind.outputs_of(corpus, network, ordered))
        return made, made.user_model(corpus, network, ordered, options.class_map)
    if "probs" not in arrays:
        return kind(tuple(named)), None
    made = with_outputs(outputs := user_network.output_names(None, arrays["probs"].shape[1], ordered))
    probs = arrays["probs"] @ user_network.class_matrix(outputs, made.classes, options.class_map) + 1e-300
    return made, GivenOutputs(corpus, made.classes, probs / probs.sum(1, keepdims=True), arrays.get("activations"))
