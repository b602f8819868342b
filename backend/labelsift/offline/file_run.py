"""What `rank` and `simulate` work on in place of a project: sets of tasks, joined into one dataset."""

from collections.abc import Collection, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from labelsift.core import NO_ROWS, Array, InputError, Progress, listed
from labelsift.core.settings import Settings
from labelsift.kinds import KINDS, Kind, TrainingSet, made_for
from labelsift.media import MEDIA, Feed
from labelsift.models.base import Model
from labelsift.networks import for_screen
from labelsift.offline.summary import summary
from labelsift.options import RankOptions
from labelsift.outputs import Outputs
from labelsift.pipeline.dataset import Dataset, Target
from labelsift.pipeline.encoders import chosen_for_files
from labelsift.pipeline.outputs import outputs_of
from labelsift.pipeline.readable import ReadableData, profiled, readable, require_complete, require_readable, sample_of
from labelsift.pipeline.train import train
from labelsift.selectors.class_names import require_classes
from labelsift.sources import ModelSource, source_for
from labelsift.store.check_cache import CheckCache
from labelsift_connectors.fields import plain
from labelsift_connectors.files import Data
from labelsift_connectors.files.data import ARRAYS


@dataclass(frozen=True, eq=False, kw_only=True)
class FileRun(Dataset):
    files: dict[str, ReadableData]
    """By role: `pool`, `labeled`, `reference` and `test`."""
    target: Target
    fixed: Model | None
    """The model, if its source does not learn from labels."""
    taken: list[str]
    """Which columns and classes were taken from each set, in words."""
    encoders: list[str]
    """Which were chosen, and why."""

    @property
    def codes(self) -> Array:
        return self.labels[self.target]

    def train(self, *, quick: bool = False) -> Model:
        return self.fixed or train(self, self.target, quick=quick)

    def outputs(self, model: Model, recent: int = 0) -> Outputs:
        return outputs_of(self, self.target, model, CheckCache(self.corpus.cache / "checks" / "files"), recent=recent)

    def after(self, taken: Array, rest: Array) -> "FileRun":
        """Once rows of the pool have been labelled, in that order. One without a label to replay was skipped."""
        labelled = np.concatenate([self.labelled, taken])
        return replace(self, pool=rest, labelled=labelled, skipped=taken[self.codes[taken] < 0])


def kind_of(sets: Collection[Data | None], options: RankOptions) -> type[Kind]:
    """As set; else as the first set that shows one does, or as the model or the selector suggests."""
    if odd := [data for data in sets if data is not None and not isinstance(data, Data)]:
        raise InputError(f"A {type(odd[0]).__name__} is not a set of tasks. Give one such as Data(texts=…, labels=…).")
    if name := options.kind or next((data.kind for data in sets if data is not None and data.kind), None):
        if name not in KINDS:
            raise InputError(f"There is no kind {name!r}. The kinds are: {listed(list(KINDS))}.")
        return KINDS[name]
    by_selector = next((kind for kind in KINDS.values() if ("selector", options.selector) in kind.defaults), None)
    return (made_for(options.model) if options.model else by_selector) or next(iter(KINDS.values()))


def prepare_run(
    sets: Mapping[str, Data | None],
    options: RankOptions,
    settings: Settings,
    progress: Progress,
    *,
    pool_labels: bool,
    quick: bool = False,
) -> FileRun:
    """`pool_labels` is false where the pool's labels, if it has any, must not be looked at.

    A `quick` run takes a dear encoder only if the options ask for it.
    """
    given = {name: data for name, data in sets.items() if data is not None and (len(data) or name == "pool")}
    given = _with_the_same_inputs(given, options)
    pool, kind = given["pool"], kind_of(given.values(), options)
    given = {name: data.agreed(kind.name, kind(()).agree) for name, data in given.items()}
    taught = [data.field_names for name, data in given.items() if name != "pool"]
    for data in given.values():
        require_complete(data, kind, set.intersection(*taught) if taught else set())
    namers = [given[name] for name in ("reference", "labeled", "test") if name in given]
    namers.insert(0 if pool.probs is not None else len(namers), pool)
    order = next((list(data.class_names) for data in namers if data.class_names is not None), None)
    medium = profiled(pool, kind.reads) if len({data.medium for data in given.values()}) == 1 else MEDIA["arrays"]()
    encoders: list[str] = []
    if has_arrays := arrays_in(pool):
        files = {name: require_readable(readable(data, kind.reads, progress)) for name, data in given.items()}
    arrays = {name: _joined(files, name, order) for name in has_arrays}
    source = source_for(kind, medium, options, settings.device, order, arrays)
    labelled = {name: data for name, data in given.items() if pool_labels or name != "pool"}
    named = kind.classes_in(label for data in labelled.values() for label in kind.labels_in(data) if label)
    if source.learns:  # a pool that is sorted into folders has their names, but those are labels too
        named = _with_unlabelled(
            kind, named, [one for one in namers if one in labelled.values() or not _has_labels(one)]
        )
    if source.learns and not pool_labels:  # before the wait for encoding
        require_classes(options.sought, named, complete=False)
    if not arrays.keys() & {"embeddings", "activations"}:
        samples = [partial(sample_of, given[name], kind.reads) for name in dict.fromkeys(["pool", *given])]
        source, encoders = chosen_for_files(source, settings, samples, sum(map(len, given.values())), quick=quick)
    if not has_arrays:
        files = _read_and_encoded(given, list(labelled.values()), source, settings, progress)
    ends = np.cumsum([len(file) for file in files.values()])
    rows: dict[str, Array] = dict.fromkeys(("labeled", "reference", "test"), NO_ROWS)
    rows |= {name: np.arange(end - len(file), end) for (name, file), end in zip(files.items(), ends, strict=True)}

    homes = [(file, row) for file in files.values() for row in range(len(file))]
    keys = [key for file in files.values() for key in file.keys]
    corpus = source.medium.corpus(
        keys, lambda row: homes[row][0].load(homes[row][1]), source.encoder, settings.cache, settings.device, progress
    )
    encodes = options.encoder and corpus.offers  # then the encoder's embeddings are wanted, not the model's
    corpus.given = arrays.get("embeddings", None if encodes else arrays.get("activations"))
    corpus.outputs = np.concatenate([file.outputs for file in files.values()])

    target, codes = Target("label", kind(source.classes(corpus, named)), source), np.full(len(keys), -1)
    fixed = None if source.learns else source.train(corpus, target.kind, TrainingSet(NO_ROWS, NO_ROWS, NO_ROWS))
    for name, data in labelled.items():
        codes[rows[name]] = files[name].codes(target.kind)
        if not (codes[rows[name]] >= 0).any() and (name != "reference" or source.learns):
            has = f" Its columns are: {listed(data.origin.columns)}." if data.origin else ""
            raise InputError(
                f"{data.name} has no labels.{has} Give a folder for each class, or a `label` column "
                "(for another name: --set label_column=NAME; for a column of ticks for each class: label_column=A,B,C)."
            )
    return FileRun(
        corpus=corpus,
        labels={target: codes},
        pool=rows["pool"],
        labelled=rows["labeled"],
        reference=rows["reference"],
        test=rows["test"][codes[rows["test"]] >= 0],
        centring_rows=np.concatenate([rows[name] for name in ("pool", "labeled", "reference")]),
        files=files,
        target=target,
        fixed=fixed,
        encoders=encoders,
        taken=[line for name, file in files.items() for line in summary(file, kind if name in labelled else None)],
    )


def arrays_in(data: Data) -> list[str]:
    """The names of those that came with it, such as `probs`."""
    return [name for name in ARRAYS if getattr(data, name) is not None]


def _has_labels(data: Data) -> bool:
    """Those of a pool are not looked at, so they need not be readable."""
    try:
        return any(data.label_names())
    except InputError:
        return True


def _with_unlabelled(kind: type[Kind], named: list[str], sets: list[Data]) -> list[str]:
    """With the other classes of the first set whose `class_names` has all these. A name alone may find its tasks."""
    lists = (list(data.class_names) for data in sets if data.class_names is not None)
    whole = next((names for names in lists if set(named) <= set(names)), [])
    return kind.classes_in(filter(None, map(kind.of_class, whole))) or named


def _with_the_same_inputs(sets: dict[str, Data], options: RankOptions) -> dict[str, Data]:
    """In the same order. Sets of different media can be ranked together only by their arrays."""
    pool = (sets := {name: _narrowed(data, options) for name, data in sets.items()})["pool"]
    if arrays_in(pool) and len({data.medium for data in sets.values()}) > 1:
        return sets
    like = next((data for data in sets.values() if all(part.name for part in data.parts)), pool)
    return {name: data.arranged(like.parts, like.name) for name, data in sets.items()}


def _narrowed(data: Data, options: RankOptions) -> Data:
    """`content_column` also chooses among the named inputs that a program gave. A model gets a pair only if asked."""
    parts = {plain(part.name): part for part in data.parts}
    if options.model and data.origin and (main := data.origin.main):
        note = f"Of {data.name}, your model reads only `{main}`. For more, add --set content_column={','.join(parts)}."
        origin = data.origin._replace(taken=data.origin.taken | {"input": [main]}, main=None)
        return replace(data.with_parts([parts[plain(main)]]), origin=origin, notes=[note])
    if not options.content_column or data.origin or len(parts) < 2:
        return data
    names = [options.content_column] if plain(options.content_column) in parts else options.content_column.split(",")
    if lacking := [name for name in names if plain(name) not in parts]:
        raise InputError(f"{data.name} has no input {lacking[0]}, only: {listed(list(parts))}. Correct content_column.")
    return data.with_parts([parts[plain(name)] for name in names])


def _read_and_encoded(
    sets: dict[str, Data], labelled: list[Data], source: ModelSource, settings: Settings, progress: Progress
) -> dict[str, ReadableData]:
    """Large contents are encoded for our head as they are read, unless a set lacks labels and will be refused."""
    medium, kind = source.medium, source.kind
    is_needed = source.learns and (labelled or "embeddings" in source.options.chosen().needs)
    if not (is_needed and medium.handling.large and all(any(kind.labels_in(data)) for data in labelled)):
        return {name: require_readable(readable(data, kind.reads, progress)) for name, data in sets.items()}
    for data in sets.values():
        if not sample_of(data, kind.reads, 1):
            require_readable(readable(data, kind.reads))
    corpus = partial(medium.corpus, encoder=source.encoder, cache=settings.cache, device=settings.device)
    screening = [medium.handling.check_features] if source.options.screen else []
    if screening and sets.keys() & {"labeled", "reference"}:
        screening.append(for_screen(source.encoder))
    wanted = [(None, extractor) for extractor in (source.extractor(), *screening) if extractor]
    with closing(Feed(medium, kind.reads, wanted, corpus, sum(map(len, sets.values())))) as feed:
        return {name: require_readable(readable(data, kind.reads, progress, feed)) for name, data in sets.items()}


def _joined(files: dict[str, ReadableData], name: str, order: list[str] | None) -> Array:
    pool = files["pool"].data
    for file in files.values():
        array = getattr(file.data, name)
        if array is None or array.shape[1] != getattr(pool, name).shape[1]:
            raise InputError(f"{file.data.name} needs `{name}` of the same width as {pool.name} has. Add them.")
    return np.concatenate([_in_order(file.data, name, order)[file.positions] for file in files.values()])


def _in_order(data: Data, name: str, order: list[str] | None) -> Array:
    """One of its arrays. Each set may list the classes of its `probs` in an order of its own."""
    array: Array = getattr(data, name)
    own = list(data.class_names or ())
    is_shuffled = name == "probs" and order and own != order and sorted(own) == sorted(set(order))
    return array[:, list(map(own.index, order or ()))] if is_shuffled else array
