"""<Taxonomy>, and <Choices> with allowNested. A class is named by its whole path, as "Animal / Cat"."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from labelsift_connectors.fields import number
from labelsift_connectors.label_studio.controls.base import Control, Tag, set_of, told_apart
from labelsift_connectors.label_studio.results import all_of
from labelsift_connectors.label_studio.tags import Node, stored_as
from labelsift_connectors.labels import PATH, as_set, path_ends

Path = tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Taxonomy(Control):
    paths: tuple[Path, ...]
    """All of the tree, as results hold it."""
    most: int | None = None
    """The editor refuses a Submit with more paths than this."""

    @property
    def most_classes(self) -> int:
        return max(self.most or 0, 0)

    def label_of(self, values: list[dict[str, Any]], data: Any) -> str | None:
        names = self._named(list(map(self._path, all_of(values, self.type))))
        if self.kind == "multi-label":
            return set_of(names)
        return names[0] if len(set(names)) == 1 else None

    def strays(self, value: dict[str, Any]) -> list[Any]:
        paths = list(map(self._path, value.get(self.type, ())))
        return [PATH.join(path) for path in paths if PATH.join(path) not in self._classes and not self._is_parent(path)]

    def _is_parent(self, path: Path) -> bool:
        """Whether it is stored only because all inside it are ticked."""
        return False

    def values_of(self, answer: str) -> list[dict[str, Any]]:
        names = as_set(answer) if self.kind == "multi-label" else [answer]
        paths = self._ticked([self._paths[name] for name in names if name in self._paths])
        return [{self.type: list(map(list, paths))}] if paths else []

    def _named(self, paths: list[Path]) -> list[str | None]:
        """The classes that a result's paths stand for; None for one that the config no longer offers."""
        return [self._classes.get(PATH.join(path)) for path in paths]

    def _ticked(self, paths: list[Path]) -> list[Path]:
        """What the editor stores when someone picks these. An answer from before the limit loses parents first."""
        if self.most and len(paths) > self.most:
            paths = [one for one in paths if not any(one == other[: len(one)] != other for other in paths)]
        return paths[: self.most]

    def _path(self, given: Any) -> Path:
        """A choice from before the tree had this shape is found by its own name, if no other has that."""
        path = tuple(map(str, given if isinstance(given, list) else [given]))
        if PATH.join(path) in self._classes or path in self.paths:
            return path
        alike = [one for one in self.paths if one[-1:] == path[-1:]]
        return alike[0] if len(alike) == 1 and len(path) == 1 else path

    @cached_property
    def _classes(self) -> dict[str, str]:
        return dict(zip(self.stored_as, self.classes, strict=True))

    @cached_property
    def _paths(self) -> dict[str, Path]:
        return {self._classes[PATH.join(path)]: path for path in self.paths if PATH.join(path) in self._classes}


class NestedChoices(Taxonomy):
    """Ticking a parent ticks all inside it, and a parent is stored whenever all inside it are ticked."""

    def _named(self, paths: list[Path]) -> list[str | None]:
        leaves = {leaf for path in path_ends(paths) for leaf in self._leaves.get(path, [path])}
        if self.kind == "multi-label":
            return super()._named(list(leaves))
        return super()._named([path for path in self.paths if self._leaves[path] == leaves][-1:])

    def _is_parent(self, path: Path) -> bool:
        return path in self._leaves

    def _ticked(self, paths: list[Path]) -> list[Path]:
        leaves = {leaf for path in paths for leaf in self._leaves[path]}
        return [path for path in self.paths if self._leaves[path] <= leaves]

    @cached_property
    def _leaves(self) -> dict[Path, set[Path]]:
        """Those inside each choice, or else itself."""
        found: dict[Path, set[Path]] = {path: set() for path in self.paths}
        for leaf in path_ends(self.paths):
            for depth in range(len(leaf)):
                found.get(leaf[: depth + 1], set()).add(leaf)
        return found


def parse(tag: Tag) -> Control | str:
    own, is_taxonomy = tag.node.attributes, tag.node.type == "taxonomy"
    if own.get("labeling") == "true":
        return "marks regions"
    names = {tuple(map(stored_as, line)): _shown(line) for line in map(_line, tag.options)}
    most = int(number(own.get("maxusages")) or 0) or None if is_taxonomy else None
    is_single = most == 1 if is_taxonomy else own.get("choice", "").lower() != "multiple"
    if own.get("leafsonly") == "true" if is_taxonomy else not is_single:
        offered = path_ends(names)
    else:  # among nested choices, a parent of one child is the same answer as that child
        children = Counter(path[:-1] for path in names)
        offered = [path for path in names if is_taxonomy or children[path] != 1]
    if len(offered) < 2:
        return "has fewer than two choices"
    classes = told_apart({PATH.join(path): names[path] for path in offered})
    arguments = tag.control("classes" if is_single else "multi-label", classes)
    return (Taxonomy if is_taxonomy else NestedChoices)(**arguments, paths=tuple(names), most=most)


def _line(option: Node) -> list[Node]:
    """The choices around it, and itself."""
    return [*(one for one in option.around if one.type == "choice"), option]


def _shown(line: Sequence[Node]) -> str:
    return PATH.join(one.value or stored_as(one) for one in line)
