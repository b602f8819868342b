"""Which encoders a project aims to have, which it has, and what status says of both.

An input's profile names the encoders in use. They are picked with its first tasks, and again only when an admin asks.
"""

from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import BaseModel
from sqlalchemy import select

from labelsift.compute.machine import Machine
from labelsift.media import Choice, Pick
from labelsift.pipeline.encoders import Sample, asked_for, open_choices, surveyed, unavailable
from labelsift.project import versions
from labelsift.project.context import ProjectContext
from labelsift.store.database import Store
from labelsift.store.tables import InputState

GROWTH = 0.05  # the tasks are surveyed again when their number has changed by this share
KEPT = "a connected project keeps its encoder until you switch"


class EncoderState(BaseModel):
    """Of one input."""

    aims: dict[str, Pick] = {}
    """By the field of the profile that names the one in use."""
    surveyed: int = 0
    """How many tasks there were at the last survey."""
    failures: dict[str, str] = {}
    """By name, why the last try to download an encoder failed; empty if it did not."""
    said: list[str] = []
    notes: list[str] = []


def encoder_states(store: Store, project_id: int) -> dict[str, EncoderState]:
    rows = store.all(select(InputState).filter_by(project_id=project_id))
    return {row.name: EncoderState.model_validate(row.encoders or {}) for row in rows}


@dataclass
class _Slot:
    input: str
    choice: Choice
    in_use: str
    aim: Pick
    obstacle: str
    failed: set[str] = field(default_factory=set)
    """The encoders that could not be downloaded in this cycle."""

    @property
    def is_notable(self) -> bool:
        """This machine could well take on a better encoder, so an offer deserves a note of its own."""
        return not self.obstacle or self.in_use == self.choice.usual != self.choice.stand_in

    def wanted(self, *, dear: bool) -> list[str]:
        """What is better than the one in use, the best first: the aim, and its stand-in."""
        choice, aim = self.choice, self.aim.name
        names = [aim] if dear or not (choice.pace and aim == choice.best) else []
        names += [choice.stand_in] if aim == choice.best and self.in_use == choice.usual else []
        return [name for name in dict.fromkeys(names) if name != self.in_use]

    def due(self, *, dear: bool) -> str | None:
        """The encoder to switch to now."""
        return next((name for name in self.wanted(dear=dear) if name not in self.failed), None)


class Encoders:
    """One cycle's view. `new` names the inputs whose first tasks these are. Only `save` stores anything."""

    def __init__(self, context: ProjectContext, sample: Sample, new: Collection[str] = ()) -> None:
        self._context, self._names = context, [one.name for one in context.reader.inputs]
        self._asked = asked_for(context.options, context.installation.settings)
        self._tasks = context.store.count_tasks(context.project.id)
        stored = encoder_states(context.store, context.project.id)
        self._states = {name: stored.get(name, EncoderState()) for name in self._names}
        self._survey(sample)
        choices = self._choices()
        self._slots = [self._slot(name, choice, is_new=False) for name, choice in choices if name not in new]
        self._slots += [self._new_slot(name, choice) for name, choice in choices if name in new]

    def _survey(self, sample: Sample) -> None:
        context, states = self._context, self._states.values()
        if self._asked == "small":
            return
        named = context.medium.encoder_names(context.options.encoder)
        left_open = [state for state, name in zip(states, named, strict=True) if not name]
        pairs = zip(self._names, context.medium.parts, strict=True)
        outdated = left_open and any(vars(part).keys() - context.profiles[name].keys() for name, part in pairs)
        if outdated or any(abs(self._tasks - state.surveyed) > GROWTH * state.surveyed for state in left_open):
            parts = surveyed(context.medium, context.options, sample).parts
            context.profiles.update({name: vars(part) for name, part in zip(self._names, parts, strict=True)})
            for state in left_open:
                state.surveyed = self._tasks

    def _choices(self) -> list[tuple[str, Choice]]:
        context, found = self._context, dict[tuple[int, str], Choice]()
        if all(target.part is not None for target in context.targets):
            found = {(n, one.slot): one for n, one in open_choices(context.medium, context.options)}
        for target in context.targets:
            medium = context.medium if target.part is None else context.medium.parts[target.part]
            for n, one in open_choices(medium, target.source.options, target.source):
                found[target.part or n, one.slot] = one
        return [(self._names[n], choice) for (n, _), choice in found.items()]

    def _new_slot(self, name: str, choice: Choice) -> _Slot:
        """It follows an earlier input of its sort, so that the two can be compared."""
        slot = self._slot(name, choice, is_new=True)
        slot.aim = next((one.aim for one in self._slots if one.choice.is_like(choice)), slot.aim)
        return slot

    def _slot(self, name: str, choice: Choice, *, is_new: bool) -> _Slot:
        context, in_use = self._context, self._context.profiles[name].get(choice.slot) or choice.usual
        obstacle = choice.obstacle(Machine.here(context.installation.settings.device), self._tasks)
        aim = self._states[name].aims.get(choice.slot, Pick(in_use, KEPT))
        if is_new or context.options.encoder_choice != "auto":
            aim = choice.pick(self._asked, obstacle)
        elif aim.name != in_use and any(one.source.learns and one.state.tuned_id for one in context.targets):
            aim = Pick(in_use, "it has been fine-tuned, which a switch would undo")
        elif aim.name == choice.best and self._asked != "small":
            aim = Pick(choice.best, choice.why)
        return _Slot(name, choice, in_use, aim, obstacle)

    @property
    def are_due(self) -> bool:
        """Some are not those that the project aims to have."""
        return bool(self._due(dear=True))

    def fetch(self, *, dear: bool, download: Callable[[str], str] = unavailable) -> None:
        """Download those that are due. One that cannot be had is not due in this cycle."""
        for slot in self._slots:
            while name := slot.due(dear=dear):
                self._states[slot.input].failures[name] = failure = download(name)
                if not failure:
                    break
                slot.failed.add(name)

    def coming(self) -> ProjectContext:
        """The project as it will be after the switch."""
        (context := replace(self._context)).profiles.update(self._profiles(self._due(dear=True)))
        return context

    def switch(self, *, dear: bool) -> None:
        due = self._due(dear=dear)
        self._context.reprofile(self._profiles(due))
        for slot, name in due:
            slot.in_use = name

    def _due(self, *, dear: bool) -> list[tuple[_Slot, str]]:
        return [(slot, name) for slot in self._slots if (name := slot.due(dear=dear))]

    def _profiles(self, due: list[tuple[_Slot, str]]) -> dict[str, dict[str, Any]]:
        profiles = {name: dict(profile) for name, profile in self._context.profiles.items()}
        for slot, name in due:
            profiles[slot.input][slot.choice.slot] = name
        return profiles

    def save(self, encoded: str = "") -> None:
        """`encoded` says how far a switch has come, or what holds it up."""
        context = self._context
        for name, state in self._states.items():
            slots = [slot for slot in self._slots if slot.input == name]
            state.aims |= {slot.choice.slot: slot.aim for slot in slots}
            state.said = [self._said(slot, encoded) for slot in slots]
            state.notes = [note for slot in slots for note in self._notes(slot)]
        with context.store.session() as session:
            for name, state in self._states.items():
                own = {"profile": context.profiles[name], "encoders": state.model_dump(mode="json")}
                session.merge(InputState(project_id=context.project.id, name=name, **own))

    def _said(self, slot: _Slot, encoded: str) -> str:
        if slot.in_use != slot.aim.name:
            when = f"takes over when it is ready{encoded and f' ({encoded})'}"
            return f"{slot.in_use} for now. {slot.aim.name} {when}, since {slot.aim.why}."
        return f"{slot.in_use}, since {slot.aim.why}. {'' if slot.is_notable else self._offer(slot)}".rstrip()

    def _notes(self, slot: _Slot) -> Iterator[str]:
        failures = [self._states[slot.input].failures.get(name) for name in slot.wanted(dear=True)]
        for failure in filter(None, failures):
            yield f"The encoder {failure}, so {slot.in_use} goes on. Each cycle tries again; check the network."
        if slot.is_notable and (offer := self._offer(slot)):
            yield f"{slot.choice.why[0].upper()}{slot.choice.why[1:]}. {offer}"
        if self._asked != "small" and (
            caveat := slot.choice.caveat_with(slot.in_use if any(failures) else slot.aim.name)
        ):
            yield caveat
        for target in self._context.targets if slot.in_use != slot.choice.usual else ():
            first, now = versions.first_version(target), target.source.settings.get("encoder", "")
            if first and slot.in_use in now and slot.in_use not in first.settings["encoder"]:
                yield f"Gain since the first model includes what the switch to {slot.in_use} brought."

    def _offer(self, slot: _Slot) -> str:
        if self._asked == "small" or slot.aim.name == slot.choice.best:
            return ""
        choice, command = slot.choice, f"labelsift connect {self._context.project.id} --set"
        if slot.obstacle and slot.is_notable and (cheap := choice.cheap):
            return (
                f"{cheap.caveat_with(cheap.best)} {cheap.offer(slot.in_use)}: {command} encoder={cheap.best}".lstrip()
            )
        return f"{choice.offer(slot.in_use)}: {command} encoder_choice=best"
