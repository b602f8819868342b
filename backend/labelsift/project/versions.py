"""Model versions: store, find, load and prune them.

A version's `settings` say how to make it again. `tuned` there is the id of the version whose folder holds the
fine-tuned weights that it runs on.
"""

import shutil
import time
import zlib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import load_file, save
from sqlalchemy import delete, select, update

from labelsift.core.errors import LabelsiftError
from labelsift.core.types import Array
from labelsift.media.corpus import Corpus
from labelsift.models.base import Model
from labelsift.project.context import ProjectContext
from labelsift.store.arrays import ArrayCache
from labelsift.store.database import write_whole
from labelsift.store.tables import ModelVersion

NEWEST, RUNG = 10, 1.15  # kept: this many of the newest, and of the rest one for each such growth in labels
TUNED, ORIGINS, REMEMBERED = 2, 3, 50


def add_version(
    context: ProjectContext, version: ModelVersion, weights: Mapping[str, Array], tuned: Path | None = None
) -> ModelVersion:
    """`tuned` is a folder of fine-tuned weights, which the version takes over. Its row appears only with its files."""
    version.project_id, version.at, version.label_count = context.project.id, time.time(), len(version.labels)
    with context.store.session() as session:
        session.add(version)
        session.flush()
        shutil.rmtree(folder := context.version_folder(version.id), ignore_errors=True)  # left by a crash
        parts = {name: np.ascontiguousarray(part) for name, part in weights.items()}
        write_whole(folder / "head.safetensors", save(parts, {"checksum": _checksum(parts)}))
        if tuned:
            tuned.rename(folder / "tuned")
            version.settings = version.settings | {"tuned": version.id}
    return version


def all_versions(context: ProjectContext) -> list[ModelVersion]:
    """Oldest first: those that still have their files, and come from the project's present `model` option."""
    query = select(ModelVersion).where(ModelVersion.project_id == context.project.id, ~ModelVersion.pruned)
    with context.store.session() as session:
        found = session.scalars(query.order_by(ModelVersion.id))
        return [
            version
            for version in found
            if version.settings.get("origin") == context.origin and _whole(context, version)
        ]


def first_version(versions: list[ModelVersion]) -> ModelVersion | None:
    """The user's original model, or our first that had all the labels there were. Gain is counted from it."""
    return next((version for version in versions if version.complete and not version.refused), None)


def alike(one: ModelVersion, other: ModelVersion) -> bool:
    """Made under the same options, fine-tuned or not."""
    return one.settings | {"tuned": None} == other.settings | {"tuned": None}


def stored(context: ProjectContext, version: ModelVersion, column: Any) -> dict[str, Any]:
    """One of the large columns, which are not read with the row."""
    with context.store.session() as session:
        return dict(session.scalar(select(column).where(ModelVersion.id == version.id)) or {})


def load_version(context: ProjectContext, corpus: Corpus, version: ModelVersion) -> Model:
    settings = version.settings
    if context.options.model:
        return context.user_model(corpus, context.own_model_with(settings.get("tuned")))
    encoder = context.encoder_named(settings["encoder"], settings["image_size"], settings.get("tuned"))
    return context.kind.restore(corpus, weights_of(context, version), settings["classes"], encoder)


def weights_of(context: ProjectContext, version: ModelVersion) -> dict[str, Array]:
    with suppress(SafetensorError, OSError):
        with safe_open(file := context.version_folder(version.id) / "head.safetensors", "numpy") as opened:
            sealed = (opened.metadata() or {}).get("checksum")
        if sealed in (_checksum(weights := load_file(file)), None):
            return weights
    _drop(context, [version.id])
    raise LabelsiftError(f"The file of model version {version.id} is damaged. The next cycle trains another.")


def _checksum(weights: Mapping[str, Array]) -> str:
    """Safetensors notices damage only to its own structure."""
    return str(zlib.crc32(b"".join(name.encode() + weights[name].tobytes() for name in sorted(weights))))


def prune(context: ProjectContext) -> None:
    """The latest rows stay as history, without labels or files.

    Those of a few other origins stay whole, to go back to.
    """
    query = select(ModelVersion).where(ModelVersion.project_id == context.project.id, ~ModelVersion.pruned)
    with context.store.session() as session:
        everything = list(session.scalars(query.order_by(ModelVersion.id)))
    origins = list(dict.fromkeys(version.settings["origin"] for version in reversed(everything)))[:ORIGINS]
    project = context.store.project(context.project.id)
    versions = [one for one in everything if one.settings["origin"] == context.origin]
    first, own = first_version(all_versions(context)), [one for one in versions if one.settings.get("tuned") == one.id]
    tuned = [project.tuned_id, *[one.id for one in own if not one.refused][-TUNED:]]
    kept = {project.model_id, project.pinned_id, first and first.id, *tuned, *(one.id for one in own[-1:])}
    kept |= {one.id for one in everything if one.settings["origin"] in origins and one not in versions}
    rung = 0.0
    for place, version in enumerate(versions):
        affordable = version.settings.get("tuned") in (None, *tuned)
        if affordable and (place >= len(versions) - NEWEST or (not version.refused and version.label_count >= rung)):
            kept.add(version.id)
            rung = RUNG * version.label_count + 1
    kept |= {version.settings.get("tuned") for version in versions if version.id in kept}
    _drop(context, [version.id for version in everything if version.id not in kept])
    gone = select(ModelVersion.id).where(ModelVersion.project_id == project.id, ModelVersion.pruned)
    with context.store.session() as session:
        session.execute(
            delete(ModelVersion).where(ModelVersion.id.in_(gone.order_by(ModelVersion.id.desc()).offset(REMEMBERED)))
        )


def forget_arrays(context: ProjectContext, version_id: int) -> None:
    """Delete what was cached for a version's fine-tuned weights, if it has any."""
    if context.tuned_folder(version_id).is_dir():
        with suppress(LabelsiftError):  # they are of a model that the project no longer has
            network = (
                context.own_model_with(version_id)
                if context.options.model
                else context.encoder_named(None, context.options.image_size, version_id)
            )
            ArrayCache(context.installation.settings.cache, network.identity).delete()


def _drop(context: ProjectContext, ids: list[int]) -> None:
    with context.store.session() as session:
        session.execute(
            update(ModelVersion).where(ModelVersion.id.in_(ids)).values(pruned=True, labels={}, held_back={})
        )
    for number in ids:
        forget_arrays(context, number)
        shutil.rmtree(context.version_folder(number), ignore_errors=True)


def _whole(context: ProjectContext, version: ModelVersion) -> bool:
    tuned = version.settings.get("tuned")
    has_head = (context.version_folder(version.id) / "head.safetensors").is_file()
    return has_head and (tuned is None or context.tuned_folder(tuned).is_dir())
