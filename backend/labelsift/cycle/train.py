"""Train: a new model version whenever the training labels have changed."""

import time
from pathlib import Path

import numpy as np
from sqlalchemy import select

from labelsift.cycle.job import Job, digest
from labelsift.cycle.snapshot import Snapshot
from labelsift.models.head import Head
from labelsift.models.sources import HeadModel, Untrained
from labelsift.store.database import write_whole
from labelsift.store.tables import ModelVersion


def train(job: Job, data: Snapshot) -> Untrained:
    """The serving model; `job.project.model_id` names it."""
    with job.store.session() as session:
        version = session.get(ModelVersion, job.project.model_id or 0)
    if len(data.ids):
        version = _original(job, data, version) if job.own_model else _refit(job, data, version)
    job.project.model_id = version.id if version and len(data.ids) else None
    job.store.update(job.project.id, model_id=job.project.model_id)
    return load_version(job, data, version) if version and len(data.ids) else Untrained(data.corpus)


def _original(job: Job, data: Snapshot, serving: ModelVersion | None) -> ModelVersion:
    settings = {"classes": list(job.kind.classes), "model": job.options.model, "class_map": job.options.class_map}
    trained_from = digest(settings, job.extractor.identity)
    if serving and serving.trained_from == trained_from:
        return serving
    return _add(job, ModelVersion(trained_from=trained_from, settings=settings, complete=True, labels={}), None)


def _refit(job: Job, data: Snapshot, serving: ModelVersion | None) -> ModelVersion | None:
    rows = np.concatenate([data.training, data.reference[data.reference_labels >= 0]])
    labels = data.all_labels[rows]
    settings = {"classes": list(job.kind.classes), "encoder": job.encoder.name, "image_size": job.encoder.size}
    trained_from = digest(settings, job.encoder.identity, data.keys(rows), labels.tolist(), data.complete)
    if serving and serving.trained_from == trained_from and _file(job, serving).is_file():
        return serving
    if not (head := job.kind.fit(data.corpus, rows, labels, around=np.flatnonzero(~data.audit))):
        return None
    used = dict(zip(map(str, data.ids[data.training]), data.labels[data.training].tolist(), strict=True))
    version = ModelVersion(trained_from=trained_from, settings=settings, complete=data.complete, labels=used)
    return _add(job, version, head.to_bytes())


def _add(job: Job, version: ModelVersion, weights: bytes | None) -> ModelVersion:
    version.project_id, version.at, version.label_count = job.project.id, time.time(), len(version.labels)
    with job.store.session() as session:
        session.add(version)
        session.flush()
        if weights:
            write_whole(_file(job, version), weights)
    return version


def first_version(job: Job) -> ModelVersion | None:
    """The user's model, or our first that had all the labels there were. Gain is counted from it."""
    query = select(ModelVersion).where(ModelVersion.project_id == job.project.id, ModelVersion.complete)
    with job.store.session() as session:
        if job.own_model:
            return session.get(ModelVersion, job.project.model_id)
        versions = session.scalars(query.order_by(ModelVersion.id))
        return next((version for version in versions if _file(job, version).is_file()), None)


def load_version(job: Job, data: Snapshot, version: ModelVersion) -> Untrained:
    if job.own_model:
        return job.users_model(data.corpus, job.own_model)
    settings = version.settings
    head = Head.load(_file(job, version)).renamed(settings["classes"], job.kind.classes)
    return HeadModel(data.corpus, head, job.encoder_named(settings["encoder"], settings["image_size"]))


def _file(job: Job, version: ModelVersion) -> Path:
    return job.store.home / "models" / str(job.project.id) / f"{version.id}.safetensors"
