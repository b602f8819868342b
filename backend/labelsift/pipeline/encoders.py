"""Choose the encoders that the option `encoder` leaves open."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from labelsift.compute.machine import Machine
from labelsift.core import Content, InputError, Reads
from labelsift.core.settings import EncoderChoice, Settings
from labelsift.media import PHOTO_SIDE, Choice, Medium, joined
from labelsift.networks.hub import locate
from labelsift.options import RankOptions
from labelsift.sources import ModelSource

Sample = Callable[[int], Sequence[Content]]
"""Gives up to that many tasks' contents, drawn at random."""


def asked_for(options: RankOptions, settings: Settings) -> EncoderChoice:
    return settings.encoder_choice if options.encoder_choice == "auto" else options.encoder_choice


def surveyed(medium: Medium, options: RankOptions, *samples: Sample) -> Medium:
    """With what the choice needs to know of each input that has no encoder named. The pool's sample comes first."""

    def of_input(sample: Sample, n: int, count: int) -> Sequence[Content]:
        return [task[n] for task in sample(count) if task[n] is not None] if medium.parts[1:] else sample(count)

    pairs = enumerate(zip(medium.parts, medium.encoder_names(options.encoder), strict=True))
    return joined(
        [part if name else part.surveyed(*(partial(of_input, one, n) for one in samples)) for n, (part, name) in pairs]
    )


def open_choices(
    medium: Medium, options: RankOptions, source: ModelSource | None = None
) -> Iterator[tuple[int, Choice]]:
    """With the place of the input that each is for. Without a `source`, the encoders serve only the screen."""
    reads: Reads = source.kind.reads if source and source.learns else "whole"
    for_head = bool(source and source.learns and source.kind.learned)
    found = dict[int, Choice]()
    for n, (part, name) in enumerate(zip(medium.parts, medium.encoder_names(options.encoder), strict=True)):
        is_sized = options.image_size not in (None, PHOTO_SIDE) and part.pictured
        if not name and (choice := part.choice(reads, for_head=for_head and not is_sized)):
            found[n] = choice.beside_others if medium.parts[1:] else choice
    for n, choice in found.items():  # a model can compare two inputs only if they share an encoder
        alike = (other for other in found.values() if other.is_like(choice))
        yield n, max(alike, key=lambda one: one.precedence)


def unavailable(name: str) -> str:
    """Download it if need be. If that fails, says so."""
    try:
        locate(name)
    except InputError:
        return f"{name} could not be downloaded from Hugging Face"
    return ""


def chosen_for_files(
    source: ModelSource, settings: Settings, samples: Sequence[Sample], tasks: int, *, quick: bool
) -> tuple[ModelSource, list[str]]:
    """The source with its encoders chosen, and which they are and why. A `quick` run takes a dear one only if asked."""
    asked, options, said = asked_for(source.options, settings), source.options, []
    medium = source.medium if asked == "small" else surveyed(source.medium, options, *samples)
    parts = list(medium.parts)
    for n, choice in open_choices(medium, options, source) if asked != "small" else ():
        obstacle = choice.obstacle(Machine.here(settings.device), tasks) if choice.pace else ""
        name, why = choice.pick(asked, obstacle or ("it is quick" if quick and choice.pace else ""))
        offer = f" {choice.offer(name)}: --set encoder_choice=best" if name != choice.best else ""
        while name != choice.usual and (cause := unavailable(name)):
            name, why = choice.usual if name == choice.stand_in else choice.stand_in, f"{cause}, though {choice.why}"
        parts[n] = replace(parts[n], **{choice.slot: name})
        said.append(f"The encoder is {name}, since {why}. {choice.caveat_with(name)}".rstrip() + offer)
    return replace(source, medium=joined(parts)), list(dict.fromkeys(said))
