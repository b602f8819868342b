"""Arguments that several commands share."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from labelsift.project import Installation

_PROJECT = typer.Argument(metavar="PROJECT", min=1, max=2**53, help="The number after /projects/ in Label Studio.")
ProjectId = Annotated[int, _PROJECT]
AnyProject = Annotated[int | None, _PROJECT]
SelectorName = Annotated[
    str | None, typer.Option("--selector", metavar="NAME", help="How to rank; see docs/selectors.md.")
]
Pairs = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="An option; an empty value resets it.")
]
Model = Annotated[
    str | None, typer.Option("--model", metavar="M", help="Your classifier: a name, a folder or file.py:factory.")
]
Reference = Annotated[str | None, typer.Option("--reference", metavar="PATH", help="What the model was trained on.")]
Limit = Annotated[int | None, typer.Option(min=1, max=2**53, help="Only the first N.", metavar="N")]
ControlName = Annotated[
    str | None,
    typer.Option("--control", metavar="NAME", help="Which of the project's controls; the first unless given."),
]
EveryControl = Annotated[
    str | None, typer.Option("--control", metavar="NAME", help="Which of the project's controls; all unless given.")
]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]


def open_installation() -> "Installation":
    from labelsift.core.settings import load_settings
    from labelsift.project import Installation

    return Installation(load_settings())
