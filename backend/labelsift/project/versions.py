"""Model versions: store, find, load and prune them.

A version's `settings` say how to make it again. `tuned` there is the id of the version whose folder holds the
fine-tuned weights that it runs on, and `inputs` names those that it reads, if they are several. `record` holds no
choice, but what was so when it was trained: the names that Label Studio stored for its classes, those of them that had
no labels, and what its source noted of its network.
"""

import shutil
import time
import zlib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save
from sqlalchemy import delete, func, select, update

from labelsift.core import Array, LabelsiftError
from labelsift.media import Corpus
from labelsift.models.base import Model
from labelsift.networks.cache_names import arrays_of
from labelsift.project.targets import ProjectTarget
from labelsift.sources import OtherWeightsError
from labelsift.store import attempts
from labelsift.store.tables import ModelVersion
from labelsift_connectors.whole_files import write_whole

NEWEST, RUNG = 10, 1.15  # kept: this many of the newest, and an older one each time that labels grew by this factor
TUNED, ORIGINS, REMEMBERED = 2, 3, 50  # kept: fine-tunes, earlier model sources, and rows without their files
PIN_DROPPED = "The pin on version"  # so begins the one note that outlasts a cycle


class DamagedVersionError(LabelsiftError):
    """A version's file is not as it was written, so the version has been dropped."""


def record_of(target: ProjectTarget, labelled: Collection[str]) -> dict[str, Any]:
    """For a new version, which learns from labels of these classes."""
    untaught = [name for name in target.kind.classes if name not in labelled]
    return {"stored_as": list(target.stored_as), "untaught": untaught, **target.source.record()}


def adopt(target: ProjectTarget) -> None:
    """Give versions from release 0.1.0 today's origin and a record, while their files and classes still tell them."""
    stored_as = dict(zip(target.kind.classes, target.stored_as, strict=True))
    for version in history(target):
        if "record" not in version.settings:
            own, labels = version.settings["classes"], set(stored(target, version, ModelVersion.labels).values())
            labelled = type(target.kind)(tuple(own)).classes_held(list(labels))
            then = as_trained(target, version)
            record = {
                "stored_as": [stored_as.get(name, name) for name in own],
                "untaught": [name for name in own if name not in labelled],
                **then.source.record(version.settings),
            }
            with target.store.changing(ModelVersion, version.id) as changed:
                changed.settings = version.settings | {"record": record, "origin": then.origin}


def add_version(
    target: ProjectTarget, version: ModelVersion, weights: Mapping[str, Array], tuned: Path | None = None
) -> ModelVersion:
    """`tuned` is a folder of fine-tuned weights, which the version takes over. Its row appears only with its files."""
    version.project_id, version.target = target.project_id, target.name
    version.at, version.label_count = time.time(), len(version.labels)
    with target.store.session() as session:
        session.add(version)
        session.flush()
        shutil.rmtree(folder := target.version_folder(version.id), ignore_errors=True)  # left by a crash
        parts = {name: np.ascontiguousarray(part) for name, part in weights.items()}
        write_whole(folder / "head.safetensors", save(parts, {"checksum": _checksum(parts)}))
        if tuned:
            tuned.rename(folder / "tuned")
            version.settings = version.settings | {"tuned": version.id}
    return version


def all_versions(target: ProjectTarget) -> list[ModelVersion]:
    """Oldest first: those that still have their files, and come from the target's present model source."""
    return [one for one in history(target) if not one.pruned and _whole(target, one)]


def history(target: ProjectTarget) -> list[ModelVersion]:
    """As `all_versions`, with those that are remembered without their files."""
    origins = {target.origin, target.former_origin, *([target.narrowed().origin] if target.source.learns else [])}
    return [one for one in of_any_origin(target) if one.settings["origin"] in origins]


def as_trained(target: ProjectTarget, version: ModelVersion) -> ProjectTarget:
    """The target as this version reads it. One from before the project had several inputs reads only its own."""
    if not target.source.learns:
        return target
    if "inputs" not in version.settings:
        return target.narrowed()
    if version.settings["inputs"] != [one.name for one in target.inputs]:
        raise OtherWeightsError(f"The project's inputs have changed since version {version.id}. Run a cycle first.")
    return target


def of_any_origin(target: ProjectTarget) -> list[ModelVersion]:
    ours = select(ModelVersion).filter_by(project_id=target.project_id, target=target.name)
    return target.store.all(ours.order_by(ModelVersion.id))


def serving_version(target: ProjectTarget) -> ModelVersion | None:
    known = all_versions(target) if target.state.model_id else []
    return next((one for one in known if one.id == target.state.model_id), None)


def first_version(target: ProjectTarget) -> ModelVersion | None:
    """The user's original model, or our first that had all the labels there were."""
    return next((version for version in all_versions(target) if version.complete and not version.refused), None)


def alike(one: Mapping[str, Any], other: Mapping[str, Any], *but: str) -> bool:
    """Whether two versions' settings have the same options and the same network, `but` for those named."""

    def chosen(settings: Mapping[str, Any]) -> dict[str, Any]:
        network = settings.get("record", {}).get("identity")
        return {name: value for name, value in {**settings, "record": network}.items() if name not in but}

    return chosen(one) == chosen(other)


def present_settings(target: ProjectTarget, version: ModelVersion) -> dict[str, Any]:
    """With its classes as they are called now."""
    return version.settings | {"classes": list(target.present_names(version.settings).values())}


def stored(target: ProjectTarget, version: ModelVersion, column: Any) -> dict[str, Any]:
    """One of the large columns, which are not read with the row."""
    return dict(target.store.first(select(column).where(ModelVersion.id == version.id)) or {})


def load_version(target: ProjectTarget, corpus: Corpus, version: ModelVersion | None) -> Model:
    """Without a version, a model that has no answers."""
    if version is None:
        return Model(target.view(corpus), target.kind.classes)
    tuned, then = target.tuned_folder(version.settings.get("tuned")), as_trained(target, version)
    settings = present_settings(target, version)
    return then.source.restore(then.view(corpus), target.kind, settings, weights_of(target, version), tuned)


def weights_of(target: ProjectTarget, version: ModelVersion) -> dict[str, Array]:
    with suppress(SafetensorError, OSError):
        with safe_open(file := target.version_folder(version.id) / "head.safetensors", "numpy") as opened:
            sealed = (opened.metadata() or {}).get("checksum")
        if sealed in (_checksum(weights := load_file(file)), None):
            return weights
    _drop(target, [version.id])
    raise DamagedVersionError(f"The file of model version {version.id} is damaged. The next cycle trains another.")


def _checksum(weights: Mapping[str, Array]) -> str:
    """Safetensors notices damage only to its own structure."""
    return str(zlib.crc32(b"".join(name.encode() + weights[name].tobytes() for name in sorted(weights))))


def prune(target: ProjectTarget, baseline: ModelVersion | None) -> None:
    """Delete the files of versions that are no longer needed. The latest of their rows stay, as history."""
    everything = [one for one in of_any_origin(target) if not one.pruned]
    origins = list(dict.fromkeys(version.settings["origin"] for version in reversed(everything)))[:ORIGINS]
    versions = [one for one in everything if one.settings["origin"] == target.origin]
    first, own = first_version(target), [one for one in versions if one.settings.get("tuned") == one.id]
    tuned = [target.state.tuned_id, *[one.id for one in own if not one.refused][-TUNED:]]
    kept = {target.state.model_id, target.state.pinned_id, first and first.id, *tuned, *(one.id for one in own[-1:])}
    kept |= {baseline and baseline.id}
    kept |= {one.versions.get(target.name) for one in attempts.not_void(target.store, target.project_id)}
    kept |= {one.id for one in everything if one.settings["origin"] in origins and one not in versions}
    rung = 0.0
    for place, version in enumerate(versions):
        affordable = version.settings.get("tuned") in (None, *tuned)
        if affordable and (place >= len(versions) - NEWEST or (not version.refused and version.label_count >= rung)):
            kept.add(version.id)
            rung = RUNG * version.label_count + 1
    kept |= {version.settings.get("tuned") for version in everything if version.id in kept}
    _drop(target, [version.id for version in everything if version.id not in kept])
    gone = select(ModelVersion.id).where(ModelVersion.project_id == target.project_id, ModelVersion.pruned)
    oldest = gone.order_by(ModelVersion.id.desc()).offset(REMEMBERED)
    named = ModelVersion.target, *(ModelVersion.settings[name] for name in ("origin", "classes", "record"))
    last = gone.with_only_columns(func.max(ModelVersion.id)).group_by(*named)  # they explain the ledger's answers
    target.store.write(delete(ModelVersion).where(ModelVersion.id.in_(oldest), ModelVersion.id.not_in(last)))


def forget_arrays(target: ProjectTarget, version_id: int) -> None:
    """Delete what was cached for a version's fine-tuned weights, if it has any."""
    if (tuned := target.tuned_folder(version_id)) and tuned.is_dir():
        with suppress(LabelsiftError):  # they are of a model that the project no longer has
            arrays_of(target.store.cache, target.source.extractor(tuned)).delete()


def _drop(target: ProjectTarget, ids: list[int]) -> None:
    these = update(ModelVersion).where(ModelVersion.id.in_(ids))
    target.store.write(these.values(pruned=True, labels={}, held_back={}))
    for number in ids:
        forget_arrays(target, number)
        shutil.rmtree(target.version_folder(number), ignore_errors=True)


def _whole(target: ProjectTarget, version: ModelVersion) -> bool:
    tuned = target.tuned_folder(version.settings.get("tuned"))
    has_head = (target.version_folder(version.id) / "head.safetensors").is_file()
    return has_head and (tuned is None or tuned.is_dir())
