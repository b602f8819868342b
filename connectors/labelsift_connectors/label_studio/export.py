"""Label Studio's full JSON export, flattened to the rows that its CSV and JSON-MIN exports have."""

from typing import Any

BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)


def flatten_export(tasks: list[dict[str, Any]], label: str) -> list[dict[str, Any]]:
    """A row for each annotation that counts: no skips, and only ground truth where there is some.

    The file's only control is called `label`, which hides any such field of the tasks' data.
    """
    found = []
    for number, task in enumerate(tasks):
        submitted = [one for one in _objects(task.get("annotations")) if not one.get("was_cancelled")]
        for annotation in [one for one in submitted if one.get("ground_truth")] or submitted or [{}]:
            found.append((task, number, annotation, _by_control(_objects(annotation.get("result")))))
    controls = sorted({name for *_, chosen in found for name in chosen})
    columns = {name: name for name in controls} if controls[1:] else {label: "".join(controls)}
    return [
        {
            **task["data"],
            **{column: chosen.get(control, [] if annotation else None) for column, control in columns.items()},
            "id": task.get("id", number),
            "annotation_id": None,
        }
        for task, number, annotation, chosen in found
    ]


def _by_control(result: list[dict[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for item in result:
        name, value = str(item.get("from_name")), item["value"] if isinstance(item.get("value"), dict) else {}
        if "choices" in value:
            found[name] = value["choices"]
        elif value.keys() & {"number", "rating"} or {"start", "labels"} <= value.keys():
            found[name] = [*_objects(found.get(name)), value]
    return found


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
