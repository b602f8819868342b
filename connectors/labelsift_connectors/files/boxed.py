"""What the readers of COCO and YOLO share: pictures with their boxes, as a set of tasks."""

import posixpath
from collections.abc import Mapping, Sequence
from pathlib import Path

from labelsift_connectors.errors import listed
from labelsift_connectors.files.data import Data
from labelsift_connectors.files.listings import File
from labelsift_connectors.labels import Box, Vote, as_boxes, of_boxes


def boxed_data(
    pictures: Mapping[str, File], drawn: Mapping[str, Sequence[Sequence[Box]]], source: Path, notes: Sequence[str]
) -> Data:
    """`drawn` has each annotation's boxes, for those pictures that have been annotated."""
    said = [[of_boxes(boxes) for boxes in drawn.get(name, ())] for name in pictures]
    labels = [as_boxes(own[0]) if len(set(own)) == 1 else None for own in said]
    disputed = {
        position: [Vote(label=label, annotator=None, ground_truth=False, at=0) for label in own]
        for position, own in enumerate(said)
        if len(set(own)) > 1
    }
    notes = list(notes)
    if empty := sum(of_boxes([box]) == "[]" for own in drawn.values() for boxes in own for box in boxes):
        notes.append(f"Boxes of {source} that have no area inside their pictures are left out: {empty:,}.")
    if bare := labels.count([]):
        notes.append(f"Pictures of {source} that have no boxes are taken to show no objects: {bare:,}.")
    if len(folders := sorted({posixpath.dirname(name) or "." for name in drawn})) > 1:
        some = listed(folders, 5)
        notes.append(f"{source} is read as one set: {some}. To keep a part for --test, give each by its own path.")
    return Data(
        images=list(pictures.values()),
        labels=labels,
        disputed=disputed,
        kind="boxes",
        ids=list(pictures),
        name=str(source),
        notes=notes,
    )
