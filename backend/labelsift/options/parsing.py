"""From what was typed to what is stored, and from that to typed options."""

import time
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeVar

from labelsift import selectors
from labelsift.checks import CHECKS
from labelsift.core import InputError, Options
from labelsift.kinds import KINDS
from labelsift.options.declared import ProjectOptions, RankOptions, validated
from labelsift.options.schedule import next_time

Whole = TypeVar("Whole", bound=RankOptions)


def parse(stored: Mapping[str, Any], kind: str | None = None) -> ProjectOptions:
    parsed = _parsed(ProjectOptions, stored)
    return parsed.for_kind(KINDS[kind]) if kind else parsed


def for_ranking(changes: Mapping[str, Any], selector: str | None) -> RankOptions:
    return _parsed(RankOptions, merge({}, {**changes, "selector": selector} if selector else changes, RankOptions))


def for_each_selector(changes: Mapping[str, Any], names: Sequence[str]) -> dict[str, RankOptions]:
    """A key without a prefix goes to each of the selectors that has it."""
    fields = {name: set(selectors.find(name).options.model_fields) for name in names}
    others = {name: set().union(*fields.values()) - own for name, own in fields.items()}
    return {
        name: for_ranking({key: value for key, value in changes.items() if _spelled(key) not in others[name]}, name)
        for name in names
    }


def merge(
    stored: Mapping[str, Any], changes: Mapping[str, Any], declared: type[RankOptions] = ProjectOptions
) -> dict[str, Any]:
    """`stored` with `changes`, checked and typed. None or an empty value goes back to the default.

    A key of the chosen selector needs no prefix.
    """
    merged = dict(stored)
    changes = {_spelled(key): value for key, value in changes.items()}
    plain = {key: value for key, value in changes.items() if key in declared.model_fields}
    chosen = _parsed(declared, _filled(merged | plain))
    _require_schedules(_filled(plain))
    # Which selector is the default depends on the data, which has not been read yet.
    owners = [chosen.for_kind(kind).chosen(own_model=own) for own in (False, True) for kind in KINDS.values()]
    for key, value in changes.items():
        owner = next((one.name for one in owners if key not in plain and key in one.options.model_fields), None)
        merged[f"{owner}.{key}" if owner else key] = value
    for key in merged.keys() - _filled(merged).keys() - stored.keys():
        _require_known(key, declared)
    merged = _filled(merged)
    _require_applicable(merged.keys() & changes.keys(), declared)
    options = _parsed(declared, merged)
    typed = options.model_dump(mode="json")
    for name in options._parts:
        part = options.of(name, _options_of(name)).model_dump(mode="json")
        typed |= {f"{name}.{key}": value for key, value in part.items()}
    return {key: typed[key] for key in merged}


def require_fit(changes: Mapping[str, Any], kind: str) -> None:
    """Refuse options that cannot work, or not for this kind. `parse` opens them all the same."""
    _require_schedules(_filled(changes))
    aim = float(changes.get("target") or 0)
    if aim > 1 and KINDS[kind].learned and not (metric := KINDS[kind](()).metrics[0]).error:
        percent = aim if aim <= 100 else 90
        fix = f"give {percent / 100:g} for {percent:g}%"
        raise InputError(f"target={aim:g} is not valid: {metric.name} is a share from 0 to 1, so {fix}.")


def from_pairs(pairs: Iterable[str], **named: str | None) -> dict[str, Any]:
    """`named` are options that have a flag of their own."""
    changes: dict[str, Any] = {key: value for key, value in named.items() if value is not None}
    for pair in pairs:
        key, equals, value = pair.partition("=")
        if not equals:
            raise InputError(f"--set takes KEY=VALUE, not {pair!r}. For example: --set seed=1")
        changes[_spelled(key.strip())] = value.strip()
    return changes


def _options_of(name: str) -> type[Options]:
    """Of a check or a selector."""
    if name not in CHECKS and name not in selectors.registry():
        known = ", ".join([*selectors.registry(), *CHECKS])
        raise InputError(f"There is no selector or check {name!r}. Choose one of: {known}.")
    return (CHECKS.get(name) or selectors.find(name)).options


def _require_known(key: str, declared: type[RankOptions]) -> None:
    """Else a mistyped reset would pass, and leave the option as it was."""
    name, dot, option = key.rpartition(".")
    owners = [_options_of(name)] if dot else [declared, *(one.options for one in selectors.registry().values())]
    if not any(option in owner.model_fields for owner in owners):
        validated(owners[0], {option: ""}, name + dot)


def _require_applicable(keys: Iterable[str], declared: type[RankOptions]) -> None:
    """Say where an option belongs that exists, but not here."""
    for key in sorted(set(keys) - declared.model_fields.keys()):
        if key in ProjectOptions.model_fields:
            raise InputError(f"The option {key} is only for projects. Leave it out.")
        if owners := [name for name, one in selectors.registry().items() if key in one.options.model_fields]:
            raise InputError(f"The option {key} belongs to the selector {' or '.join(owners)}. Choose that with it.")


def _require_schedules(values: Mapping[str, Any]) -> None:
    """Only as they are set: one that an earlier release stored must still open, and then never fires."""
    for key in sorted(values.keys() & {"schedule", "finetune"}):
        try:
            next_time(str(values[key]).strip(), time.time())
        except ValueError as error:
            raise InputError(f"{key}={values[key]} is not valid: {error}.") from None


def _parsed(declared: type[Whole], stored: Mapping[str, Any]) -> Whole:
    options = validated(declared, {key: value for key, value in stored.items() if "." not in key})
    for key, value in stored.items():
        if "." in key:
            name, _, option = key.partition(".")
            options._parts.setdefault(name, {})[option] = value
    return options


def _spelled(key: str) -> str:
    name, dot, option = key.rpartition(".")
    return name + dot + option.replace("-", "_")


def _filled(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value not in (None, "")}
