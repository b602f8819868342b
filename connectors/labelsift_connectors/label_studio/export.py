"""Label Studio's full JSON export, flattened to the rows that its CSV and JSON-MIN exports have."""

from typing import Any

BOOKKEEPING = ("annotation_id", "annotator", "created_at", "updated_at", "lead_time", "agreement")


def is_export(items: list[Any]) -> bool:
    return bool(items) and all(isinstance(item, dict) and isinstance(item.get("data"), dict) for item in items)


def flatten_export(tasks: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """A row for each annotation that counts: no skips, and only ground truth where there is some."""
    rows = []
    for number, task in enumerate(tasks):
        submitted = [one for one in _objects(task.get("annotations")) if not one.get("was_cancelled")]
        for annotation in [one for one in submitted if one.get("ground_truth")] or submitted or [{}]:
            chosen = {
                str(item.get("from_name")): item["value"]["choices"]
                for item in _objects(annotation.get("result"))
                if isinstance(item.get("value"), dict) and "choices" in item["value"]
            }
            if len(chosen) <= 1:  # this hides a `label` in the task's data, which is no annotation
                chosen = {"label": next(iter(chosen.values()), None)}
            rows.append({**task["data"], **chosen, "id": task.get("id", number), "annotation_id": None})
    return rows


def _objects(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
