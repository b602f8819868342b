"""Write labelled tasks as Parquet and as COCO."""

import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from labelsift_connectors.labels import as_boxes, as_set, as_spans

Column = Sequence[Any]


class Picture(NamedTuple):
    id: int
    address: str | None
    size: tuple[int, int] | None
    """Its width and height, once it is upright. None if it has no label, or cannot be read."""
    label: str | None
    source: str
    confidence: float | None
    note: str


def as_parquet(columns: Mapping[str, Column], kind: str, card: str) -> bytes:
    """Each column has its type even if it is all empty. `label` gets that of its kind; unknown columns are text."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    text, whole, number = pa.string(), pa.int64(), pa.float64()
    span = pa.struct({"start": whole, "end": whole, "name": text, "text": text})
    box = pa.struct(dict.fromkeys(("left", "top", "right", "bottom"), number) | {"name": text})
    spans = pa.list_(span), lambda label: [one._asdict() for one in as_spans(label)]
    forms: dict[str, tuple[Any, Any]] = {
        "multi-label": (pa.list_(text), as_set),
        "numbers": (number, float),
        "entities": spans,
        "answers": spans,
        "boxes": (pa.list_(box), lambda label: [one._asdict() for one in as_boxes(label)]),
    }
    form, read = forms.get(kind, (text, str))
    types = {"id": whole, "label": form, "confidence": number}
    typed = {**columns, "label": [None if label is None else read(label) for label in columns["label"]]}
    schema = pa.schema({name: types.get(name, text) for name in columns}, metadata={"data_card": card})
    pq.write_table(pa.table(typed, schema), file := io.BytesIO(), row_group_size=10_000)
    return file.getvalue()


def as_coco(pictures: Iterable[Picture], classes: Sequence[str], card: str) -> dict[str, Any]:
    """To COCO's readers, a picture without boxes shows no objects. So one without a label is `unlabelled_images`."""
    categories = {name: number for number, name in enumerate(classes, 1)}
    images, unlabelled, boxes = (list[dict[str, Any]]() for _ in range(3))
    for one in pictures:
        named: dict[str, Any] = {"id": one.id, "file_name": one.address}
        if one.label is None or one.size is None:
            unlabelled.append(named | {"note": one.note})
            continue
        width, height = one.size
        images.append(named | {"width": width, "height": height, "source": one.source, "confidence": one.confidence})
        for box in as_boxes(one.label):
            sides = box.left * width, box.top * height, (box.right - box.left) * width, (box.bottom - box.top) * height
            category = categories.setdefault(box.name, len(categories) + 1)
            ids = {"id": len(boxes) + 1, "image_id": one.id, "category_id": category}
            shape = {"bbox": [round(side, 2) for side in sides], "area": round(sides[2] * sides[3], 2)}
            boxes.append(ids | shape | {"iscrowd": 0, "segmentation": [], "source": one.source})
    return {
        "info": {"description": card, "contributor": "labelsift"},
        "licenses": [],
        "categories": [{"id": number, "name": name} for name, number in categories.items()],
        "images": images,
        "annotations": boxes,
        "unlabelled_images": unlabelled,
    }
