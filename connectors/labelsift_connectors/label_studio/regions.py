"""Regions of a picture as the editor stores them, and the boxes around them.

Their values are percentages of the picture as a browser shows it, which is upright by EXIF. `image_rotation` only
records how the annotator turned the view, and changes no value. `rotation` turns a region clockwise, in pixels: a
rectangle about its corner at `x` and `y`, and an ellipse about its centre.
"""

import math
from collections.abc import Mapping
from typing import Any

from labelsift_connectors.fields import number
from labelsift_connectors.labels import Box, box_around

SHAPES = ("rectangle", "polygon", "ellipse")
UNNAMED = "object"
"""The class of regions whose config has no labels."""
SIZE = ("original_width", "original_height")
_GEOMETRY = {"x", "y", "width", "height", "radiusX", "radiusY", "rotation", "points", "closed", *SIZE}
NAMES = ("labels", *(f"{shape}labels" for shape in SHAPES))


def with_size(item: Mapping[str, Any]) -> dict[str, Any]:
    """The value of a result's item, with the picture's size in it, as flat exports have it."""
    return {name: item[name] for name in SIZE if name in item} | dict(item["value"])


def names_of(value: Mapping[str, Any]) -> list[Any] | None:
    """The labels of a region; None if its control has none."""
    return next((value[key] for key in NAMES if isinstance(value.get(key), list)), None)


def is_bare(value: Mapping[str, Any]) -> bool:
    """Whether it is only a shape. What other controls say of a region repeats its shape, with their answers."""
    return value.keys() <= _GEOMETRY


def box_of(value: Mapping[str, Any]) -> Box | None:
    """The box around a rectangle, a polygon or an ellipse, still without a class. None for anything else."""
    points = [(x / 100, y / 100) for x, y in _outline(value)]
    return box_around(points, "") if points and all(math.isfinite(x + y) for x, y in points) else None


def is_damaged(value: Mapping[str, Any]) -> bool:
    """Whether it is meant for a rectangle, a polygon or an ellipse, and has no box."""
    return bool(value.keys() & {"height", "radiusY", "points"}) and not box_of(value)


def is_turned_blindly(value: Mapping[str, Any]) -> bool:
    """Whether its box depends on the picture's shape, which it does not give."""
    return bool((number(value.get("rotation")) or 0) % 180) and not _numbers([value.get(key) for key in SIZE])


def rectangle(box: Box) -> dict[str, Any]:
    """The reverse of `box_of`."""
    sides = {"x": box.left, "y": box.top, "width": box.right - box.left, "height": box.bottom - box.top}
    return {name: round(100 * side, 3) for name, side in sides.items()} | {"rotation": 0}


def _outline(value: Mapping[str, Any]) -> list[tuple[float, float]]:
    """Points that reach as far as the region does. A picture of unknown size is taken for a square."""
    if isinstance(points := value.get("points"), list):
        pairs = [_numbers(point) if isinstance(point, list) else [] for point in points]
        return [(x, y) for x, y in pairs] if all(len(pair) == 2 for pair in pairs) else []
    is_ellipse = "radiusX" in value
    keys = ("x", "y", "radiusX", "radiusY") if is_ellipse else ("x", "y", "width", "height")
    if not (found := _numbers([value.get(key) for key in keys])):
        return []
    size = _numbers([value.get(key) for key in SIZE])
    ratio = size[0] / size[1] if size and min(size) >= 1 else 1
    (x, y, width, height), angle = found, math.radians(number(value.get("rotation")) or 0)
    along = width * math.cos(angle), width * math.sin(angle) * ratio
    down = -height * math.sin(angle) / ratio, height * math.cos(angle)
    if is_ellipse:
        reach = math.hypot(along[0], down[0]), math.hypot(along[1], down[1])
        return [(x - reach[0], y - reach[1]), (x + reach[0], y + reach[1])]
    return [(x + a * along[0] + b * down[0], y + a * along[1] + b * down[1]) for a in (0, 1) for b in (0, 1)]


def _numbers(cells: list[Any]) -> list[float]:
    """None of them, unless all are numbers."""
    found = [one for one in map(number, cells) if one is not None]
    return found if len(found) == len(cells) else []
