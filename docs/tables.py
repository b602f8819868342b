"""Rewrite the tables in the docs that come from declarations: python docs/tables.py"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from typing import Literal, get_args, get_origin

import yaml

from labelsift.checks import CHECKS
from labelsift.core.types import Options
from labelsift.kinds import KINDS
from labelsift.options import ProjectOptions, RankOptions
from labelsift.project.controls import layout_for
from labelsift.selectors import registry


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def _range(constraints: list[object]) -> str:
    words = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    bounds = [
        f"{words[name]} {getattr(one, name):,.10g}" for one in constraints for name in words if hasattr(one, name)
    ]
    return f" {' and '.join(bounds).capitalize()}." if bounds else ""


def _options(declared: type[Options], prefix: str = "", without: Iterable[str] = ()) -> Iterator[list[str]]:
    for name, field in declared.model_fields.items():
        if name not in without:
            choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
            default = "" if field.default is None else f"`{str(field.default).lower()}`"
            allowed = f" One of {', '.join(choices)}." if choices else _range(field.metadata)
            yield [f"`{prefix}{name}`", default, f"{field.description}{allowed}"]


def _templates() -> Iterator[list[str]]:
    folder = Path(str(distribution("label-studio").locate_file("label_studio/annotation_templates")))
    for file in sorted(folder.glob("*/*/config.yml")):
        template = yaml.safe_load(file.read_text())
        layout = layout_for(template["config"])
        inputs = ", ".join(f"`{'`, `'.join(one.fields)}` ({one.medium})" for one in layout.inputs)
        kinds = Counter(one.kind for one in layout.controls if one.learned)
        learned = ", ".join(f"{count} {kind}" if count > 1 else kind for kind, count in kinds.items())
        level = "ordered" if not kinds else "learned" if kinds.total() == len(layout.controls) else "learned in part"
        yield [template["title"], level, inputs, learned]


def tables() -> dict[str, str]:
    header, parts = ["Option", "Default", "Meaning"], {**registry(), **CHECKS}
    suits = (
        [f"`{name}`", *("yes" * kind.suits(part.needs) for kind in KINDS.values())] for name, part in parts.items()
    )
    return {
        "selectors": _table(
            ["Selector", "When to use it"], ([f"`{name}`", one.when] for name, one in registry().items())
        ),
        "checks": _table(["Check", "It flags"], ([f"`{name}`", one.when] for name, one in CHECKS.items())),
        "kinds": _table(["Selector or check", *KINDS], suits),
        "templates": _table(["Template", "Level", "Inputs", "Learned controls"], _templates()),
        "shared options": _table(header, _options(RankOptions)),
        "project options": _table(header, _options(ProjectOptions, without=RankOptions.model_fields)),
        "own options": _table(
            header, (row for name, part in parts.items() for row in _options(part.options, f"{name}.", ["enabled"]))
        ),
    }


def rewritten(text: str) -> str:
    made = tables()
    return re.sub(
        r"(<!-- table: (.+?) -->\n).*?(<!-- end -->)",
        lambda match: match[1] + made[match[2]] + match[3],
        text,
        flags=re.DOTALL,
    )


if __name__ == "__main__":
    for page in Path(__file__).parent.glob("*.md"):
        page.write_text(rewritten(page.read_text()))
