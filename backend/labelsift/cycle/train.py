"""Train: a new model version whenever the training labels have changed."""

import time
from pathlib import Path

import numpy as np
from sqlalchemy import select

from labelsift.cycle.job import Job, digest
from labelsift.cycle.snapshot import Snapshot
from labelsift.models.encoders import PretrainedEncoder
from labelsift.models.head import Head
from labelsift.models.sources import HeadModel, Untrained
from labelsift.store.database import write_whole
from labelsift.store.tables import ModelVersion


def train(job: Job, data: Snapshot) -> Untrained:
    """The serving model; `job.project.model_id` names it."""
    rows, labels = data.training, data.labels[data.training]
    settings = {"classes": list(job.kind.classes), "encoder": job.encoder.name, "image_size": job.encoder.size}
    trained_from = digest(settings, job.encoder.identity, data.keys(rows), labels.tolist(), data.complete)
    with job.store.session() as session:
        version = session.get(ModelVersion, job.project.model_id or 0)
    if version is None or version.trained_from != trained_from or not _file(job, version).is_file():
        version = None
        if head := job.kind.fit(data.corpus, rows, labels, around=np.flatnonzero(~data.audit)):
            version = ModelVersion(
                project_id=job.project.id,
                at=time.time(),
                trained_from=trained_from,
                settings=settings,
                label_count=len(rows),
                complete=data.complete,
                labels=dict(zip(map(str, data.ids[rows]), labels.tolist(), strict=True)),
            )
            with job.store.session() as session:
                session.add(version)
                session.flush()
                write_whole(_file(job, version), head.to_bytes())
        job.project.model_id = version.id if version else None
        job.store.update(job.project.id, model_id=job.project.model_id)
    return load_version(job, data, version) if version else Untrained(data.corpus)


def first_version(job: Job) -> ModelVersion | None:
    """The first model that had all the labels there were. Gain is counted from it."""
    query = select(ModelVersion).where(ModelVersion.project_id == job.project.id, ModelVersion.complete)
    with job.store.session() as session:
        versions = session.scalars(query.order_by(ModelVersion.id))
        return next((version for version in versions if _file(job, version).is_file()), None)


def load_version(job: Job, data: Snapshot, version: ModelVersion) -> HeadModel:
    settings = version.settings
    encoder = PretrainedEncoder(settings["encoder"], job.control.modality, settings["image_size"], job.encoder.device)
    head = Head.load(_file(job, version)).renamed(settings["classes"], job.kind.classes)
    return HeadModel(data.corpus, head, encoder)


def _file(job: Job, version: ModelVersion) -> Path:
    return job.store.home / "models" / str(job.project.id) / f"{version.id}.safetensors"
